import { expect, test } from 'vitest';
import { gate, rigWithAgent } from '../support/harness.ts';

test('a process that dies is noticed and shown, and its message is not sent again', async () => {
  const { rig, agent } = await rigWithAgent();
  const step = gate();
  const cut = await rig.send('Agent_1', rig.model.cue(step));
  await step.reached;
  process.kill(agent.process_id, 'SIGKILL');
  expect(await rig.settled(cut)).toMatchObject([
    { state: 'failed', error: expect.stringContaining('may have been seen') },
  ]);
  expect(await rig.status()).toMatchObject({
    status: 'ERROR',
    process_id: null,
    error: expect.stringContaining('killed by signal'),
  });
  await rig.control('resume');
  await rig.ask('Agent_1', 'next');
  expect(rig.model.turns()).toHaveLength(2);
});
