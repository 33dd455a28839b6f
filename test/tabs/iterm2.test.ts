import { rm } from 'node:fs/promises';
import { join } from 'node:path';
import { expect, test, vi } from 'vitest';
import type { Host } from '../../src/host/host.ts';
import { localHost } from '../../src/host/local-host.ts';
import { createTerminal } from '../../src/tabs/choose-terminal.ts';
import { iterm2Rig } from './rigs.ts';

const failure = (text: string, permanent: boolean) => ({ message: expect.stringContaining(text), permanent });

test('starts iTerm2 only to open a tab, in the background, and again after it quits', async () => {
  const { terminal, app, request } = await iterm2Rig();
  await terminal.list();
  await terminal.close('unknown');
  expect(app.isRunning()).toBe(false);
  await terminal.open(request('first'));
  app.quit();
  const second = await terminal.open(request('second'));
  expect(await terminal.list()).toEqual([second]);
  expect(app.calls().filter(([program, flag]) => program === 'open' && flag === '-g')).toHaveLength(2);
  expect(app.focused()).toBeNull();
});

test('writes its script once, and again only if the file is lost', async () => {
  const { options } = await iterm2Rig();
  const writeFiles = vi.fn<Host['writeFiles']>((files) => localHost.writeFiles(files));
  const terminal = createTerminal('iterm2', { ...options, host: { ...localHost, writeFiles } });
  await Promise.all([terminal.list(), terminal.list()]);
  expect(writeFiles).toHaveBeenCalledTimes(1);
  await rm(join(options.stateDir, 'iterm2.js'));
  await expect(terminal.list()).rejects.toMatchObject({ permanent: false });
  expect(await terminal.list()).toEqual([]);
});

test.each(['create-returns-null', 'create-times-out'] as const)('finds the tab by its tty after %s', async (kind) => {
  const { terminal, app, request } = await iterm2Rig();
  app.setFault({ kind });
  const first = await terminal.open(request('first'));
  const second = await terminal.open(request('second', [first]));
  expect(app.windows()).toMatchObject([{ tabs: [{ id: first }, { id: second }] }]);
});

test("does not take the user's tab for its own, though it runs the same command", async () => {
  const { terminal, app, request, started } = await iterm2Rig();
  app.openTab([...request('agent').command]);
  await started('agent');
  app.setFault({ kind: 'create-fails', times: 1 });
  await expect(terminal.open(request('agent'))).rejects.toMatchObject(failure('handler failed', false));
});

test('leaves one tab when a failed creation is tried again', async () => {
  const { terminal, app, request } = await iterm2Rig();
  app.setFault({ kind: 'create-fails', times: 1 });
  await expect(terminal.open(request('agent'))).rejects.toMatchObject({ permanent: false });
  const id = await terminal.open(request('agent'));
  expect(await terminal.list()).toEqual([id]);
});

test("keeps the user's tab when the last of ours in that window closes", async () => {
  const { terminal, app, request } = await iterm2Rig();
  const ours = await terminal.open(request('agent'));
  const theirs = app.openTab(['/bin/cat'], app.windows()[0]?.id);
  await terminal.close(ours);
  expect(await terminal.list()).toEqual([theirs]);
});

test('walks past a window that the user closed, and again when a tab moves', async () => {
  const { terminal, app, request } = await iterm2Rig();
  app.closeTab(await terminal.open(request('closed')));
  const id = await terminal.open(request('agent'));
  app.setFault({ kind: 'tab-moves', times: 2 });
  expect(await terminal.list()).toEqual([id]);
});

test('still lists a tab that would not close', async () => {
  const { terminal, app, request, endCommand } = await iterm2Rig();
  const id = await terminal.open(request('agent'));
  app.setFault({ kind: 'close-ignored' });
  await terminal.close(id);
  await endCommand('agent');
  expect(await terminal.list()).toEqual([id]);
  app.setFault(null);
  await expect.poll(() => terminal.list()).toEqual([]);
});

test('leaves the keyboard in the iTerm2 tab that had it when a window or a tab opens elsewhere', async () => {
  const { terminal, app, request } = await iterm2Rig();
  const theirs = app.openTab(['/bin/cat']);
  await terminal.focus(theirs);
  const first = await terminal.open(request('first'));
  expect(app.focused()).toBe(theirs);
  await terminal.open(request('second', [first]));
  expect(app.focused()).toBe(theirs);
});

test('gives up on a call that hangs, and serves the next', async () => {
  const { options, app } = await iterm2Rig();
  let timeoutMs: number | undefined = 200;
  const host: Host = { ...localHost, run: (argv, rest) => localHost.run(argv, { ...rest, timeoutMs }) };
  const terminal = createTerminal('iterm2', { ...options, host });
  app.setFault({ kind: 'hang' });
  await expect(terminal.list()).rejects.toMatchObject(failure('did not answer in time', false));
  timeoutMs = undefined;
  app.setFault(null);
  expect(await terminal.list()).toEqual([]);
});

test('runs one osascript at a time', async () => {
  const { options, app } = await iterm2Rig();
  const run = vi.fn<Host['run']>((...args) => localHost.run(...args));
  const terminal = createTerminal('iterm2', { ...options, host: { ...localHost, run } });
  app.setFault({ kind: 'hang' });
  const lists = Promise.all([terminal.list(), terminal.list()]);
  await expect.poll(() => app.calls()).toHaveLength(1);
  expect(run).toHaveBeenCalledTimes(1);
  app.setFault(null);
  expect(await lists).toEqual([[], []]);
});

test.each(["it's", 'a"b', String.raw`\(user.name)`, '$$USER$$', 'two\nlines', 'a;', ''])(
  'refuses the word %j before it runs anything',
  async (word) => {
    const { terminal, app, request } = await iterm2Rig();
    await expect(terminal.open(request('agent', [], [word]))).rejects.toMatchObject(failure('cannot safely run', true));
    expect(app.calls()).toEqual([]);
  },
);

test('names the fix when iTerm2 or osascript is missing', async () => {
  const { terminal, options, app, request } = await iterm2Rig();
  app.setFault({ kind: 'not-installed' });
  await expect(terminal.open(request('agent'))).rejects.toMatchObject(failure('Install it', true));
  const elsewhere = createTerminal('iterm2', { ...options, env: { PATH: options.stateDir } });
  await expect(elsewhere.open(request('agent'))).rejects.toMatchObject(failure('osascript', true));
});
