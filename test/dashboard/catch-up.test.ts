import { expect, test } from 'vitest';
import { freezableAgent } from '../support/frozen-agent.ts';
import { createRig, isRunning } from '../support/harness.ts';
import { useBrowser } from './page.ts';

const openDashboard = useBrowser();

test('an agent that has not reported is shown as a need, and is restarted from its page', async () => {
  const rig = await createRig();
  const { claudePid, freeze } = await freezableAgent(rig);
  freeze();
  await rig.cli(['daemon', 'stop']);
  const { page, press, go, sees } = await openDashboard(rig);
  await sees(/is in an unknown state[^]*has not reported/);

  await go('Agent_1');
  await press('Restart');
  await press('Restart agent');
  await page.getByRole('dialog').waitFor({ state: 'detached' });
  expect(await rig.ask('Agent_1', 'back again')).toMatchObject({ state: 'answered' });
  expect(await isRunning(claudePid)).toBe(false);
});
