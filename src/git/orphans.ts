// A command goes on when the daemon that started it dies, or when the link to its host is lost. Every command
// therefore carries a mark among its arguments, and those with an older mark end before a new one starts.
import { createHash, randomUUID } from 'node:crypto';
import { operationError } from '../core/errors.ts';
import { complaintOf, type Host } from '../host/host.ts';
import { poll } from '../host/poll.ts';
import { endTrees } from '../host/processes.ts';

/** Most orphans finish by themselves in this time, which leaves less to undo. */
const FINISH_MS = 5000;
const GRACE_MS = 2000;

const marks = new WeakMap<Host, Promise<string>>();

/** Runs a command with the host's current mark. `stateDir` tells this Muster's commands from any other's. */
export async function withMark<Result>(
  host: Host,
  stateDir: string,
  run: (mark: string) => Promise<Result>,
): Promise<Result> {
  const mark = marks.get(host) ?? newMark(host, stateDir);
  marks.set(host, mark);
  try {
    return await run(await mark);
  } catch (error) {
    if (marks.get(host) === mark) marks.delete(host);
    throw error;
  }
}

async function newMark(host: Host, stateDir: string): Promise<string> {
  const prefix = `muster.of=${createHash('sha256').update(stateDir).digest('hex').slice(0, 12)}.`;
  if (!(await poll(async () => (await findOrphans(host, prefix)).length === 0, FINISH_MS))) {
    const orphans = await findOrphans(host, prefix);
    if ((await endTrees(host, orphans, GRACE_MS)) === 'survived')
      throw operationError(`A git that Muster started earlier will not end (process ${orphans.join(', ')}).`);
  }
  return prefix + randomUUID().slice(0, 8);
}

async function findOrphans(host: Host, prefix: string): Promise<number[]> {
  const result = await host.run(['ps', '-A', '-ww', '-o', 'pid=', '-o', 'command=']);
  if (result.code !== 0) throw operationError(`Processes could not be listed: ${complaintOf(result)}`);
  return result.stdout.split('\n').flatMap((line) => (line.includes(` ${prefix}`) ? Number.parseInt(line) : []));
}
