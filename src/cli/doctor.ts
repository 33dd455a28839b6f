import { existsSync } from 'node:fs';
import { arch, release, type } from 'node:os';
import { BUILD, builtFile } from '../client/build.ts';
import { callDaemon, reachDaemon } from '../client/client.ts';
import { operationError } from '../core/errors.ts';
import type { Outcome } from '../core/outcome.ts';
import { checkMachine, requireVersion, runChecks, type Checks } from '../doctor/machine-checks.ts';
import { localHost } from '../host/local-host.ts';
import { Machine } from '../host/machine.ts';
import { lastingPathOf } from '../host/node-program.ts';
import type { Diagnosis } from '../operations/team.ts';
import { withoutSessionVariables } from '../programs/claude/environment.ts';
import { ClaudeInstallation } from '../programs/claude/installation.ts';
import { findState, type StatePaths } from '../settings/paths.ts';
import { SettingsFile } from '../settings/settings-file.ts';
import { desktopEntry } from './desktop-config.ts';
import { desktopExtension } from './desktop-extension.ts';
import { desktopConfig } from './setup.ts';
import { withSpinner } from './spinner.ts';
import { colour, print, printJson, safe } from './style.ts';

const MARKS = { ok: colour.green('✓'), warning: colour.yellow('!'), failed: colour.red('✗') };

function ownChecks(settings: SettingsFile): Checks {
  return {
    Muster: () => `${BUILD.version}, built ${new Date(BUILD.builtAt).toISOString()}, ${builtFile('muster.js')}`,
    System: () => `${type()} ${release()} ${arch()}, shell ${process.env.SHELL ?? 'unknown'}`,
    Node: () => `${requireVersion('node', process.versions.node)}, ${process.execPath}`,
    Settings() {
      settings.current();
      const warning = settings.warning();
      if (warning) return { warning };
      return existsSync(settings.path) ? settings.path : `the defaults; there is no ${settings.path}`;
    },
    async 'Claude Desktop'() {
      const entry = await desktopEntry(desktopConfig());
      const extension = await desktopExtension(desktopConfig());
      if (extension?.isEnabled && entry)
        return {
          warning: `It has Muster twice, as an extension and in ${desktopConfig()}, so it lists every tool twice. Remove the extension, or "muster" from that file's mcpServers.`,
        };
      if (extension?.isEnabled) return `the extension, in ${extension.folder}`;
      if (extension && !entry)
        return { warning: "Muster's extension is turned off. Turn it on in Desktop's Settings > Extensions." };
      if (!entry)
        return {
          warning: 'It does not have Muster. Run `muster setup`, or `muster setup --print` for another client.',
        };
      const missing = [entry.command, entry.args[0] ?? ''].find((path) => !existsSync(path));
      if (missing) throw operationError(`Its entry for Muster names ${missing}, which is gone. Run \`muster setup\`.`);
      if (lastingPathOf(entry.command) === entry.command) return desktopConfig();
      return {
        warning: `Its entry for Muster names ${entry.command}, which the next upgrade of Node removes. Run \`muster setup\`.`,
      };
    },
  };
}

/** This terminal has variables and permissions that the daemon may lack, so it checks only if the daemon cannot. */
async function daemonChecks(
  paths: StatePaths,
  settings: SettingsFile,
  say: (label: string) => void,
): Promise<Diagnosis[]> {
  let found: Diagnosis[] | undefined;
  let troubles: string[] = [];
  const own = await runChecks({
    async Daemon() {
      // Unlike a call, this gives up on a daemon that is frozen.
      await reachDaemon();
      const onProgress = (_percent: number, message: string) => say(message);
      const outcome = (await callDaemon('check_daemon', {}, { caller: 'cli', onProgress })) as Outcome<{
        checks: Diagnosis[];
      }>;
      troubles = (outcome.system_warnings ?? []).filter((text) => text !== settings.warning());
      // A broken config.json has its own line.
      if (!outcome.success && outcome.error_type === 'ValidationError')
        return {
          warning: 'It tests nothing until the settings are mended, so the lines below hold only for this terminal.',
        };
      if (!outcome.success) throw operationError(outcome.error);
      found = outcome.checks;
      const status = await reachDaemon();
      const which = status.type === 'status' ? `${status.build.version}, process ${status.pid}, ` : '';
      return `${which}with its state in ${paths.home} and its log in ${paths.log}`;
    },
  });
  const machine = new Machine(localHost, paths.home, withoutSessionVariables(process.env));
  const state = troubles.map((detail): Diagnosis => ({
    name: 'State',
    result: / is full\b/.test(detail) ? 'failed' : 'warning',
    detail,
  }));
  return [
    ...own,
    ...state,
    ...(found ?? (await checkMachine(new ClaudeInstallation(machine, () => settings.lastGood())))),
  ];
}

export async function doctor({ json }: { json?: boolean }): Promise<void> {
  const paths = findState();
  const settings = new SettingsFile(paths.config);
  const checks = await withSpinner('Checking', async (say) =>
    (await Promise.all([runChecks(ownChecks(settings)), daemonChecks(paths, settings, say)])).flat(),
  );
  const success = checks.every(({ result }) => result !== 'failed');
  if (!success) process.exitCode = 1;
  if (json) return printJson({ success, checks });
  const width = Math.max(...checks.map(({ name }) => name.length));
  for (const { name, result, detail } of checks) print(`${MARKS[result]} ${name.padEnd(width)}  ${safe(detail)}`);
}
