import { spawnSync } from 'node:child_process';
import { callDaemon } from '../client/client.ts';
import { MusterError, operationError } from '../core/errors.ts';
import type { Outcome } from '../core/outcome.ts';
import { rowsOf } from '../core/text.ts';
import type { ResultOf } from '../operations/catalog.ts';
import { watch } from './watch.ts';

async function ask<Name extends 'locate_terminal' | 'read_screen'>(operation: Name, name: string) {
  const outcome = (await callDaemon(operation, { agent_name: name }, { caller: 'cli' })) as Outcome<ResultOf<Name>>;
  if (!outcome.success) throw new MusterError(outcome.error_type, outcome.error);
  return outcome;
}

/** As much of a headless agent's latest words as fits. */
async function conversationOf(name: string): Promise<string> {
  const { screen } = await ask('read_screen', name);
  const { columns, rows } = process.stdout;
  return rowsOf(screen ?? `${name} is not running, or its host cannot be reached.`, columns)
    .slice(-Math.max(rows - 2, 1))
    .join('\n');
}

export async function attach(name: string): Promise<void> {
  const { command } = await ask('locate_terminal', name);
  if (!process.stdin.isTTY || (!command && !process.stdout.isTTY))
    throw operationError(
      `Attaching needs a terminal. For the text on its screen, run \`muster read ${name} --screen\`.`,
    );
  if (!command) return watch(() => conversationOf(name));
  const [program = '', ...args] = command;
  // Inside the user's own tmux, tmux would refuse to attach.
  const { TMUX: _, ...env } = process.env;
  const { status, error } = spawnSync(program, args, { stdio: 'inherit', env });
  if (error) throw error;
  process.exitCode = status ?? 1;
}
