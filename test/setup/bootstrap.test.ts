import { spawnSync } from 'node:child_process';
import * as fs from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { afterEach, beforeEach, describe, expect, test } from 'vitest';

const CI = 'npm ci --include=dev --include=optional --ignore-scripts --no-audit --no-fund';
const REBUILD = 'npm rebuild --ignore-scripts=false @anthropic-ai/claude-code';
const BUILD = 'npm run build';
const INSTALL = 'apt-get install -y --no-install-recommends';
const LOCKED = { 'node_modules/a': { version: '1.0.0', integrity: 'one' } };
const STAND_INS = {
  npm: `case $1 in
    ci) /bin/rm -rf node_modules; /bin/cp -R "$HOME/registry" node_modules ;;
    rebuild) /bin/cp "$HOME/works" node_modules/.bin/claude ;; esac`,
  'apt-get': `[ "$1" != install ] || for name in tmux ps git kitty Xvfb bwrap direnv socat chromium sshd ip lsof; do /bin/cp "$HOME/works" "$PATH/$name"; done`,
  brew: `for name; do /bin/cp "$HOME/works" "$PATH/$name"; done`,
  micromamba: `/bin/mkdir -p "$5/bin"; for name in gitea etcd kube-apiserver kube-controller-manager kube-scheduler kubectl; do /bin/cp "$HOME/works" "$5/bin/$name"; done`,
  sudo: `[ "$1" != -n ] || shift; "$@"`,
};
let home;

function write(path, content) {
  fs.mkdirSync(dirname(join(home, path)), { recursive: true });
  fs.writeFileSync(join(home, path), typeof content === 'string' ? content : JSON.stringify(content), { mode: 0o755 });
}
const remove = (path) => fs.rmSync(join(home, path), { recursive: true });
const standIn = (name, body = STAND_INS[name] ?? '') =>
  write(`bin/${name}`, `#!/bin/sh\necho "${name} $*" >> "$HOME/calls"\n${body}\n`);
const provide = (...names) => names.forEach((name) => standIn(name));
const calls = () => fs.readFileSync(join(home, 'calls'), 'utf8').split('\n').filter(Boolean);

function commandFor({ goal = 'demo', uid = 0, platform = 'linux', node = '20.19.0' } = {}) {
  write('calls', '');
  write(
    'machine.cjs',
    `process.getuid = () => ${uid};
    Object.defineProperty(process, 'platform', { value: '${platform}' });
    Object.defineProperty(process.versions, 'node', { value: '${node}' });`,
  );
  const env = ['/usr/bin/env', '-i', `HOME=${home}`, `TMPDIR=${home}`, `PATH=${home}/bin`, 'NODE_ENV=production'];
  return [...env, process.execPath, '-r', `${home}/machine.cjs`, `${home}/clone/scripts/bootstrap.mjs`, goal];
}

function bootstrap(machine = {}) {
  const [program, ...args] = commandFor(machine);
  const { status, stderr } = spawnSync(program, args, { cwd: home, encoding: 'utf8' });
  return { status, stderr, calls: calls() };
}

beforeEach(() => {
  home = fs.mkdtempSync(join(tmpdir(), 'muster-boot-'));
  fs.cpSync(join(import.meta.dirname, '../../scripts'), join(home, 'clone/scripts'), { recursive: true });
  const otherPlatform = { 'node_modules/b': { version: '1.0.0', optional: true } };
  write('clone/package-lock.json', { packages: { '': {}, ...LOCKED, ...otherPlatform } });
  write('works', '#!/bin/sh\n');
  for (const tree of ['registry', 'clone/node_modules']) {
    write(`${tree}/.package-lock.json`, { packages: LOCKED });
    write(`${tree}/a/package.json`, { version: '1.0.0' });
    write(`${tree}/.bin/esbuild`, '#!/bin/sh\n');
    write(`${tree}/.bin/claude`, `#!/bin/sh\nexit ${tree === 'registry' ? 1 : 0}\n`);
  }
  provide('npm');
});
afterEach(() => remove('.'));

test.each(['18.20.8', '20.18.3'])('Node %s is refused before anything runs', (node) => {
  const stderr = expect.stringContaining(`needs Node 20.19 or later, and this is Node ${node}`);
  expect(bootstrap({ node })).toEqual({ status: 1, stderr, calls: [] });
});

test('an unknown goal gets the usage', () => {
  expect(bootstrap({ goal: 'all' })).toEqual({ status: 1, stderr: expect.stringContaining('<demo|test>'), calls: [] });
});

describe('npm packages', () => {
  const lock = (packages) => write('clone/package-lock.json', { packages });
  beforeEach(() => provide('tmux', 'ps', 'apt-get'));

  test('when nothing is lacking, it only builds', () => {
    expect(bootstrap({ node: '22.0.0' })).toMatchObject({ status: 0, calls: [BUILD] });
  });

  test.each([
    ['a fresh clone', () => remove('clone/node_modules')],
    ['an interrupted install', () => remove('clone/node_modules/.package-lock.json')],
    ['a deleted package', () => remove('clone/node_modules/a')],
    ['a new version', () => lock({ 'node_modules/a': { version: '2.0.0', integrity: 'two' } })],
    ['a missing dev dependency', () => lock({ ...LOCKED, 'node_modules/c': { version: '1.0.0', dev: true } })],
    ['a dropped dependency', () => lock({})],
  ])('%s is installed, then built once', (_name, arrange) => {
    arrange();
    expect(bootstrap()).toMatchObject({ status: 0, calls: [CI, REBUILD, BUILD] });
  });

  test('a skipped install script is run without installing again', () => {
    write('clone/node_modules/.bin/claude', '#!/bin/sh\nexit 1\n');
    expect(bootstrap()).toMatchObject({ status: 0, calls: [REBUILD, BUILD] });
  });

  test('a tool that its script cannot mend is installed again, and named if that fails too', () => {
    remove('clone/node_modules/.bin/esbuild');
    expect(bootstrap().calls).toEqual(['npm rebuild --ignore-scripts=false esbuild', CI, REBUILD, BUILD]);
    remove('clone/node_modules/.bin/esbuild');
    remove('registry/.bin/esbuild');
    expect(bootstrap()).toMatchObject({ status: 1, stderr: expect.stringContaining('.bin/esbuild --version') });
  });

  test('a failed build or install fails the set-up', () => {
    standIn('npm', 'exit 1');
    expect(bootstrap()).toMatchObject({ status: 1, stderr: expect.stringContaining('`npm run build` failed') });
    remove('clone/node_modules');
    expect(bootstrap()).toMatchObject({ status: 1, calls: [CI] });
  });
});

describe('system programs, without a terminal', () => {
  test('root installs only what is lacking, even when the update fails', () => {
    provide('ps', 'sudo', 'brew');
    standIn('apt-get', `[ "$1" != update ] || exit 100\n${STAND_INS['apt-get']}`);
    expect(bootstrap()).toMatchObject({ status: 0, calls: ['apt-get update', `${INSTALL} tmux`, BUILD] });
  });

  test('the tests need more than the demo', () => {
    provide('apt-get');
    expect(bootstrap({ goal: 'test' }).calls[1]).toMatch(
      / tmux procps git kitty .*libgl1-mesa-dri.* xvfb xauth bubblewrap direnv socat chromium/,
    );
  });

  test('a user goes through sudo, which may not ask for a password', () => {
    provide('apt-get', 'sudo');
    const result = bootstrap({ uid: 1000 });
    expect(result.status).toBe(0);
    expect(result.calls).toEqual(expect.arrayContaining(['sudo -n apt-get update', `sudo -n ${INSTALL} tmux procps`]));
  });

  test('a Mac gets formulae, with no sudo and nothing that only Linux can test', () => {
    provide('brew', 'sudo');
    expect(bootstrap({ goal: 'test', platform: 'darwin', uid: 501 })).toMatchObject({
      status: 0,
      calls: ['brew install tmux git direnv', 'brew install gitea', BUILD],
    });
  });

  test('Linux without apt uses Homebrew', () => {
    provide('brew', 'ps');
    expect(bootstrap({ uid: 1000 })).toMatchObject({ status: 0, calls: ['brew install tmux', BUILD] });
  });

  test.each([
    ['sudo did not allow it', { 'apt-get': '', sudo: 'exit 1' }, { uid: 1000 }, `sudo ${INSTALL} tmux procps`],
    ['there is no sudo', { 'apt-get': '' }, { uid: 1000 }, `${INSTALL} tmux procps`],
    ['The installation failed', { 'apt-get': 'exit 100' }, {}, `${INSTALL} tmux procps`],
    ['no apt or Homebrew', {}, {}, `${INSTALL} tmux procps`],
    ['Install Homebrew first', {}, { platform: 'darwin' }, 'brew install tmux'],
  ])('"%s" comes with the command to run', (reason, standIns, machine, command) => {
    for (const [name, body] of Object.entries(standIns)) standIn(name, body);
    const result = bootstrap(machine);
    expect(result).toMatchObject({ status: 1, stderr: expect.stringContaining(reason) });
    expect(result.stderr.split('\n').at(-2)).toBe(`  ${command}`);
    expect(result.calls).not.toContain(BUILD);
  });

  test('a program that is still missing afterwards is named', () => {
    provide('ps');
    standIn('apt-get', '');
    expect(bootstrap()).toMatchObject({ status: 1, stderr: expect.stringContaining('Still not on PATH: tmux.') });
  });
});

describe('Gitea', () => {
  const forTests = () => bootstrap({ goal: 'test' });
  const installs = (result) => result.calls.filter((call) => call.includes('gitea'));
  beforeEach(() => provide('apt-get'));

  test('Linux gets it from conda-forge alone, once, and only for the tests', () => {
    provide('micromamba', 'brew');
    expect(installs(bootstrap())).toEqual([]);
    const first = forTests();
    expect(installs(first)).toEqual([
      expect.stringMatching(/^micromamba create .*clone\/\.tools\/gitea --override-channels --channel conda-forge /),
    ]);
    expect(first.calls).toContainEqual(
      expect.stringMatching(/tools\/kubernetes --override-channels --channel conda-forge /),
    );
    expect(first.stderr).not.toContain('skipped');
    expect(forTests()).toMatchObject({ status: 0, calls: [BUILD] });
  });

  test('one on PATH is used', () => {
    provide('micromamba', 'gitea');
    expect(installs(forTests())).toEqual([]);
  });

  test.each([
    ['nothing to install it with', () => {}],
    ['an install that fails halfway', () => standIn('micromamba', `${STAND_INS.micromamba}; exit 1`)],
  ])('with %s, the set-up goes on and says what will be skipped', (_name, arrange) => {
    arrange();
    const result = forTests();
    expect(result).toMatchObject({
      status: 0,
      stderr: expect.stringMatching(/need it will be skipped\. .*micromamba.*\n[^]*pods will be skipped/),
    });
    expect(result.calls.at(-1)).toBe(BUILD);
  });
});

describe('system programs, at a terminal', () => {
  const tmux = (...args) =>
    spawnSync('tmux', ['-S', join(home, 'socket'), '-f', '/dev/null', ...args], {
      encoding: 'utf8',
      env: { PATH: process.env.PATH, HOME: home },
    }).stdout;
  const screen = () => tmux('capture-pane', '-p', '-J', '-S', '-');

  async function answer(...keys) {
    provide('apt-get', 'sudo');
    const thenStay = '"$@"; echo "ended with $?"; exec cat';
    tmux('new-session', '-d', '/bin/sh', '-c', thenStay, 'sh', ...commandFor({ uid: 1000 }));
    await expect.poll(screen).toContain(`sudo ${INSTALL} tmux procps\nRun this now? [Y/n]`);
    expect(calls()).toEqual([]);
    tmux('send-keys', ...keys);
    await expect.poll(screen).toMatch(/ended with \d/);
  }
  afterEach(() => tmux('kill-server'));

  test.each(['y Enter', 'Enter'])('%s installs, and sudo may ask for a password', async (keys) => {
    await answer(...keys.split(' '));
    expect(screen()).toContain('ended with 0');
    expect(calls()).toEqual(expect.arrayContaining([`sudo ${INSTALL} tmux procps`, BUILD]));
  });

  test.each(['n Enter', 'C-d'])('%s installs nothing', async (keys) => {
    await answer(...keys.split(' '));
    expect(screen()).toContain(`try again:\n  sudo apt-get update\n  sudo ${INSTALL} tmux procps\nended with 1`);
    expect(calls()).toEqual([]);
  });
});
