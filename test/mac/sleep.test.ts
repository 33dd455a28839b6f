import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { text } from 'node:stream/consumers';
import { setTimeout as sleep } from 'node:timers/promises';
import { expect, onTestFinished, test, vi } from 'vitest';
import { awakeClock } from '../../src/host/awake-clock.ts';
import { localHost } from '../../src/host/local-host.ts';
import { remoteScript, resultOf } from '../../src/host/ssh-script.ts';
import { CHECKOUT, writeFile } from '../support/files.ts';
import { scratchFolder } from '../tabs/rigs.ts';

/** Each wait is allowed 2.5 s, and what it waits for comes only once the process has been woken. */
const SLEEPER = `
import { existsSync, writeFileSync } from 'node:fs';
import { systemClock } from './src/host/system-clock.ts';
import { deadlineIn } from './src/ports/deadline.ts';
import { localHost } from './src/host/local-host.ts';
import { poll } from './src/host/poll.ts';
const flag = process.argv[1];
const woken = new Promise((resolve) => process.once('SIGCONT', () => setTimeout(resolve, 300, 'woken')));
void woken.then(() => writeFileSync(flag, ''));
const waits = Promise.all([
  localHost.run(['sh', '-c', 'until [ -e "$0" ]; do sleep 0.05; done', flag], { timeoutMs: 2500 }).then((ran) => ran.code),
  poll(async () => existsSync(flag), 2500),
  deadlineIn(systemClock, 2500).race(woken),
]);
console.error('waiting');
console.log(JSON.stringify(await waits));`;

test('a process that was suspended past its deadlines times nothing out', async () => {
  const args = ['--import', 'tsx', '--input-type=module', '-e', SLEEPER, join(await scratchFolder(), 'flag')];
  const child = spawn(process.execPath, args, { cwd: CHECKOUT, env: { PATH: process.env.PATH } });
  onTestFinished(() => void child.kill('SIGKILL'));
  await once(child.stderr, 'data');
  child.kill('SIGSTOP');
  await sleep(3000);
  child.kill('SIGCONT');
  expect(JSON.parse(await text(child.stdout))).toEqual([0, true, 'woken']);
});

test('a long deadline comes on time, and the clock then leaves no timer behind', () => {
  vi.useFakeTimers();
  onTestFinished(() => void vi.useRealTimers());
  const expired = vi.fn<() => void>();
  awakeClock.after(60_000, expired);
  awakeClock.after(1000, expired)();
  vi.advanceTimersByTime(59_999);
  expect(expired).not.toHaveBeenCalled();
  vi.advanceTimersByTime(2);
  expect([expired.mock.calls.length, vi.getTimerCount()]).toEqual([1, 0]);
});

const direct = (argv) => localHost.run(argv, { keepAwake: true });
const asOverSsh = async (argv) =>
  resultOf(await localHost.run(['/bin/sh'], { input: remoteScript(argv, { keepAwake: true }, 'mark') }), 'mark');

test.runIf(process.platform === 'linux').each([direct, asOverSsh])(
  'keepAwake has caffeinate watch a process that lasts as long as the command, and needs no caffeinate (%#)',
  async (run) => {
    expect(await run(['sh', '-c', 'echo out; exit 3'])).toMatchObject({ code: 3, stdout: 'out\n', stderr: '' });
    const folder = await scratchFolder();
    const note = join(folder, 'note');
    writeFile(join(folder, 'caffeinate'), `#!/bin/sh\nkill -0 "$3" && echo "$@" > ${note}\n`, 0o755);
    vi.stubEnv('PATH', `${folder}:${process.env.PATH}`);
    onTestFinished(() => void vi.unstubAllEnvs());
    await run(['sh', '-c', 'until [ -s "$0" ]; do sleep 0.02; done', note]);
    const pid = Number(/^-i -w (\d+)$/m.exec(readFileSync(note, 'utf8'))?.[1]);
    expect(() => process.kill(pid, 0)).toThrow('ESRCH');
  },
);

test.runIf(process.platform === 'darwin')('keepAwake takes a power assertion', async () => {
  const held = 'until pmset -g assertions | grep -q "Created for PID: $$"; do sleep 0.1; done';
  expect(await direct(['sh', '-c', held])).toMatchObject({ code: 0 });
});
