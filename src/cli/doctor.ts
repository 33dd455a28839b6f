import { existsSync, statSync } from 'node:fs';
import { withoutSessionVariables } from '../claude/environment.ts';
import { ClaudeRunner } from '../claude/runner.ts';
import { callDaemon } from '../client/client.ts';
import { operationError } from '../domain/errors.ts';
import { localHost } from '../host/local-host.ts';
import { Machine } from '../host/machine.ts';
import { findState } from '../settings/paths.ts';
import { SettingsFile } from '../settings/settings.ts';
import { chooseTerminal } from '../tabs/choose-terminal.ts';
import { desktopEntry } from './desktop-config.ts';
import { checkMachine, requireVersion, runChecks, type Checks } from './doctor-checks.ts';
import { checkHost } from './doctor-hosts.ts';
import { desktopConfig } from './setup.ts';
import { withSpinner } from './spinner.ts';
import { colour, print, printJson, safe } from './style.ts';

const MARKS = { ok: colour.green('✓'), warning: colour.yellow('!'), failed: colour.red('✗') };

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

export async function doctor({ json }: { json?: boolean }): Promise<void> {
  const paths = findState();
  const settings = new SettingsFile(paths.config);
  const machine = new Machine(localHost, paths.home, withoutSessionVariables(process.env));
  const runner = new ClaudeRunner(machine, () => settings.lastGood());
  const checks = await withSpinner('Checking', async () => {
    const hosts = Object.keys(settings.lastGood().hosts).map((name) => checkHost(name, settings.lastGood(), machine));
    return (await Promise.all([runChecks(ownChecks(settings, machine)), checkMachine(runner), ...hosts])).flat();
  });
  const success = checks.every(({ result }) => result !== 'failed');
  if (!success) process.exitCode = 1;
  if (json) return printJson({ success, checks });
  const width = Math.max(...checks.map(({ name }) => name.length));
  for (const { name, result, detail } of checks) print(`${MARKS[result]} ${name.padEnd(width)}  ${safe(detail)}`);
}
