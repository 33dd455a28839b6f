import { launchBrowser } from '../test/dashboard/browser.ts';
import { medians, under } from './measure.ts';
import { seedMessages } from './seed.ts';

const AGENTS = 32;
const MESSAGES = 10_000;
const TASKS = 1000;

/** When the page first drew this text. A string, because tsx adds calls to a function that the page lacks. */
const shownAt = (page, text) =>
  page.evaluate(`new Promise((resolve) => requestAnimationFrame(function check() {
    if (document.body.textContent.includes(${JSON.stringify(text)})) setTimeout(() => resolve(Date.now()));
    else requestAnimationFrame(check);
  }))`);

export async function dashboard(startRig) {
  let reply = 'ok';
  const rig = await startRig({ settings: { max_agents_per_session: AGENTS }, fallback: () => ({ say: reply }) });
  for (let count = 0; count < AGENTS; count++) await rig.agent();
  const tasks = Array.from({ length: TASKS }, (_, index) => ({
    title: `Part ${index + 1}`,
    depends_on: index >= 10 ? [`Part ${index - 9}`] : [],
  }));
  await rig.ok('add_tasks', { session_id: 'main', tasks });
  await seedMessages(rig, MESSAGES);
  const { url } = await rig.cliJson('dashboard');
  await rig.ask('Agent_1', 'Warm up');
  const browser = await launchBrowser();
  try {
    let page;
    const [ready] = await medians(5, async () => {
      await page?.close();
      page = await browser.newPage();
      const startedAt = Date.now();
      await page.goto(url, { waitUntil: 'domcontentloaded' });
      return (await shownAt(page, `Agent_${AGENTS}`)) - startedAt;
    });
    const [change] = await medians(11, async (round) => {
      reply = `Reply number ${round}.`;
      const [shown, { ended_at: endedAt }] = await Promise.all([shownAt(page, reply), rig.ask('Agent_1', 'Go on')]);
      return shown - Date.parse(endedAt);
    });
    const [boardReady] = await medians(5, async () => {
      await page.goto('about:blank');
      const startedAt = Date.now();
      await page.goto(`${new URL(url).origin}/#/tasks`, { waitUntil: 'domcontentloaded' });
      return (await shownAt(page, 'Part 25')) - startedAt;
    });
    const [boardChange] = await medians(11, async (round) => {
      const [title, startedAt] = [`Title number ${round}.`, Date.now()];
      const edit = rig.ok('update_task', { session_id: 'main', task_id: 'TASK_1', title });
      return (await Promise.all([shownAt(page, title), edit]))[0] - startedAt;
    });
    return [
      under(
        `Dashboard ready, with ${AGENTS} agents, 1,000 tasks and 10,000 messages`,
        Math.max(ready, boardReady),
        1000,
      ),
      under('It shows a reply', change, 200),
      under('Its board shows an edit, from the call', boardChange, 200),
    ];
  } finally {
    await browser.close();
  }
}
