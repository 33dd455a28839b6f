import type { Command } from 'commander';
import { askDaemon, reachDaemon } from '../client/client.ts';
import { WATCHDOG_SESSION, type DaemonLine } from '../client/protocol.ts';
import { timeoutError } from '../core/errors.ts';
import { briefDuration } from '../core/text.ts';
import { localHost } from '../host/local-host.ts';
import { Machine } from '../host/machine.ts';
import { poll } from '../host/poll.ts';
import { listProcesses } from '../host/processes.ts';
import { withoutSessionVariables } from '../programs/claude/environment.ts';
import { findState } from '../settings/paths.ts';
import { examplesText } from './help.ts';
import { print, printJson, tick } from './style.ts';

const EXIT_MS = 10_000;
const REVIVAL_MS = 10_000;

export function addDaemonCommands(program: Command): void {
  const daemon = program
    .command('daemon')
    .summary('See, start or stop the background process')
    .description('One daemon holds all state. Any command that needs it starts it; status and stop never do.')
    .addHelpText('after', examplesText(['muster daemon status --json', 'muster daemon stop']));

  daemon
    .command('status')
    .description('Say whether the daemon runs')
    .addHelpText('after', examplesText(['muster daemon status']))
    .option('--json', 'Print {running, pid}')
    .action(async (options: { json?: boolean }) => printStatus(await askDaemon('status'), options));

  daemon
    .command('start')
    .description('Start the daemon, unless it runs')
    .addHelpText('after', examplesText(['muster daemon start']))
    .option('--json', 'Print {running, pid}')
    .action(async (options: { json?: boolean }) => printStatus(await reachDaemon(), options));

  daemon
    .command('stop')
    .description('Stop the daemon until the next call. No agent ends')
    .addHelpText('after', examplesText(['muster daemon stop']))
    .option('--json', 'Print {running, pid}')
    .action(async ({ json }: { json?: boolean }) => {
      const reply = (await askDaemon('stop')) ?? (await stopRevival());
      const pid = reply?.type === 'leaving' ? reply.pid : null;
      if (pid && !(await poll(async () => (await listProcesses(localHost, [pid])).length === 0, EXIT_MS))) {
        throw timeoutError(`The daemon did not end. Run \`kill ${pid}\`.`);
      }
      if (json) printJson({ running: false, pid: null });
      else
        print(
          pid
            ? tick('The daemon has stopped. Agents go on, and the next call starts it again.')
            : 'The daemon was not running.',
        );
    });
}

function printStatus(reply: DaemonLine | null, { json }: { json?: boolean }): void {
  const status = reply?.type === 'status' ? reply : null;
  if (json)
    return printJson({ running: status !== null, pid: status?.pid ?? null, version: status?.build.version ?? null });
  if (!status) return print('The daemon is not running. The next call starts it.');
  print(
    `Daemon ${status.pid}, version ${status.build.version}, has run for ${briefDuration(Date.now() - status.startedAt)}.`,
  );
}

/** With no daemon there may still be a watchdog, which is starting one or failing to. */
async function stopRevival(): Promise<DaemonLine | null> {
  const tmux = await new Machine(localHost, findState().home, withoutSessionVariables(process.env))
    .tmux()
    .catch(() => null);
  if (!tmux || !(await tmux.panes()).has(WATCHDOG_SESSION)) return null;
  const reply = await poll(() => askDaemon('stop'), REVIVAL_MS);
  await tmux.kill(WATCHDOG_SESSION);
  return reply ?? null;
}
