import { operationError } from '../core/errors.ts';
import { endOf, oneLine } from '../core/text.ts';
import { expandHome } from '../settings/paths.ts';
import { complaintOf } from './host.ts';
import type { Machine } from './machine.ts';

export const NOTIFY_COMMAND_MS = 15_000;

/** Its arguments may hold a secret, such as a topic's name, so an error names only the program. */
export async function runNotifyCommand(
  machine: Machine,
  [program = '', ...args]: readonly string[],
  notice: object,
): Promise<void> {
  const { env } = await machine.login({ maxAgeMs: Infinity });
  const options = { env, cwd: machine.home, input: `${JSON.stringify(notice)}\n`, timeoutMs: NOTIFY_COMMAND_MS };
  const result = await machine.host.run([expandHome(program, machine.home), ...args], options);
  if (result.code !== 0)
    throw operationError(`notify_command (${program}) failed: ${endOf(oneLine(complaintOf(result)), 300)}`);
}
