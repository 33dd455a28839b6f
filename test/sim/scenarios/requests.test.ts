import { expect, test } from 'vitest';
import { bash, rigWithAgent } from '../rig.ts';

test('what is remembered goes to the next process of the conversation, and not to a new conversation', async () => {
  const { rig, agent } = await rigWithAgent();
  const remembered = () => JSON.stringify(rig.claude(agent).launch.remembered ?? {});
  const sent = await rig.ask('Agent_1', rig.model.cue(bash('touch again')));
  await rig.allow(sent.requests[0], { remember: true });
  await rig.settled(sent);
  await rig.control('stop');
  await rig.control('resume');
  expect(remembered()).toContain('touch again');

  await rig.ok('clear_agent_conversation', { agent_name: 'Agent_1' });
  await rig.ok('start_new_agent_conversation', { agent_name: 'Agent_1' });
  expect(remembered()).toBe('{}');
  expect((await rig.ask('Agent_1', rig.model.cue(bash('touch again')))).requests).toHaveLength(1);
});
