// Writes a picture of every screen into a folder: light and dark, wide and at 320 px. Run it after a build.
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { launchBrowser } from '../test/dashboard/browser.ts';
import { openChat } from '../test/dashboard/chat-host.ts';
import { stageTeam } from './stage-team.ts';

const [folder = 'pictures'] = process.argv.slice(2);
const rig = await stageTeam();
const browser = await launchBrowser();
try {
  const page = await browser.newPage();
  const press = (name) => page.getByRole('button', { name, exact: true }).first().click();
  const shoot = async (name, { wide = 1200, setScheme = (colorScheme) => page.emulateMedia({ colorScheme }) } = {}) => {
    for (const [width, scheme] of [wide, 320].flatMap((each) => [
      [each, 'dark'],
      [each, 'light'],
    ])) {
      await page.setViewportSize({ width, height: 760 });
      await setScheme(scheme);
      await page.waitForTimeout(scheme === 'dark' ? 700 : 200);
      await page.screenshot({ path: join(folder, `${name}-${width}-${scheme}.png`), fullPage: true });
    }
    await page.setViewportSize({ width: wide, height: 760 });
  };
  const visit = async (name, address, act = async () => {}) => {
    await page.evaluate(`location.hash = '#/${address}'`);
    await act();
    await shoot(name);
    await page.keyboard.press('Escape');
  };
  await page.goto((await rig.cliJson('dashboard')).url);
  const [{ session_id: id }] = (await rig.ok('get_session_status')).sessions;
  await visit('team', '');
  await visit('new-session', '', () => press('New session'));
  await visit('board', 'tasks');
  await visit('new-task', 'tasks', () => press('New task'));
  rig.commit(
    rig.project,
    'TODO.md',
    '- [x] Pick a font\n- [ ] Add a favicon\n- [ ] Translate the footer\n  - Status: soon\n',
  );
  await visit('import', 'tasks', () => press('Import').then(() => press('Preview')));
  await visit('graph', `tasks/${id}/graph`);
  await visit('task', `task/${id}/TASK_1/details`);
  await visit('review', `task/${id}/TASK_3/review`, async () => {
    await page.locator('.file', { hasText: 'search.ts' }).getByLabel('Comment on line 4').click();
    await page.keyboard.type('Two spaces in a row give an empty word.');
  });
  await visit('agent', 'agent/Agent_1/conversation');
  await visit('terminal', 'agent/Agent_3/terminal');
  await visit('session', `session/${id}`);
  await visit('settings', `session/${id}`, () => press('Edit settings'));
  rig.holdChecks();
  await rig.cli(['merge', 'Agent_1'], { timeoutMs: 2000 });
  for (const name of ['queue', 'report', 'timeline', 'audit']) await visit(name, name);
  const steps = {
    graph: '1. Tasks are given out in order',
    team: '2. Agents ask only what they must',
    review: '3. You or an agent review the work',
    queue: '4. It is checked, and lands',
  };
  const figures = Object.entries(steps).map(([name, words]) => {
    const picture = readFileSync(join(folder, `${name}-1200-light.png`), 'base64');
    return `<div>${words}<div style="height: 340px; margin-top: 8px; border: 1px solid #cdcdc8; border-radius: 10px; background: url(data:image/png;base64,${picture}) top / 100% no-repeat"></div></div>`;
  });
  const sheet = await browser.newPage({ viewport: { width: 1200, height: 800 }, deviceScaleFactor: 1.5 });
  await sheet.setContent(
    `<body style="display: grid; grid-template-columns: 1fr 1fr; gap: 18px; margin: 16px; font: 600 16px system-ui">${figures.join('')}`,
  );
  await sheet.screenshot({ path: join(folder, 'main-job.png') });
  const chat = await openChat(page, rig);
  await chat.mount();
  await shoot('chat', { wide: 720, setScheme: chat.setTheme });
} finally {
  await browser.close();
  await rig.close();
}
