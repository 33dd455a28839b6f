import { expect, test } from 'vitest';
import { freezableAgent } from '../support/frozen-agent.ts';
import { createRig, hang } from '../support/harness.ts';

test('a frozen process and a hanging model both show how long they have been silent', async () => {
  const rig = await createRig();
  const { freeze, thaw } = await freezableAgent(rig);
  await rig.agent();
  freeze();
  const frozen = await rig.send('Agent_1', 'hello');
  await rig.send('Agent_2', rig.model.cue(hang));
  const silent = {
    activity: 'working',
    silent_seconds: expect.toSatisfy((seconds) => seconds >= 120),
    warnings: [expect.stringContaining('has been silent for 2m')],
  };
  await expect.poll(rig.agents, { timeout: 180_000, interval: 1000 }).toMatchObject([silent, silent]);
  expect((await rig.cli(['status'])).stdout).toContain('silent for 2m');

  thaw();
  expect(await rig.settled(frozen)).toMatchObject([{ state: 'answered' }]);
  await rig.control('interrupt', 'Agent_2');
  const idle = { activity: 'idle', silent_seconds: null, warnings: [] };
  await expect.poll(rig.agents).toMatchObject([idle, idle]);
});
