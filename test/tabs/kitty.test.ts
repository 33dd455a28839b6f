import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test as anywhere } from 'vitest';
import type { Host } from '../../src/host/host.ts';
import { localHost } from '../../src/host/local-host.ts';
import { createTerminal } from '../../src/tabs/choose-terminal.ts';
import { HAS_XVFB } from '../support/xvfb.ts';
import { kittyRig } from './rigs.ts';

const test = anywhere.runIf(HAS_XVFB);
const failure = (text: string) => ({ message: expect.stringContaining(text), permanent: true });

// Where kitty ends or cannot start, the driver lists tabs with the real client: its ways of failing are the point.

test("starts again after its last tab closed, and does not take the old tab's id for the new one", async () => {
  const { terminal, request } = await kittyRig(localHost);
  const old = await terminal.open(request('old'));
  await terminal.close(old);
  const current = await terminal.open(request('current', [old]));
  await terminal.close(old);
  await expect(terminal.focus(old)).rejects.toThrow(/closed/);
  expect(await terminal.list()).toEqual([current]);
});

test('replaces the socket that a killed kitty left', async () => {
  const { terminal, request, kittyPid, socketPath } = await kittyRig(localHost);
  const old = await terminal.open(request('old'));
  process.kill(await kittyPid(), 'SIGKILL');
  await expect.poll(() => terminal.list()).toEqual([]);
  expect(existsSync(socketPath)).toBe(true);
  const current = await terminal.open(request('current', [old]));
  expect(current).not.toBe(old);
  expect(await terminal.list()).toEqual([current]);
});

test.each([
  ['its sibling closes', ['bystander']],
  ['kitty exits', []],
])('opens the tab although %s at the last moment', async (_, bystanders) => {
  const { terminal, options, request, endCommand } = await kittyRig(localHost);
  const others = await Promise.all(bystanders.map((name) => terminal.open(request(name))));
  const sibling = await terminal.open(request('sibling'));
  const host: Host = {
    ...localHost,
    async run(argv, rest) {
      if (argv.includes('--type=tab')) {
        await endCommand('sibling');
        await expect.poll(() => terminal.list()).toEqual(others);
      }
      return localHost.run(argv, rest);
    },
  };
  const id = await createTerminal('kitty', { ...options, host }).open(request('late', [sibling]));
  expect(await terminal.list()).toEqual([...others, id]);
});

test('outlives the process that started it', async () => {
  const { terminal, options, request } = await kittyRig();
  const caller = `
    import { localHost } from ${JSON.stringify(new URL('../../src/host/local-host.ts', import.meta.url))};
    import { createTerminal } from ${JSON.stringify(new URL('../../src/tabs/choose-terminal.ts', import.meta.url))};
    const { stateDir, env, request } = JSON.parse(process.argv[1]);
    const id = await createTerminal('kitty', { host: localHost, stateDir, env }).open(request);
    process.stdout.write(id, () => process.kill(-process.pid, 'SIGKILL'));`;
  const input = JSON.stringify({ ...options, request: request('agent') });
  const argv = [process.execPath, '--import', 'tsx', '--input-type=module', '-e', caller, input];
  const { stdout } = await localHost.run(argv, { env: options.env, timeoutMs: 90_000 });
  expect(await terminal.list()).toEqual([stdout]);
});

test('keeps the focus where it is when a window opens', async () => {
  const { terminal, request, started, ttyInFront } = await kittyRig();
  await terminal.focus(await terminal.open(request('first')));
  await terminal.open(request('second'));
  await started('second');
  await expect.poll(ttyInFront).toBe((await started('first')).tty);
});

test('takes a first command that ends at once for a tab that opened and closed', async () => {
  const { terminal, request } = await kittyRig(localHost);
  await terminal.open({ ...request('brief'), command: ['/usr/bin/env', 'true'] });
  await expect.poll(() => terminal.list()).toEqual([]);
});

test('lets no shell read the command, and refuses the words that kitty would replace', async () => {
  const { terminal, request, started } = await kittyRig();
  const args = ['$HOME', `it's "so"; \\n`, '~', '*'];
  await terminal.open(request('second', [await terminal.open(request('first', [], args))], args));
  expect((await started('first')).args).toEqual(args);
  expect((await started('second')).args).toEqual(args);
  await expect(terminal.open(request('third', [], ['@selection']))).rejects.toMatchObject(failure('@selection'));
});

test('names the fix when kitty, a display or room for the socket is missing', async () => {
  const { options, env, stateDir, request } = await kittyRig(localHost);
  const openWith = (change: Partial<typeof options> | { env: Record<string, string> }) =>
    createTerminal('kitty', { ...options, ...change }).open(request('agent'));
  await expect(openWith({ env: { ...options.env, PATH: stateDir } })).rejects.toMatchObject(failure('Install it'));
  await expect(openWith({ env })).rejects.toMatchObject(failure('DISPLAY'));
  const deadDisplay = { ...env, WAYLAND_DISPLAY: join(stateDir, 'no-compositor') };
  await expect(openWith({ env: deadDisplay })).rejects.toMatchObject(failure('no display'));
  await expect(openWith({ stateDir: join(stateDir, 'x'.repeat(100)) })).rejects.toMatchObject(failure('shorter'));
});
