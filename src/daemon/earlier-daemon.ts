import { existsSync } from 'node:fs';
import { operationError } from '../core/errors.ts';
import { localHost } from '../host/local-host.ts';
import { poll } from '../host/poll.ts';
import { findMarked } from '../host/processes.ts';
import type { StatePaths } from '../settings/paths.ts';

const RESTORE_MS = 10_000;

/**
 * A deleted lock keeps nobody out, though its daemon may still run and have the only copy of the records.
 * So with no lock file, a new daemon waits until any older one has made it again or has ended.
 */
export async function awaitEarlierDaemon({ home, lock }: StatePaths): Promise<void> {
  let older: number[] = [];
  const isClear = async () => existsSync(lock) || (older = await olderDaemons(home)).length === 0;
  if (await poll(isClear, RESTORE_MS)) return;
  throw operationError(
    `${lock} was deleted while its daemon ran, and that daemon has not made it again. If the disk is full, free some space. Otherwise run \`kill ${older.join(' ')}\`, which ends no agent, and try again.`,
  );
}

async function olderDaemons(home: string): Promise<number[]> {
  const others = (await findMarked(localHost, 'MUSTER_HOME', home)).filter((pid) => pid !== process.pid);
  if (others.length === 0) return [];
  const pids = [process.pid, ...others].join(',');
  const { stdout } = await localHost.run(['ps', '-ww', '-p', pids, '-o', 'pid=', '-o', 'etime=', '-o', 'args=']);
  const daemons = [...stdout.matchAll(/^ *(\d+) +([\d:-]+) .*\/daemon\.js$/gm)].map(([, pid, elapsed = '']) => ({
    pid: Number(pid),
    // Days, hours, minutes and seconds each have two digits after the first, so the digits alone keep their order.
    age: Number(elapsed.replaceAll(/\D/g, '')),
  }));
  const ownAge = daemons.find(({ pid }) => pid === process.pid)?.age ?? 0;
  // `ps` counts whole seconds, so among those of the same age the process id tells which came first.
  return daemons.filter(({ age, pid }) => age > ownAge || (age === ownAge && pid < process.pid)).map(({ pid }) => pid);
}
