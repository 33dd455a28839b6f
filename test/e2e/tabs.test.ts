import { execFileSync } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, expect, onTestFinished, test } from 'vitest';
import { bash, createRig, failure, isRunning, writeFile } from '../support/harness.ts';
import { startIterm2StandIn } from '../support/iterm2-stand-in.ts';
import { HAS_XVFB, startXvfb } from '../support/xvfb.ts';
import { reusedRig } from './shared-rig.ts';

const iterm = await startIterm2StandIn();
afterAll(() => iterm.stop());
const reuse = reusedRig({ settings: { tabs: 'iterm2' }, path: [iterm.binDir] });
const AGENT = { agent_name: 'Agent_1' };

async function rigWithIterm2() {
  const rig = await reuse();
  const tabIds = () => iterm.windows().map(({ tabs }) => tabs.map(({ id }) => id));
  /** A call does not wait long for a tab, so the status has the last word. */
  const tabOf = async (name = 'Agent_1') => {
    await expect.poll(async () => (await rig.status(name)).iterm_tab_id).toEqual(expect.any(String));
    return (await rig.status(name)).iterm_tab_id;
  };
  return { rig, tabIds, tabOf };
}

test('in kitty each agent has a tab in one window, titled with its name and state', async ({ skip }) => {
  skip(!HAS_XVFB);
  const display = await startXvfb();
  onTestFinished(() => display.stop());
  const rig = await createRig({ settings: { tabs: 'auto' }, env: display.env });
  const titles = () => {
    const listing = execFileSync('kitty', ['@', '--to', `unix:${join(rig.state, 'kitty.sock')}`, 'ls'], {
      env: { ...rig.env, PATH: process.env.PATH },
      stdio: 'pipe',
    });
    return JSON.parse(listing).map(({ tabs }) => tabs.map(({ title }) => title).toSorted());
  };
  await Promise.all([rig.agent(), rig.agent()]);
  await rig.ask('Agent_2', rig.model.cue(bash('touch x')));
  await expect.poll(titles, { timeout: 60_000, interval: 500 }).toEqual([['Agent_1 · idle', 'Agent_2 · needs input']]);

  // kitty does not list a tab's colour, but it does refuse a command that it cannot carry out.
  expect(readFileSync(join(rig.state, 'daemon.log'), 'utf8')).not.toContain('could not');

  await rig.ok('clear_agent_conversation', AGENT);
  await expect.poll(titles, { interval: 500 }).toEqual([['Agent_2 · needs input']]);
});

test('in iTerm2 a tab ignores early keys, has its title and colour, comes back on show, and closes on clear', async () => {
  const { rig, tabIds, tabOf } = await rigWithIterm2();
  writeFile(join(rig.home, '.claude.json'), JSON.stringify({ hasCompletedOnboarding: true }));
  iterm.typeIntoNewTabs('thanks', 'Enter');
  const agent = await rig.agent();
  const first = await tabOf();
  expect(iterm.focused()).toBeNull();
  // Keys arrive in order, so an Enter that had got through would have ended Claude Code before this one.
  await rig.person(agent).sees('❯ No, exit');
  iterm.press(first, 'Down');
  await rig.person(agent).sees('❯ Yes');
  iterm.press(first, 'Enter');
  await expect.poll(rig.status).toMatchObject({ status: 'ACTIVE', process_id: agent.process_id });

  iterm.typeIntoNewTabs();
  await rig.agent();
  const second = await tabOf('Agent_2');
  expect(tabIds()).toEqual([[first, second]]);
  await expect
    .poll(() => iterm.windows()[0].tabs.map(({ title }) => title))
    .toEqual(['Agent_1 · idle', 'Agent_2 · idle']);
  await expect.poll(() => iterm.colour(first)).toBe('2e7d4f');

  iterm.closeTab(first);
  await expect.poll(rig.status).toMatchObject({ status: 'ACTIVE', iterm_tab_id: null });
  expect(await rig.ask('Agent_1', 'still there?')).toMatchObject({ state: 'answered' });
  await rig.control('show');
  const third = await tabOf();
  await rig.control('show');
  await expect.poll(() => [tabIds(), iterm.focused()]).toEqual([[[second, third]], third]);
  await rig.ask('Agent_1', rig.model.cue(bash('touch x')));
  await expect.poll(() => iterm.colour(third)).toBe('c77d0a');

  iterm.setFault({ kind: 'close-ignored' });
  expect(await rig.call('clear_agent_conversation', AGENT)).toMatchObject(
    failure('OperationError', /would not close.*Repeat the call/),
  );
  expect(await isRunning(agent.process_id)).toBe(false);
  iterm.setFault(null);
  expect(await rig.ok('clear_agent_conversation', AGENT)).toMatchObject({ iterm_tab_id: null });
  expect(tabIds()).toEqual([[second]]);
});

test('with Automation refused the tab opens from a file, once the user says OK, and has its title and colour', async () => {
  const { rig, tabIds, tabOf } = await rigWithIterm2();
  iterm.setFault({ kind: 'automation-refused' });
  iterm.askAboutFiles();
  const { attach_command } = await rig.agent();
  await expect
    .poll(rig.status)
    .toMatchObject({ status: 'ACTIVE', iterm_tab_id: null, warnings: [expect.stringContaining('OK to run')] });
  expect(attach_command).toContain('attach-session');
  expect((await rig.status()).warnings[0]).toContain(attach_command);

  expect(iterm.confirmFile()).toBe(true);
  await tabOf();
  const [[tab]] = tabIds();
  await expect.poll(() => [iterm.windows()[0].tabs[0].title, iterm.colour(tab)]).toEqual(['Agent_1 · idle', '2e7d4f']);
  expect((await rig.status()).warnings).toEqual([]);
  await rig.ok('clear_agent_conversation', AGENT);
  await expect.poll(tabIds).toEqual([]);
});
