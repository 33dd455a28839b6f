import { expect, test } from 'vitest';
import { bash, createRig, rigWithAgent } from '../rig.ts';

test('if time runs out the agent is STARTING, and a later failure gives ERROR', async () => {
  const rig = createRig();
  await rig.session();
  rig.world.once('started', ({ claude }) => (claude.boot = async () => {}));
  rig.world.configure({ max_wait_seconds: 2 });
  expect(await rig.agent()).toMatchObject({ status: 'STARTING', requests: [] });
  const sent = await rig.send('Agent_1', 'kept for later');
  rig.world.claudes[0].kill({ code: 1, signal: null }, 'gave up');
  await rig.until(async () =>
    expect(await rig.status()).toMatchObject({
      status: 'ERROR',
      error: expect.stringContaining('gave up'),
      queued_messages: 1,
    }),
  );

  rig.world.configure({});
  await rig.control('resume');
  expect(await rig.settled(sent)).toMatchObject([{ state: 'answered' }]);
});

test('stop ends the process and keeps the conversation and the queue', async () => {
  const { rig, agent } = await rigWithAgent();
  const cut = await rig.ask('Agent_1', `PELICAN ${rig.model.cue(bash('touch never'))}`);
  const queued = await rig.send('Agent_1', 'later');
  expect(await rig.control('stop')).toMatchObject({
    status: 'STOPPED',
    activity: null,
    requests: [],
    queued_messages: 1,
    process_id: null,
  });
  expect(rig.claude(agent)).toBeUndefined();
  expect(await rig.settled(cut, queued)).toMatchObject([{ state: 'interrupted' }, { state: 'queued' }]);
  expect(await rig.control('resume')).toMatchObject({ status: 'ACTIVE', conversation_id: agent.conversation_id });
  expect(await rig.settled(queued)).toMatchObject([{ state: 'answered' }]);
  expect(rig.model.calls.at(-1).history).toContain('PELICAN');
});
