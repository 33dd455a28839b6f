import { existsSync, statSync } from 'node:fs';
import { withoutSessionVariables } from '../claude/environment.ts';
import { claudeVersion, isLoggedIn } from '../claude/mods-check.ts';
import { ClaudeRunner } from '../claude/runner.ts';
import { whySandboxFails } from '../claude/sandbox-check.ts';
import { callDaemon } from '../client/client.ts';
import { messageOf, operationError } from '../domain/errors.ts';
import { localHost } from '../host/local-host.ts';
import { Machine } from '../host/machine.ts';
import { findState } from '../settings/paths.ts';
import { SettingsFile } from '../settings/settings.ts';
import { chooseTerminal } from '../tabs/choose-terminal.ts';
import { desktopEntry } from './desktop-config.ts';
import { desktopConfig } from './setup.ts';
import { withSpinner } from './spinner.ts';
import { colour, print, printJson, safe } from './style.ts';

/** A check says what it found, returns a warning, or throws the fix. */
type Finding = string | { warning: string };
type Checks = Record<string, () => Finding | Promise<Finding>>;

const OLDEST = { node: '20.19', tmux: '3.2' };
const MARKS = { ok: colour.green('✓'), warning: colour.yellow('!'), failed: colour.red('✗') };

function requireVersion(name: keyof typeof OLDEST, version: string): string {
  if (version.localeCompare(OLDEST[name], 'en', { numeric: true }) >= 0) return version;
  throw operationError(`${version} is too old. Install ${name} ${OLDEST[name]} or later.`);
}

function machineChecks(runner: ClaudeRunner): Checks {
  const { machine } = runner;
  return {
    async tmux() {
      const [program = ''] = (await machine.tmux()).attachCommand('');
      const { stdout } = await machine.host.run([program, '-V']);
      return `${requireVersion('tmux', /\d\S*/.exec(stdout)?.[0] ?? OLDEST.tmux)}, ${program}`;
    },
    async ps() {
      const program = await machine.findProgram('ps');
      if (!program) throw operationError('It is not installed. Run `sudo apt install procps`.');
      return program;
    },
    async 'Claude Code'() {
      const claude = await runner.installation();
      const version = await claudeVersion(machine.host, claude);
      if (!version)
        throw operationError(`${claude.program} does not run. Install Claude Code again, or correct claude_command.`);
      return claude.warnings.length > 0 ? { warning: claude.warnings.join(' ') } : `${version}, ${claude.program}`;
    },
  };
}

/** These mean nothing without a Claude Code that runs. */
function claudeChecks(runner: ClaudeRunner): Checks {
  return {
    async Mods() {
      const reason = await runner.whyModsAreOff(runner.machine.home);
      if (reason) throw operationError(reason);
      return 'on';
    },
    async Login() {
      if (await isLoggedIn(runner.machine.host, await runner.installation())) return 'logged in';
      throw operationError('Claude Code is not logged in. Run `claude` once in a terminal and log in.');
    },
    async Sandbox() {
      const reason = await whySandboxFails(runner.machine.host, (await runner.installation()).env);
      return reason ? { warning: `Agents cannot start at security level HIGH. ${reason}` } : 'ready for level HIGH';
    },
  };
}

function ownChecks(settings: SettingsFile, machine: Machine): Checks {
  return {
    Node: () => requireVersion('node', process.versions.node),
    Settings() {
      settings.current();
      return existsSync(settings.path) ? settings.path : `the defaults; there is no ${settings.path}`;
    },
    async Daemon() {
      const outcome = await callDaemon('read_audit', { limit: 1 }, { caller: 'cli' });
      // A broken config.json has its own line.
      if (!outcome.success && outcome.error_type !== 'ValidationError') throw operationError(outcome.error);
      return `answers, with its state in ${machine.stateDir}`;
    },
    async Tabs() {
      const { tabs: setting } = settings.lastGood();
      const kind = await chooseTerminal({ setting, env: (await machine.login()).env, platform: process.platform });
      if (kind === 'kitty' && !(await machine.findProgram('kitty')))
        throw operationError('kitty is not installed. Install it, or change tabs in config.json.');
      if (kind === 'iterm2' && process.platform !== 'darwin')
        throw operationError('iTerm2 needs a Mac. Change tabs in config.json.');
      if (kind || setting === 'none') return kind ?? 'off';
      return {
        warning: 'Neither iTerm2 nor kitty is available, so agents get no tabs. Install one, or use `muster attach`.',
      };
    },
    async 'Claude Desktop'() {
      const entry = await desktopEntry(desktopConfig());
      if (!entry)
        return {
          warning: 'It does not have Muster. Run `muster setup`, or `muster setup --print` for another client.',
        };
      const missing = [entry.command, entry.args[0] ?? ''].find((path) => !statSync(path, { throwIfNoEntry: false }));
      if (missing) throw operationError(`Its entry for Muster names ${missing}, which is gone. Run \`muster setup\`.`);
      return desktopConfig();
    },
  };
}

function runChecks(checks: Checks) {
  return Promise.all(
    Object.entries(checks).map(
      async ([name, check]): Promise<{ name: string; result: keyof typeof MARKS; detail: string }> => {
        try {
          const finding = await check();
          return typeof finding === 'string'
            ? { name, result: 'ok', detail: finding }
            : { name, result: 'warning', detail: finding.warning };
        } catch (error) {
          return { name, result: 'failed', detail: messageOf(error) };
        }
      },
    ),
  );
}

export async function doctor({ json }: { json?: boolean }): Promise<void> {
  const paths = findState();
  const settings = new SettingsFile(paths.config);
  const machine = new Machine(localHost, paths.home, withoutSessionVariables(process.env));
  const runner = new ClaudeRunner(machine, () => settings.lastGood());
  const checks = await withSpinner('Checking', async () => {
    const found = await runChecks({ ...ownChecks(settings, machine), ...machineChecks(runner) });
    const hasClaude = found.some(({ name, result }) => name === 'Claude Code' && result !== 'failed');
    return hasClaude ? [...found, ...(await runChecks(claudeChecks(runner)))] : found;
  });
  const success = checks.every(({ result }) => result !== 'failed');
  if (!success) process.exitCode = 1;
  if (json) return printJson({ success, checks });
  const width = Math.max(...checks.map(({ name }) => name.length));
  for (const { name, result, detail } of checks) print(`${MARKS[result]} ${name.padEnd(width)}  ${safe(detail)}`);
}
