import { join } from 'node:path';
import { describe, expect, onTestFinished, test as anywhere } from 'vitest';
import { localHost } from '../../src/host/local-host.ts';
import { createTerminal } from '../../src/tabs/choose-terminal.ts';
import { HAS_XVFB } from '../support/xvfb.ts';
import { iterm2Rig, kittyRig } from './rigs.ts';

describe.each([
  ['iterm2', iterm2Rig],
  ['kitty', kittyRig],
] as const)('%s', (kind, createRig) => {
  const test = anywhere.runIf(kind === 'iterm2' || HAS_XVFB);

  async function setUp() {
    const rig = await createRig();
    const ttys = (...names: string[]) => Promise.all(names.map(async (name) => (await rig.started(name)).tty));
    return { ...rig, ttys };
  }

  test('gives each group of siblings one window, and each command one tab', async () => {
    const { terminal, request, layout, ttys } = await setUp();
    const a1 = await terminal.open(request('a1'));
    const b1 = await terminal.open(request('b1'));
    const a2 = await terminal.open(request('a2', ['long gone', a1, b1]));
    const b2 = await terminal.open(request('b2', [b1]));
    await expect.poll(layout).toEqual([await ttys('a1', 'a2'), await ttys('b1', 'b2')]);
    expect(await terminal.list()).toEqual([a1, a2, b1, b2]);
  });

  test('opens a new window once every sibling has closed', async () => {
    const { terminal, request, layout, ttys } = await setUp();
    const other = await terminal.open(request('other'));
    const closed = await terminal.open(request('closed'));
    await terminal.close(closed);
    await expect.poll(() => terminal.list()).toEqual([other]);
    expect(await terminal.open(request('next', [closed]))).not.toBe(closed);
    await expect.poll(layout).toEqual([await ttys('other'), await ttys('next')]);
  });

  test('lists nothing, and has nothing to close or focus, before the first tab', async () => {
    const { terminal } = await setUp();
    await terminal.close('unknown');
    await expect(terminal.focus('unknown')).rejects.toMatchObject({
      message: expect.stringContaining('closed'),
      permanent: false,
    });
    expect(await terminal.list()).toEqual([]);
  });

  test('focuses a tab on request, and leaves it in front when a sibling opens', async () => {
    const { terminal, request, started, ttyInFront } = await setUp();
    const first = await terminal.open(request('first'));
    const second = await terminal.open(request('second', [first]));
    await terminal.focus(second);
    await expect.poll(ttyInFront).toBe((await started('second')).tty);
    await terminal.focus(first);
    await expect.poll(ttyInFront).toBe((await started('first')).tty);
    await terminal.open(request('third', [first]));
    await started('third');
    expect(await ttyInFront()).toBe((await started('first')).tty);
  });

  test('closes one tab and no other, and takes a second close calmly', async () => {
    const { terminal, request, layout, ttys } = await setUp();
    const first = await terminal.open(request('first'));
    const second = await terminal.open(request('second', [first]));
    await terminal.close(first);
    await expect.poll(() => terminal.list()).toEqual([second]);
    await terminal.close(first);
    await expect(terminal.focus(first)).rejects.toThrow(/closed/);
    expect(await layout()).toEqual([await ttys('second')]);
  });

  test('loses a tab when its command ends', async () => {
    const { terminal, request, endCommand } = await setUp();
    const first = await terminal.open(request('first'));
    await terminal.open(request('second', [first]));
    await endCommand('second');
    await expect.poll(() => terminal.list()).toEqual([first]);
    await endCommand('first');
    await expect.poll(() => terminal.list()).toEqual([]);
  });

  test('opens one tab for each of several calls at once, from a cold start', async () => {
    const { terminal, request, layout, ttys } = await setUp();
    const names = ['a', 'b', 'c'];
    const ids = await Promise.all(names.map((name) => terminal.open(request(name))));
    expect(new Set(ids).size).toBe(3);
    expect(await terminal.list()).toEqual(ids);
    await expect.poll(layout).toEqual((await ttys(...names)).map((tty) => [tty]));
  });

  test('passes spaces, options and letters of any script as they are', async () => {
    const { terminal, request, started } = await setUp();
    const args = ['two  words', '--hold', '=agent-1', 'Zoë/作業'];
    await terminal.open(request('second', [await terminal.open(request('first', [], args))], args));
    expect((await started('first')).args).toEqual(args);
    expect((await started('second')).args).toEqual(args);
  });

  test('lets a later driver take over the tabs', async () => {
    const { terminal, options, request, layout, ttys } = await setUp();
    const first = await terminal.open(request('first'));
    const successor = createTerminal(kind, options);
    const second = await successor.open(request('second', [first]));
    expect(await successor.list()).toEqual([first, second]);
    await expect.poll(layout).toEqual([await ttys('first', 'second')]);
  });

  test('shows the title that tmux sets, in the first tab and in later ones', async () => {
    const { terminal, env, titles } = await setUp();
    const tmux = ['/usr/bin/env', 'tmux', '-u', '-S', join(env.HOME, 'tmux.sock'), '-f', '/dev/null'];
    const run = (...args: string[]) => localHost.run([...tmux, ...args], { env });
    onTestFinished(async () => {
      await run('kill-server');
    });
    const siblings: string[] = [];
    for (const name of ['planner', 'critic']) {
      await run('new-session', '-d', '-s', name, 'cat');
      await run('set', '-g', 'set-titles', 'on', ';', 'set', '-g', 'set-titles-string', 'agent #S');
      const command = [...tmux, 'attach', '-t', `=${name}`];
      siblings.push(await terminal.open({ command, siblings, attachedTtys: async () => [] }));
    }
    await expect.poll(titles).toEqual(['agent planner', 'agent critic']);
  });
});
