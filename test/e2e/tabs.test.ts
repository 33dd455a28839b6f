import { execFileSync } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { bash, createRig, failure, isRunning, untrustedRig } from '../support/harness.ts';
import { startIterm2StandIn } from '../support/iterm2-stand-in.ts';
import { HAS_XVFB, startXvfb } from '../support/xvfb.ts';

const AGENT = { agent_name: 'Agent_1' };

async function rigWithIterm2(create = createRig) {
  const iterm = await startIterm2StandIn();
  onTestFinished(() => iterm.stop());
  const rig = await create({ settings: { tabs: 'iterm2' }, path: [iterm.binDir] });
  const tabIds = () => iterm.windows().map(({ tabs }) => tabs.map(({ id }) => id));
  /** A call does not wait long for a tab, so the status has the last word. */
  const tabOf = async (name = 'Agent_1') => {
    await expect.poll(async () => (await rig.status(name)).iterm_tab_id).toEqual(expect.any(String));
    return (await rig.status(name)).iterm_tab_id;
  };
  return { rig, iterm, tabIds, tabOf };
}

test('in kitty each session has a window and each agent a tab, titled with its name and state', async ({ skip }) => {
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
  await rig.ok('create_session', { root_path: rig.project, session_name: 'second' });
  await rig.agent({ session_id: 'second' });
  await rig.ask('Agent_2', rig.model.cue(bash('touch x')));
  await expect
    .poll(titles, { timeout: 60_000, interval: 500 })
    .toEqual([['Agent_1 · idle', 'Agent_2 · needs input'], ['Agent_3 · idle']]);

  // kitty does not list a tab's colour, but it does refuse a command that it cannot carry out.
  expect(readFileSync(join(rig.state, 'daemon.log'), 'utf8')).not.toContain('could not');

  await rig.ok('clear_agent_conversation', AGENT);
  await rig.ok('delete_session', { session_id: 'second' });
  await expect.poll(titles, { interval: 500 }).toEqual([['Agent_2 · needs input']]);
  await rig.ok('start_new_agent_conversation', AGENT);
  await expect.poll(titles, { interval: 500 }).toEqual([['Agent_1 · idle', 'Agent_2 · needs input']]);
});

test("in iTerm2 clearing closes the agent's tab, and a new conversation opens one in the same window", async () => {
  const { rig, iterm, tabIds, tabOf } = await rigWithIterm2();
  await rig.agent();
  await rig.agent();
  const [first, second] = [await tabOf(), await tabOf('Agent_2')];
  expect(tabIds()).toEqual([[first, second]]);
  await expect
    .poll(() => iterm.windows()[0].tabs.map(({ title }) => title))
    .toEqual(['Agent_1 · idle', 'Agent_2 · idle']);

  expect(await rig.ok('clear_agent_conversation', AGENT)).toMatchObject({ iterm_tab_id: null });
  expect(tabIds()).toEqual([[second]]);
  await rig.ok('start_new_agent_conversation', AGENT);
  const third = await tabOf();
  expect(tabIds()).toEqual([[second, third]]);
});

test('an agent outlives the tab that the user closed, and show opens another', async () => {
  const { rig, iterm, tabIds, tabOf } = await rigWithIterm2();
  await rig.agent();
  iterm.closeTab(await tabOf());
  await expect.poll(rig.status).toMatchObject({ status: 'ACTIVE', iterm_tab_id: null });
  expect(await rig.ask('Agent_1', 'still there?')).toMatchObject({ state: 'answered' });
  expect(tabIds()).toEqual([]);

  await rig.control('show');
  const tab = await tabOf();
  await rig.control('show');
  await expect.poll(() => [tabIds(), iterm.focused()]).toEqual([[[tab]], tab]);
});

test('with Automation refused the tab opens from a file, once the user says OK, and has its title and colour', async () => {
  const { rig, iterm, tabIds, tabOf } = await rigWithIterm2();
  iterm.setFault({ kind: 'automation-refused' });
  iterm.askAboutFiles();
  const { attach_command } = await rig.agent();
  await expect
    .poll(rig.status)
    .toMatchObject({ status: 'ACTIVE', iterm_tab_id: null, warnings: [expect.stringContaining('OK to run')] });
  expect((await rig.status()).warnings[0]).toContain(attach_command);

  expect(iterm.confirmFile()).toBe(true);
  await tabOf();
  const [[tab]] = tabIds();
  await expect.poll(() => [iterm.windows()[0].tabs[0].title, iterm.colour(tab)]).toEqual(['Agent_1 · idle', '2e7d4f']);
  expect((await rig.status()).warnings).toEqual([]);
  await rig.ok('clear_agent_conversation', AGENT);
  await expect.poll(tabIds).toEqual([]);
});

test('a terminal that only the user can mend is left alone until show, and the agent runs with the attach command', async () => {
  const { rig, iterm, tabOf } = await rigWithIterm2();
  iterm.setFault({ kind: 'not-installed' });
  const { attach_command } = await rig.agent();
  const warned = {
    status: 'ACTIVE',
    iterm_tab_id: null,
    warnings: [expect.stringMatching(/not installed.*attach-session/)],
  };
  await expect.poll(rig.status).toMatchObject(warned);
  expect((await rig.status()).warnings[0]).toContain(attach_command);
  const asked = iterm.calls().length;
  expect(await rig.agent()).toMatchObject(warned);
  expect(iterm.calls()).toHaveLength(asked);

  iterm.setFault(null);
  await rig.control('show');
  await tabOf();
  await expect.poll(async () => (await rig.status()).warnings).toEqual([]);
});

test('an Enter meant for Desktop does not answer the trust dialog in a new window, and a later key does', async () => {
  const { rig, iterm, tabOf } = await rigWithIterm2(untrustedRig);
  iterm.typeIntoNewTabs('thanks', 'Enter');
  const agent = await rig.agent();
  const tab = await tabOf();
  expect(iterm.focused()).toBeNull();
  // Keys arrive in order, so an Enter that had got through would have ended Claude Code before this one.
  await rig.person(agent).sees('❯ No, exit');
  iterm.press(tab, 'Down');
  await rig.person(agent).sees('❯ Yes');
  iterm.press(tab, 'Enter');
  await expect.poll(rig.status).toMatchObject({ status: 'ACTIVE', process_id: agent.process_id });
});

test('a tab that fails to open is tried again, and then given up with a warning', async () => {
  const { rig, iterm, tabIds, tabOf } = await rigWithIterm2();
  iterm.setFault({ kind: 'create-fails', times: 2 });
  await rig.agent();
  const tab = await tabOf();
  iterm.setFault({ kind: 'create-fails', times: 100 });
  await rig.agent();
  await expect
    .poll(() => rig.status('Agent_2'), { timeout: 60_000 })
    .toMatchObject({ status: 'ACTIVE', warnings: [expect.stringContaining('could not be opened')] });
  expect(tabIds()).toEqual([[tab]]);
});

test('a call does not wait for an iTerm2 that hangs', async () => {
  const { rig, iterm, tabOf } = await rigWithIterm2();
  iterm.setFault({ kind: 'hang' });
  expect(await rig.agent()).toMatchObject({
    status: 'ACTIVE',
    iterm_tab_id: null,
    warnings: [expect.stringContaining('still opening')],
  });
  iterm.setFault(null);
  await tabOf();
  await expect.poll(async () => (await rig.status()).warnings).toEqual([]);
});

test('a tab that will not close leaves the process ended and the agent UNKNOWN, until the call is repeated', async () => {
  const { rig, iterm, tabIds, tabOf } = await rigWithIterm2();
  const agent = await rig.agent();
  await tabOf();
  await rig.ask('Agent_1', 'Study the PELICAN');
  iterm.setFault({ kind: 'close-ignored' });
  expect(await rig.call('clear_agent_conversation', AGENT)).toMatchObject(
    failure('OperationError', /would not close.*Repeat the call/),
  );
  expect([await isRunning(agent.process_id), (await rig.status()).status]).toEqual([false, 'UNKNOWN']);

  iterm.setFault(null);
  const cleared = await rig.ok('clear_agent_conversation', AGENT);
  expect([cleared.status, tabIds()]).toEqual(['CONVERSATION_CLEARED', []]);
  expect(JSON.stringify(cleared.preserved_state)).toContain('PELICAN');
});

test('with no terminal to be had, the agent runs and show gives the command', async () => {
  const rig = await createRig({ settings: { tabs: 'none' } });
  const agent = await rig.agent();
  expect(agent.warnings).toEqual([]);
  expect((await rig.control('show')).warnings).toEqual([expect.stringContaining(agent.attach_command)]);
});

test("a tab's colour follows its agent's state, also in a tab that is opened later", async () => {
  const { rig, iterm, tabOf } = await rigWithIterm2();
  await rig.agent();
  const first = await tabOf();
  await expect.poll(() => iterm.colour(first)).toBe('2e7d4f');
  await rig.ask('Agent_1', rig.model.cue(bash('touch x')));
  await expect.poll(() => iterm.colour(first)).toBe('c77d0a');
  iterm.closeTab(first);
  await expect.poll(rig.status).toMatchObject({ iterm_tab_id: null });
  await rig.control('show');
  const second = await tabOf();
  await expect.poll(() => iterm.colour(second)).toBe('c77d0a');
});
