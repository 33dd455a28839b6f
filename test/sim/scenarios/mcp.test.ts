import { expect, test } from 'vitest';
import { createRig, gate, rigWithAgent, say } from '../rig.ts';

test('a wait that max_wait_seconds cuts short leaves the agent working', async () => {
  const { rig } = await rigWithAgent();
  const held = gate(say('Finished'));
  await rig.send('Agent_1', rig.model.cue(held));
  rig.world.configure({ max_wait_seconds: 2 });
  const cutShort = await Promise.all([
    rig.call('wait_for_agents', { timeout_seconds: 600 }),
    rig.ask('Agent_1', 'Next', { timeout_seconds: 600 }),
  ]);
  for (const outcome of cutShort) {
    expect(outcome.timed_out).toBe(true);
    expect(outcome.execution_duration_ms).toBeLessThan(2000);
  }
  rig.world.configure({});
  expect(await rig.status()).toMatchObject({ activity: 'working', queued_messages: 1 });
  held.open();
  await rig.ok('wait_for_agents', { timeout_seconds: 45 });
  const { messages } = await rig.ok('read_agent', { agent_name: 'Agent_1' });
  expect(messages.map(({ response }) => response)).toEqual(['ok', 'Finished']);
});

test('a start that outlasts max_wait_seconds goes on after its call has returned', async () => {
  const rig = createRig({ settings: { max_wait_seconds: 1 } });
  rig.world.once('started', ({ claude }) => (claude.boot = async () => {}));
  const agent = await rig.agent();
  expect(agent.status).toBe('STARTING');
  rig.claude(agent).loadMod();
  await rig.until(async () => expect((await rig.status()).status).toBe('ACTIVE'));
});
