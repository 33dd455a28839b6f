import { rmSync, symlinkSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { localHost } from '../../src/host/local-host.ts';
import { endProcesses } from '../../src/host/processes.ts';
import { findServers } from '../../src/host/tmux-server.ts';
import { Tmux } from '../../src/host/tmux.ts';
import { TMUX, writeFile } from '../support/files.ts';
import { scratchPath } from '../support/records.ts';

const ENV = { PATH: '/usr/bin:/bin' };
const SLEEP = ['/bin/sleep', '600'];

/** A server with one session, started by a link to tmux that the test can replace as a package manager does. */
async function server() {
  const state = scratchPath('é (s)');
  const program = join(dirname(state), 'tmux');
  symlinkSync(TMUX, program);
  const servers = () => findServers(localHost, join(state, 'tmux.sock'));
  onTestFinished(async () => endProcesses(localHost, await servers(), 1000));
  const tmux = new Tmux(localHost, program, state, ENV);
  const pid = await tmux.start('first', SLEEP, { reuse: false });
  const replaceWith = (script) => {
    rmSync(program);
    writeFile(program, `#!/bin/sh\n${script}\n`, 0o755);
  };
  return { state, program, tmux, pid, servers, replaceWith };
}

test.each([
  ['its socket', (state) => rmSync(join(state, 'tmux.sock'))],
  ['its whole folder', (state) => rmSync(state, { recursive: true })],
])('a server that has lost %s is found again, and no second one starts', async (_, spoil) => {
  const { state, tmux, pid, servers } = await server();
  const before = await servers();
  spoil(state);
  await tmux.start('second', SLEEP, { reuse: false });
  spoil(state);
  const [panes] = await Promise.all([tmux.panes(), tmux.panes(), tmux.screen('first')]);
  expect(Object.fromEntries(panes)).toMatchObject({ first: { pid, exit: null }, second: { exit: null } });
  expect([before.length, await servers()]).toEqual([1, before]);
});

test('a new server has its settings, though their file was deleted', async () => {
  const { state, tmux, servers } = await server();
  await tmux.kill('first');
  await expect.poll(servers).toEqual([]);
  rmSync(state, { recursive: true });
  await tmux.start('second', ['/bin/sh', '-c', 'exit 7'], { reuse: false });
  await expect.poll(async () => (await tmux.panes()).get('second')?.exit).toEqual({ code: 7, signal: null });
});

test("after tmux is replaced by one that the server hangs up on, the server's own version is used", async () => {
  const { tmux, pid, replaceWith } = await server();
  const [client] = tmux.attachCommand('first');
  const version = async (program) => (await localHost.run([program, '-V'], { env: ENV })).stdout;
  replaceWith('[ "$1" = -V ] && exec echo tmux 99; echo server exited unexpectedly >&2; exit 1');
  expect((await tmux.panes()).get('first')).toMatchObject({ pid, exit: null });
  expect([await tmux.keepClient(), await version(client)]).toEqual([null, await version(TMUX)]);
});

test("where no program of the server's version is left, attaching says why and what to do", async () => {
  const { tmux, replaceWith } = await server();
  replaceWith(
    `case $* in -V) echo tmux 99;; *display-message*) echo 0 1.0;; *) echo open terminal failed >&2; exit 1;; esac`,
  );
  const advice = /server is version 1\.0.*stop every agent and then resume them/;
  expect(await tmux.keepClient()).toMatch(advice);
  expect(await localHost.run(tmux.attachCommand('first'), { env: ENV })).toMatchObject({
    code: 1,
    stderr: expect.stringMatching(advice),
  });
});

test('attaching to a program that was killed while it wanted focus events ends no other session', async () => {
  const { tmux, pid } = await server();
  const wantsFocus = ['/bin/sh', '-c', String.raw`printf 'its last words\n\033[?1004h'; exec sleep 600`];
  const doomed = await tmux.start('killed', wantsFocus, { reuse: false });
  await expect.poll(() => tmux.screen('killed')).toContain('its last words');
  process.kill(doomed, 'SIGKILL');
  await expect.poll(async () => (await tmux.panes()).get('killed').exit?.signal).toBeTruthy();
  await tmux.start('viewer', ['/usr/bin/env', '-u', 'TMUX', ...tmux.attachCommand('killed')], { reuse: false });
  await expect.poll(() => tmux.attachedTtys('killed'), { timeout: 10_000 }).toHaveLength(1);
  expect((await tmux.panes()).get('first')).toMatchObject({ pid, exit: null });
  expect(await tmux.screen('killed', { history: 200 })).toContain('its last words');
});
