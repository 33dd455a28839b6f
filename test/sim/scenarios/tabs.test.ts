import { expect, test, vi } from 'vitest';
import { operationError } from '../../../src/core/errors.ts';
import { TerminalError } from '../../../src/ports/desktop.ts';
import { bash, createRig, failure, gate } from '../rig.ts';

const AGENT = { agent_name: 'Agent_1' };

function rigWithTabs() {
  const rig = createRig();
  const { desktop } = rig.world.startDaemon().team;
  const { tabs } = rig.world.desktop;
  const [openTab, closeTab, focus, paint] = ['openTab', 'closeTab', 'focus', 'paint'].map((name) =>
    vi.spyOn(desktop, name),
  );
  const tabOf = (name = 'Agent_1') =>
    rig.until(async () => {
      const { iterm_tab_id } = await rig.status(name);
      expect(iterm_tab_id).toEqual(expect.any(String));
      return iterm_tab_id;
    });
  return { rig, tabs, tabIds: () => [...tabs.keys()], tabOf, openTab, closeTab, focus, paint };
}

test('each session has a window and each agent a tab, titled with its name and state', async () => {
  const { rig, tabs, tabOf, openTab } = rigWithTabs();
  const titles = () => [...tabs.values()].map((id) => rig.host.labels.get(id)).toSorted((a, b) => a.localeCompare(b));
  await Promise.all([rig.agent(), rig.agent()]);
  await rig.ok('create_session', { root_path: rig.project, session_name: 'second' });
  await rig.agent({ session_id: 'second' });
  await rig.ask('Agent_2', rig.model.cue(bash('touch x')));
  await rig.until(() => expect(titles()).toEqual(['Agent_1 · idle', 'Agent_2 · needs input', 'Agent_3 · idle']));

  expect(await rig.ok('clear_agent_conversation', AGENT)).toMatchObject({ iterm_tab_id: null });
  await rig.ok('delete_session', { session_id: 'second' });
  expect(titles()).toEqual(['Agent_2 · needs input']);
  await rig.ok('start_new_agent_conversation', AGENT);
  await rig.until(() => expect(titles()).toEqual(['Agent_1 · idle', 'Agent_2 · needs input']));
  expect(openTab.mock.calls.map(([, { siblings }]) => siblings)).toEqual([[], ['tab-1'], [], [await tabOf('Agent_2')]]);
});

test('an agent outlives the tab that the user closed, and show opens another', async () => {
  const { rig, tabs, tabIds, tabOf, focus } = rigWithTabs();
  await rig.agent();
  tabs.delete(await tabOf());
  await rig.until(async () => expect(await rig.status()).toMatchObject({ status: 'ACTIVE', iterm_tab_id: null }));
  expect(await rig.ask('Agent_1', 'still there?')).toMatchObject({ state: 'answered' });
  expect(tabIds()).toEqual([]);

  await rig.control('show');
  const tab = await tabOf();
  await rig.control('show');
  expect([tabIds(), focus.mock.calls.map(([{ id }]) => id)]).toEqual([[tab], [tab, tab]]);
});

test('a terminal that only the user can mend is left alone until show, and the agent runs with the attach command', async () => {
  const { rig, tabOf, openTab } = rigWithTabs();
  openTab.mockRejectedValue(new TerminalError('iTerm2 is not installed.', true));
  const { attach_command } = await rig.agent();
  const warned = {
    status: 'ACTIVE',
    iterm_tab_id: null,
    warnings: [expect.stringMatching(/not installed.*attach/)],
  };
  await rig.until(async () => expect(await rig.status()).toMatchObject(warned));
  expect((await rig.status()).warnings[0]).toContain(attach_command);
  expect(await rig.agent()).toMatchObject(warned);
  expect(openTab).toHaveBeenCalledOnce();

  openTab.mockReset();
  await rig.control('show');
  await tabOf();
  await rig.until(async () => expect((await rig.status()).warnings).toEqual([]));
});

test('a tab that fails to open is tried again, and then given up with a warning', async () => {
  const { rig, tabIds, tabOf, openTab } = rigWithTabs();
  const error = new TerminalError('iTerm2 made no tab.');
  openTab.mockRejectedValueOnce(error).mockRejectedValueOnce(error);
  await rig.agent();
  const tab = await tabOf();
  openTab.mockRejectedValue(error);
  await rig.agent();
  await rig.until(async () =>
    expect(await rig.status('Agent_2')).toMatchObject({
      status: 'ACTIVE',
      warnings: [expect.stringContaining('could not be opened')],
    }),
  );
  expect(tabIds()).toEqual([tab]);
});

test('a call does not wait for an iTerm2 that hangs', async () => {
  const { rig, tabOf, openTab } = rigWithTabs();
  const hanging = gate();
  openTab.mockImplementationOnce(() =>
    hanging().then(() => Promise.reject(new TerminalError('iTerm2 did not answer.'))),
  );
  expect(await rig.agent()).toMatchObject({
    status: 'ACTIVE',
    iterm_tab_id: null,
    warnings: [expect.stringContaining('still opening')],
  });
  hanging.open();
  await tabOf();
  await rig.until(async () => expect((await rig.status()).warnings).toEqual([]));
});

test('a tab that will not close leaves the process ended and the agent UNKNOWN, until the call is repeated', async () => {
  const { rig, tabIds, tabOf, closeTab } = rigWithTabs();
  const agent = await rig.agent();
  await tabOf();
  await rig.ask('Agent_1', 'Study the PELICAN');
  closeTab.mockRejectedValue(operationError('its tab is still open'));
  expect(await rig.call('clear_agent_conversation', AGENT)).toMatchObject(
    failure('OperationError', /would not close.*Repeat the call/),
  );
  expect([rig.claude(agent), (await rig.status()).status]).toEqual([undefined, 'UNKNOWN']);

  closeTab.mockReset();
  const cleared = await rig.ok('clear_agent_conversation', AGENT);
  expect([cleared.status, tabIds()]).toEqual(['CONVERSATION_CLEARED', []]);
  expect(JSON.stringify(cleared.preserved_state)).toContain('PELICAN');
});

test('with no terminal to be had, the agent runs and show gives the command', async () => {
  const rig = createRig({ settings: { tabs: 'none' } });
  const agent = await rig.agent();
  expect(agent.warnings).toEqual([]);
  expect((await rig.control('show')).warnings).toEqual([expect.stringContaining(agent.attach_command)]);
});

test("a tab's colour follows its agent's state, also in a tab that is opened later", async () => {
  const { rig, tabs, tabOf, paint } = rigWithTabs();
  const colour = (tab) => paint.mock.calls.findLast(([{ id }]) => id === tab)?.[1];
  await rig.agent();
  const first = await tabOf();
  await rig.until(() => expect(colour(first)).toBe('2e7d4f'));
  await rig.ask('Agent_1', rig.model.cue(bash('touch x')));
  await rig.until(() => expect(colour(first)).toBe('c77d0a'));
  tabs.delete(first);
  await rig.until(async () => expect(await rig.status()).toMatchObject({ iterm_tab_id: null }));
  await rig.control('show');
  const second = await tabOf();
  await rig.until(() => expect(colour(second)).toBe('c77d0a'));
});

test('an agent has a tab only while its program takes keys', async () => {
  const { rig, tabIds, tabOf } = rigWithTabs();
  expect(await rig.agent({ headless: true })).toMatchObject({ iterm_tab_id: null, warnings: [] });
  await rig.control('resume', 'Agent_1', { headless: false });
  expect([await tabOf()]).toEqual(tabIds());
  expect(await rig.control('resume', 'Agent_1', { headless: true })).toMatchObject({
    status: 'ACTIVE',
    iterm_tab_id: null,
  });
  expect(tabIds()).toEqual([]);
});
