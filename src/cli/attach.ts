import { spawnSync } from 'node:child_process';
import { callDaemon } from '../client/client.ts';
import { MusterError, operationError } from '../core/errors.ts';
import type { Outcome } from '../core/outcome.ts';
import type { ResultOf } from '../operations/catalog.ts';

export async function attach(name: string): Promise<void> {
  const outcome = (await callDaemon('locate_terminal', { agent_name: name }, { caller: 'cli' })) as Outcome<
    ResultOf<'locate_terminal'>
  >;
  if (!outcome.success) throw new MusterError(outcome.error_type, outcome.error);
  if (!process.stdin.isTTY)
    throw operationError(
      `Attaching needs a terminal. For the text on its screen, run \`muster read ${name} --screen\`.`,
    );
  const [program = '', ...args] = outcome.command;
  // Inside the user's own tmux, tmux would refuse to attach.
  const { TMUX: _, ...env } = process.env;
  const { status, error } = spawnSync(program, args, { stdio: 'inherit', env });
  if (error) throw error;
  process.exitCode = status ?? 1;
}
