import { existsSync, mkdirSync, readdirSync, readFileSync, realpathSync } from 'node:fs';
import { join } from 'node:path';
import { expect, onTestFinished, test, vi } from 'vitest';
import { realFolder } from '../../src/host/files.ts';
import { identityOf, identityVariable } from '../../src/host/identity.ts';
import { localHost } from '../../src/host/local-host.ts';
import { readLoginEnvironment } from '../../src/host/login-environment.ts';
import { Machine } from '../../src/host/machine.ts';
import { notificationProblem, notify } from '../../src/host/notifications.ts';
import { writeFile } from '../support/files.ts';
import { scratchFolder } from '../tabs/rigs.ts';

/** A home folder, with these shell scripts first on the PATH. */
async function withPrograms(programs) {
  const home = realpathSync(await scratchFolder());
  const install = (name, body) => writeFile(join(home, 'bin', name), `#!/bin/sh\n${body}\n`, 0o755);
  for (const [name, body] of Object.entries(programs)) install(name, body);
  const env = { HOME: home, SHELL: '/bin/sh', PATH: `${home}/bin:/usr/bin:/bin` };
  const useInThisProcess = () => {
    vi.stubEnv('PATH', env.PATH);
    onTestFinished(() => void vi.unstubAllEnvs());
  };
  return { home, env, install, useInThisProcess, read: (name) => readFileSync(join(home, name), 'utf8') };
}

const SOCKET = '/private/tmp/com.apple.launchd.abc/Listeners';

test.each([
  ['its domain', `[ "$1" = getenv ] && echo ${SOCKET}`],
  [
    'only its service',
    `[ "$1" = print ] && printf '\\tinherited environment = {\\n\\t\\tSSH_AUTH_SOCK => ${SOCKET}\\n\\t}\\n'`,
  ],
])(
  "the login environment has launchd's ssh-agent when %s names it, unless the user has another",
  async (_, launchctl) => {
    const { home, env } = await withPrograms({ launchctl });
    const socket = async (more = {}) => (await readLoginEnvironment(localHost, { ...env, ...more })).env.SSH_AUTH_SOCK;
    writeFile(join(home, '.profile'), '[ -n "$SSH_AUTH_SOCK" ] || export SSH_AUTH_SOCK=/an/empty/agent');
    expect([await socket(), await socket({ SSH_AUTH_SOCK: '/given' })]).toEqual([SOCKET, '/given']);
    writeFile(join(home, '.profile'), 'export SSH_AUTH_SOCK=/password/manager');
    expect(await socket()).toBe('/password/manager');
  },
);

test("a folder's real path comes from the pwd program, which knows the letter case on the disk", async () => {
  const { home, useInThisProcess } = await withPrograms({ pwd: 'echo /Users/Me' });
  mkdirSync(join(home, 'Project'));
  const ignoresCase = existsSync(join(home, 'project'));
  expect(await realFolder(localHost, join(home, 'project'))).toBe(ignoresCase ? join(home, 'Project') : null);
  useInThisProcess();
  expect(await realFolder(localHost, home)).toBe('/Users/Me');
});

test('a protected folder is refused with the name of the program that macOS holds responsible', async () => {
  const { home, useInThisProcess } = await withPrograms({ pwd: 'echo "pwd: .: Operation not permitted" >&2; exit 1' });
  useInThisProcess();
  vi.stubEnv('MUSTER_IDENTITY', 'node:/opt/homebrew/Cellar/node/24.1.0/bin/node');
  await expect(realFolder(localHost, home)).rejects.toThrow(/Documents.*allow node \(\/opt\/homebrew\/Cellar/);
});

test('the identity is node under Desktop, the terminal under a terminal, and passes to a later daemon', () => {
  const desktop = identityOf({ HOME: '/Users/me' });
  expect(desktop).toEqual({ kind: 'node', name: process.execPath });
  expect(identityOf({ TERM: 'xterm', TERM_PROGRAM: 'iTerm.app' })).toEqual({ kind: 'terminal', name: 'iTerm.app' });
  expect(identityOf({ TERM: 'screen', TERM_PROGRAM: 'tmux', ...identityVariable(desktop) })).toEqual(desktop);
});

const MAC_PROGRAMS = {
  osacompile: 'echo compiled >> ~/steps; mkdir -p "$2/Contents"; cp "$3" "$2/source"',
  plutil: 'echo "$2" >> ~/steps',
  codesign: 'echo signed >> ~/steps',
  open: '[ "$1 $2 $3" = "-g -n -a" ] && [ -d "$4" ] && mv "$5" ~/posted',
  osascript: 'shift $(($# - 2)); echo "$1|$2" > ~/posted',
};
const NOTICE = { title: 'Agent_1 needs you', body: '" & do shell script "x\nZoë' };

test("a Mac's notifications come from an app of Muster's own, built once, which reads the text from a file", async () => {
  const { home, env, read } = await withPrograms(MAC_PROGRAMS);
  const send = () => notify(new Machine(localHost, home, env), NOTICE, 'darwin');
  expect(await Promise.all([send(), send()])).toEqual([{ sender: 'Muster' }, { sender: 'Muster' }]);
  expect(read('steps')).toBe('compiled\nCFBundleIdentifier\nLSUIElement\nsigned\n');
  expect(read('posted')).toBe('Agent_1 needs you\n" & do shell script "x Zoë');
  expect(read('notifier/Muster.app/source')).not.toContain('Agent_1');
});

test('an app that cannot be built leaves osascript, and a notification that fails is an error', async () => {
  const { home, env, read, install } = await withPrograms({
    ...MAC_PROGRAMS,
    codesign: 'echo no signature >&2; exit 1',
  });
  const machine = new Machine(localHost, home, env);
  const send = (platform) => notify(machine, NOTICE, platform);
  expect(await send('darwin')).toEqual({ sender: 'Script Editor', problem: expect.stringContaining('no signature') });
  expect(read('posted')).toContain('Agent_1 needs you|');
  expect(readdirSync(join(home, 'notifier'))).not.toContain('Muster.app');
  for (const program of ['osascript', 'notify-send']) install(program, 'echo no session >&2; exit 1');
  await expect(send('darwin')).rejects.toThrow('osascript failed: no session');
  await expect(send('linux')).rejects.toThrow('notify-send failed: no session');
  expect(notificationProblem(machine)).toContain('no session');
  install('notify-send', '');
  await send('linux');
  expect(notificationProblem(machine)).toBeUndefined();
});
