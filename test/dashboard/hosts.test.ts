import { expect, test } from 'vitest';
import { createRig } from '../support/harness.ts';
import { useBrowser } from './page.ts';

const openDashboard = useBrowser();

test('a session is made on a host from the page, and its live terminal outlasts a lost link', async () => {
  const rig = await createRig({ remote: true });
  const { page, press, go, sees } = await openDashboard(rig);
  await press('New session');
  await page.getByLabel('Machine').selectOption('box');
  await page.getByLabel('Project folder').fill('~/my project');
  await press('Create session');
  await sees(`box:${rig.project}`);
  const agent = await rig.ok('create_agent', { session_id: 'my project' });
  await go('Agent_1');
  await go('Terminal');
  await sees('Claude Code', '.xterm');

  rig.sshd.cut();
  await expect.poll(rig.status).toMatchObject({ status: 'UNKNOWN' });
  rig.sshd.restore();
  await rig.person(agent).type('typed over there');
  await sees('typed over there', '.xterm');
});
