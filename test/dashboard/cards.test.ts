import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { bash, gate, rigWithAgent, say, untrustedRig, use } from '../support/harness.ts';
import { useBrowser } from './page.ts';

const { openDashboard } = useBrowser();

const options = ['Postgres', 'SQLite'].map((label) => ({ label, description: `Use ${label}` }));
const question = use('AskUserQuestion', {
  questions: [{ question: 'Which database?', header: 'Database', multiSelect: false, options }],
});

test('a button that has just moved takes no click, and an answer that came too late says so', async () => {
  const { rig } = await rigWithAgent();
  await rig.agent();
  const first = await rig.ask('Agent_1', rig.model.cue(bash('touch one')));
  const second = await rig.ask('Agent_2', rig.model.cue(bash('touch two')));
  const { page, press, sees } = await openDashboard(rig);
  await page.getByRole('button', { name: 'Allow', exact: true }).first().click({ trial: true });
  // The click is made in the page, as the first card goes, since a slow machine would give it time to settle.
  await page.evaluate(`new MutationObserver((_, observer) => {
    if (document.querySelectorAll('.need').length > 1) return;
    observer.disconnect();
    document.querySelector('.need button').dispatchEvent(new MouseEvent('click', { bubbles: true, detail: 1 }));
    window.hasClicked = true;
  }).observe(document.body, { childList: true, subtree: true })`);
  await rig.allow(first.requests[0]);
  await expect.poll(() => page.evaluate('window.hasClicked')).toBe(true);

  const slow = gate();
  await page.route('**/api/respond_to_request', (route) => slow().then(() => route.continue()));
  await press('Deny');
  await slow.reached;
  expect(existsSync(join(rig.project, 'two'))).toBe(false);
  await rig.allow(second.requests[0]);
  await sees('Nothing needs you');
  slow.open();
  await sees(/Agent_2: .*this answer was not used/, '.notices');
  expect(await page.locator('.notices').innerText()).not.toMatch(/_[a-z]/);
});

test('what a card shows is what it sends, and what is typed outlasts a reload, Back and Esc', async () => {
  const { rig } = await rigWithAgent();
  const steps = [question, question, bash('touch a'), bash('mkdir b'), say('Done')];
  const sent = await rig.send('Agent_1', rig.model.cue(...steps));
  const { page, press, go, fill, sees } = await openDashboard(rig);
  await fill('Or in your own words', 'MySQL');
  await page.reload();
  await go('Tasks');
  await press('New task');
  await fill('Title', 'Half a thought');
  await page.keyboard.press('Escape');
  await page.goBack();
  expect(await page.getByLabel('Or in your own words').inputValue()).toBe('MySQL');
  await page.getByRole('radio', { name: 'Postgres' }).check();
  expect(await page.getByLabel('Or in your own words').inputValue()).toBe('');
  await press('Answer');
  await expect.poll(rig.model.toolResults).toMatch(/Which database\?\W+Postgres/);
  await fill('Or in your own words', 'Ask me tomorrow');
  await press('Decline');
  await expect.poll(rig.model.toolResults).toContain('Ask me tomorrow');
  await press('Allow and remember');
  await sees('mkdir b');
  await press('Allow for all agents');
  await rig.settled(sent);
  expect(rig.model.toolResults()).not.toContain('MySQL');
  expect((await rig.ok('get_session_status')).sessions[0].allowed_tools).toContainEqual(
    expect.stringContaining('mkdir'),
  );

  await page.reload();
  await go('Tasks');
  await press('New task');
  expect(await page.getByLabel('Title').inputValue()).toBe('Half a thought');
  await press('Cancel');
  await press('New task');
  expect(await page.getByLabel('Title').inputValue()).toBe('');
});

test('long things leave the buttons in reach and the reader in their place, at 320 px', async () => {
  const rig = await untrustedRig();
  await rig.agent();
  const { page, press, go, sees, fits, isAccessible } = await openDashboard(rig);
  await page.setViewportSize({ width: 320, height: 700 });
  await press('Yes, I trust this folder');
  await sees('Idle');
  const content = 'a line\r\n'.repeat(3000);
  await rig.ask('Agent_1', rig.model.cue(use('Write', { file_path: join(rig.project, 'long.txt'), content })));
  await sees(/3,001 lines, CRLF[^]*Scroll for more/);
  expect((await page.getByRole('button', { name: 'Deny' }).boundingBox()).y).toBeLessThan(700);
  expect(await page.locator('.hidden-character').count()).toBe(0);
  await fits();
  await press('Deny');

  const table = `|${' Extraordinarily |'.repeat(8)}\n|${'-|'.repeat(8)}\n|${`${' x |'.repeat(8)}\n`.repeat(1000)}`;
  const long = `${table}\n\n${'Some **bold** words in a paragraph of fifty letters.\n\n'.repeat(2000)}## The end`;
  for (let count = 1; count <= 22; count++) await rig.ask('Agent_1', `Message ${count}.`);
  await rig.ask('Agent_1', `${rig.model.cue(say(long))} ${'word '.repeat(5000)}LAST`);
  await go('Agent_1');
  await sees('The end', '.prose .heading');
  expect(await page.locator('.prose strong').count()).toBe(2000);
  expect(await page.locator('.prose td').count()).toBe(8000);
  await press('Show all');
  await sees('LAST', '.sent');
  await fits();
  expect((await page.locator('.prose th').first().boundingBox()).height).toBeLessThan(40);

  const placeOf = (text) =>
    page
      .getByText(text)
      .evaluate(
        (entry) => entry.getBoundingClientRect().top - entry.closest('.conversation').getBoundingClientRect().top,
      );
  await page.locator('.conversation').evaluate(
    (log) =>
      new Promise((resolve) => {
        log.addEventListener('scroll', resolve, { once: true });
        log.scrollTo(0, 0);
      }),
  );
  const place = await placeOf('Message 5.');
  await press('Show older messages');
  await sees('Message 1.', '.sent');
  await rig.ask('Agent_1', 'One more');
  await sees('One more', '.sent');
  expect(await placeOf('Message 5.')).toBeCloseTo(place, -1);
  await go('Team');
  await isAccessible();
});
