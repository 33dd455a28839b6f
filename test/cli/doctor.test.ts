import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { desktopConfigPath } from '../../src/cli/desktop-config.ts';
import { nodeProgram } from '../../src/host/node-program.ts';
import { shellWord } from '../../src/host/shell-words.ts';
import { CLAUDE, createRig, writeFile } from '../support/harness.ts';
import { MUSTER } from '../support/rig.ts';
import { complaint, printed } from './terminal.ts';

const desktopConfig = ({ home, env }) => desktopConfigPath({ home, env, platform: process.platform });
const script = (rig, name, body) => writeFile(join(rig.root, name), `#!/bin/sh\n${body}\n`, 0o755);

async function failedChecks(rig, env = {}) {
  const { code, stdout } = await rig.cli(['doctor', '--json'], { env: { ...rig.env, ...env } });
  expect(code).toBe(1);
  const failed = JSON.parse(stdout).checks.filter(({ result }) => result === 'failed');
  return Object.fromEntries(failed.map(({ name, detail }) => [name, detail]));
}

test('setup adds the entry that --print shows, and then doctor finds all well', async () => {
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
  expect(JSON.parse(readFileSync(path, 'utf8'))).toEqual({ mcpServers: { other: { command: 'other' }, muster } });
  expect(await printed(rig, 'setup')).toContain('already in');

  expect(await printed(rig, 'doctor')).toMatch(/^(✓ .*\n){12}$/);
});

test('doctor names the fix for each prerequisite that fails', async () => {
  const rig = await createRig();
  const naming = (text) => expect.stringContaining(text);

  rig.configure({ claude_command: script(rig, 'old-claude', 'echo "2.1.332 (Claude Code)"') });
  script(rig, 'old/tmux', 'echo "tmux 2.9a"');
  await printed(rig, 'status');
  expect(await failedChecks(rig, { PATH: `${join(rig.root, 'old')}:${rig.env.PATH}` })).toEqual({
    tmux: naming('Install tmux 3.2 or later'),
    Mods: naming('claude update'),
  });

  const loggedOut = `[ "$1" = auth ] && unset ANTHROPIC_AUTH_TOKEN\nexec ${shellWord(CLAUDE)} "$@"`;
  rig.configure({ claude_command: script(rig, 'logged-out-claude', loggedOut) });
  writeFile(join(rig.home, '.claude/settings.json'), '{ "disableAllHooks": true }');
  expect(await failedChecks(rig)).toEqual({
    Mods: naming('Remove disableAllHooks'),
    Login: naming('Run `claude` once'),
  });

  rig.configure({ claude_command: script(rig, 'broken-claude', 'exit 1') });
  expect(await failedChecks(rig)).toEqual({ 'Claude Code': naming('Install Claude Code again') });

  rig.configure({ claude_command: join(rig.root, 'no-claude'), tabs: 'iterm2' });
  writeFile(desktopConfig(rig), JSON.stringify({ mcpServers: { muster: { command: join(rig.root, 'no-node') } } }));
  expect(await failedChecks(rig)).toEqual({
    'Claude Code': naming('Correct or remove it'),
    'Claude Desktop': naming('which is gone. Run `muster setup`'),
    ...(process.platform !== 'darwin' && { Tabs: naming('Change tabs in config.json') }),
  });

  // With no settings to go by, doctor runs whichever claude is first on PATH.
  script(rig, 'stand-in/claude', 'echo "9.0.0 (Claude Code)"');
  rig.env.PATH = `${join(rig.root, 'stand-in')}:${rig.env.PATH}`;
  writeFile(join(rig.home, '.profile'), `PATH=${shellWord(rig.env.PATH)}`);
  writeFile(join(rig.state, 'config.json'), '{\n  "tabs": none\n}');
  expect(await failedChecks(rig)).toMatchObject({ Settings: naming('line 2') });
  const notAFolder = writeFile(join(rig.root, 'a-file'), '');
  expect(await failedChecks(rig, { MUSTER_HOME: notAFolder })).toMatchObject({ Daemon: naming('set MUSTER_HOME') });
});
