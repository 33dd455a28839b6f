import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { desktopConfigPath } from '../../src/cli/desktop-config.ts';
import { shellWord } from '../../src/core/shell-words.ts';
import { checkIdentity } from '../../src/doctor/desktop-checks.ts';
import { nodeProgram } from '../../src/host/node-program.ts';
import { CLAUDE, createRig, writeFile } from '../support/harness.ts';
import { startIterm2StandIn } from '../support/iterm2-stand-in.ts';
import { MUSTER, TMUX } from '../support/rig.ts';
import { scratchFolder } from '../tabs/rigs.ts';
import { complaint, printed } from './terminal.ts';

const desktopConfig = ({ home, env }) => desktopConfigPath({ home, env, platform: process.platform });
const script = (rig, name, body) => writeFile(join(rig.root, name), `#!/bin/sh\n${body}\n`, 0o755);

async function failedChecks(rig, env = {}) {
  const { code, stdout } = await rig.cli(['doctor', '--json'], { env: { ...rig.env, ...env } });
  expect(code).toBe(1);
  const failed = JSON.parse(stdout).checks.filter(({ result }) => result === 'failed');
  return Object.fromEntries(failed.map(({ name, detail }) => [name, detail]));
}

test('setup adds the entry that --print shows, with --brief, and then doctor finds all well', async () => {
  const rig = await createRig();
  const path = desktopConfig(rig);
  const muster = { command: nodeProgram(), args: [MUSTER, 'mcp'], env: { MUSTER_HOME: rig.state } };
  expect(JSON.parse(await printed(rig, 'setup', '--print'))).toEqual({ mcpServers: { muster } });
  expect(existsSync(path)).toBe(false);
  expect(await printed(rig, 'doctor')).toMatch(/^! Claude Desktop .*Run `muster setup`/m);

  writeFile(path, '{\n  "mcpServers": oops\n}');
  expect(await complaint(rig, 'setup')).toMatch(/line 2/);
  writeFile(path, '{ "mcpServers": { "other": { "command": "other" } } }');
  expect(await printed(rig, 'setup')).toContain(`✓ Added Muster to ${path}\n  The file as it was: ${path}.backup`);
  expect(JSON.parse(readFileSync(path, 'utf8'))).toEqual({
    mcpServers: { other: { command: 'other' }, muster: { ...muster, args: [...muster.args, '--brief'] } },
  });
  expect(await printed(rig, 'setup')).toContain('already in');

  expect(await printed(rig, 'doctor')).toMatch(/^(✓ .*\n){18}$/);
});

test('doctor names the fix for each prerequisite that fails', async () => {
  const rig = await createRig();
  const naming = (text) => expect.stringContaining(text);

  rig.configure({ claude_command: script(rig, 'old-claude', 'echo "2.1.332 (Claude Code)"') });
  script(rig, 'old/tmux', `[ "$1" = -V ] && echo "tmux 2.9a" || exec ${shellWord(TMUX)} "$@"`);
  expect(await failedChecks(rig, { PATH: `${join(rig.root, 'old')}:${rig.env.PATH}` })).toEqual({
    tmux: naming('Install tmux 3.2 or later'),
    Mods: naming('claude update'),
  });
  await printed(rig, 'daemon', 'stop');

  const loggedOut = `[ "$1" = auth ] && unset ANTHROPIC_AUTH_TOKEN\nexec ${shellWord(CLAUDE)} "$@"`;
  rig.configure({ claude_command: script(rig, 'logged-out-claude', loggedOut) });
  writeFile(join(rig.home, '.claude/settings.json'), '{ "disableAllHooks": true }');
  expect(await failedChecks(rig)).toEqual({
    Mods: naming('Remove disableAllHooks'),
    Login: naming('Run `claude` once'),
  });

  rig.configure({ claude_command: script(rig, 'broken-claude', 'exit 1') });
  expect(await failedChecks(rig)).toEqual({ 'Claude Code': naming('Install Claude Code again') });

  rig.configure({
    claude_command: join(rig.root, 'no-claude'),
    tabs: process.platform === 'darwin' ? 'none' : 'iterm2',
  });
  writeFile(desktopConfig(rig), JSON.stringify({ mcpServers: { muster: { command: join(rig.root, 'no-node') } } }));
  expect(await failedChecks(rig)).toEqual({
    'Claude Code': naming('Correct or remove it'),
    'Claude Desktop': naming('which is gone. Run `muster setup`'),
    ...(process.platform !== 'darwin' && { Tabs: naming('set tabs in config.json') }),
  });

  // With no settings to go by, doctor runs whichever claude is first on PATH.
  await printed(rig, 'daemon', 'stop');
  script(rig, 'stand-in/claude', 'echo "9.0.0 (Claude Code)"');
  rig.env.PATH = `${join(rig.root, 'stand-in')}:${rig.env.PATH}`;
  writeFile(join(rig.home, '.profile'), `PATH=${shellWord(rig.env.PATH)}`);
  writeFile(join(rig.state, 'config.json'), '{\n  "tabs": none\n}');
  expect(await failedChecks(rig)).toMatchObject({ Settings: naming('line 2') });
  const notAFolder = writeFile(join(rig.root, 'a-file'), '');
  expect(await failedChecks(rig, { MUSTER_HOME: notAFolder })).toMatchObject({ Daemon: naming('set MUSTER_HOME') });
});

/** A rig whose daemon an MCP client has started, with a Claude Code that only gives its version. */
async function rigForDaemonChecks(programs, settings, path = []) {
  const bin = await scratchFolder();
  const install = (name, body) => writeFile(join(bin, name), `#!/bin/sh\n${body}\n`, 0o755);
  for (const [name, body] of Object.entries(programs)) install(name, body);
  const claude_command = install('claude', 'echo "9.0.0 (Claude Code)"');
  const rig = await createRig({ path: [bin, ...path], settings: { claude_command, ...settings } });
  delete rig.env.SSH_AUTH_SOCK;
  await (await rig.connect()).ok('create_session', { root_path: rig.project, session_name: 'main' });
  const checks = async () => {
    // A terminal, which has none of the daemon's programs.
    const env = { ...rig.env, PATH: '/usr/bin:/bin', TERM: 'xterm', TERM_PROGRAM: 'Apple_Terminal' };
    const { stdout } = await rig.cli(['doctor', '--json'], { env });
    expect(stdout).not.toMatch(/scripted|ada@laptop/);
    return Object.fromEntries(
      JSON.parse(stdout).checks.map(({ name, result, detail }) => [name, `${result}: ${detail}`]),
    );
  };
  return { rig, bin, checks };
}

test('doctor has the daemon, and not the terminal, open and close a tab and send a notification', async () => {
  const iterm = await startIterm2StandIn();
  onTestFinished(() => iterm.stop());
  iterm.setFault({ kind: 'automation-refused' });
  const programs = {
    launchctl: 'echo /launchd/Listeners',
    'ssh-add': '[ "$SSH_AUTH_SOCK" = /launchd/Listeners ] && echo "256 SHA256:abc ada@laptop (ED25519)"',
    'notify-send': 'echo "$3" > "$0.sent"',
  };
  const isLinux = process.platform === 'linux';
  const { rig, bin, checks } = await rigForDaemonChecks(programs, { tabs: 'iterm2', notifications: isLinux }, [
    iterm.binDir,
  ]);
  const checking = checks();
  await expect.poll(() => iterm.windows()[0]?.tabs[0]?.title).toBe('muster doctor');
  expect(await checking).toMatchObject({
    Identity: expect.stringContaining(`ok: started outside a terminal, by ${process.execPath}`),
    'tmux attach': expect.stringMatching(/^ok/),
    Tabs: expect.stringMatching(
      /^warning: iterm2 opened a tab and closed it, but from a file.*allow iTerm under node \(/,
    ),
    Notifications: expect.stringMatching(isLinux ? /^ok: sent one/ : /^ok: off/),
    'ssh-agent': 'ok: /launchd/Listeners, with 1 key',
    'session main': `ok: ${rig.project}`,
  });
  if (isLinux) expect(readFileSync(join(bin, 'notify-send.sent'), 'utf8')).toBe('muster doctor\n');
  await expect.poll(() => iterm.windows()).toEqual([]);
  await expect.poll(rig.hasTmuxServer).toBe(false);
  expect((await rig.client.listTools()).tools.map(({ name }) => name)).not.toContain('check_daemon');
});

test('doctor notices a tmux that gives commands but cannot attach, and a notification that fails', async () => {
  const refusing = 'echo no session bus >&2; exit 1';
  const programs = {
    tmux: `case "$*" in *new-session*) ;; *attach-session*) echo "open terminal failed: not a terminal" >&2; exit 1 ;; esac\nexec ${shellWord(TMUX)} "$@"`,
    'notify-send': refusing,
    osacompile: refusing,
    osascript: refusing,
  };
  const { checks } = await rigForDaemonChecks(programs, { notifications: true });
  expect(await checks()).toMatchObject({
    tmux: expect.stringMatching(/^ok/),
    'tmux attach': expect.stringMatching(/^failed: .*cannot attach.*not a terminal.*upgraded/),
    Notifications: expect.stringMatching(/^warning: None could be sent: .*no session bus/),
  });
});

test("on a Mac, doctor says when its results hold only for a terminal's permissions", () => {
  expect(checkIdentity({ kind: 'terminal', name: 'iTerm.app' }, 'darwin')).toEqual({
    warning: expect.stringMatching(/iTerm\.app.*muster daemon stop/),
  });
});
