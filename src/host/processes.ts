import { operationError } from '../core/errors.ts';
import { complaintOf, type Host } from './host.ts';
import { poll } from './poll.ts';

export interface ProcessRow {
  pid: number;
  parent: number;
  residentKb: number;
}

const KILL_WAIT_MS = 3000;

/** Every live process. A zombie holds nothing and cannot be signalled, so it does not count. */
export async function listProcesses(host: Host, only?: readonly number[]): Promise<ProcessRow[]> {
  const which = only ? ['-p', only.join(',')] : ['-A'];
  const result = await host.run(['ps', ...which, '-o', 'pid=', '-o', 'ppid=', '-o', 'rss=', '-o', 'stat=']);
  // With -p, 1 means that none of them exists.
  if (result.code > (only ? 1 : 0)) throw operationError(`Processes could not be listed: ${complaintOf(result)}`);
  return result.stdout.split('\n').flatMap((line) => {
    const [pid, parent, residentKb, state] = line.trim().split(/\s+/);
    if (!state || state.startsWith('Z')) return [];
    return { pid: Number(pid), parent: Number(parent), residentKb: Number(residentKb) };
  });
}

/** The roots and everything below them, without going into or below `except`. */
export function treeOf(all: readonly ProcessRow[], roots: readonly number[], except?: number): ProcessRow[] {
  const tree = new Set(all.filter(({ pid }) => roots.includes(pid) && pid !== except));
  for (const { pid } of tree) {
    for (const row of all) if (row.parent === pid && row.pid !== except) tree.add(row);
  }
  return [...tree];
}

/** Linux shows environments in /proc, and macOS through ps. Both show only the user's own processes. */
const LIST_MARKED = `
if [ -d /proc/self ]; then
  grep -lsxzF -e "$1=$2" /proc/[0-9]*/environ | cut -d/ -f3
else
  ps -A -E -ww -o pid= -o command= | awk -v name="$1" -v value="$2" 'index($0 " ", " " name "=" value " ") { print $1 }'
fi`;

/** The processes that have this variable, which a child keeps however far it detaches. */
export const findMarked = (host: Host, name: string, value: string): Promise<number[]> =>
  pidsFrom(host, LIST_MARKED, name, value);

/** A search that was cut short must not pass for one that found nothing. */
export async function pidsFrom(host: Host, script: string, ...args: string[]): Promise<number[]> {
  const result = await host.run(['/bin/sh', '-c', script, 'sh', ...args]);
  if (result.code !== 0) throw operationError(`Processes could not be listed: ${complaintOf(result)}`);
  return result.stdout.split('\n').filter(Boolean).map(Number);
}

/**
 * A second mark, on Linux. A server that sets its own title overwrites its environment, but every child keeps
 * its parent's limits, and the kernel has long ignored the one on file locks.
 */
export const markByLimit = (mark: number | 'unlimited', pid: number | '$$'): string =>
  `prlimit --pid ${pid} --locks=${mark}: 2>/dev/null`;

export const findMarkedByLimit = (host: Host, mark: number): Promise<number[]> =>
  pidsFrom(host, 'grep -ls "^Max file locks  *$1 " /proc/[0-9]*/limits | cut -d/ -f3', String(mark));

type Ending = 'ended' | 'forced' | 'survived';

/** Asks them to end, then forces those that have not. */
export async function endProcesses(host: Host, pids: readonly number[], graceMs: number): Promise<Ending> {
  if (pids.length === 0) return 'ended';
  let left = pids;
  const signalAndWait = async (signal: 'TERM' | 'KILL', waitMs: number) => {
    await host.run(['/bin/sh', '-c', 'kill -s "$@"', 'sh', signal, ...left.map(String)]);
    return poll(async () => {
      left = (await listProcesses(host, left)).map(({ pid }) => pid);
      return left.length === 0;
    }, waitMs);
  };
  if (await signalAndWait('TERM', graceMs)) return 'ended';
  return (await signalAndWait('KILL', KILL_WAIT_MS)) ? 'forced' : 'survived';
}

/** Ends the roots and everything below them, but never this process or what it started. */
export async function endTrees(host: Host, roots: readonly number[], graceMs: number): Promise<Ending> {
  if (roots.length === 0) return 'ended';
  const pids = treeOf(await listProcesses(host), roots, process.pid).map(({ pid }) => pid);
  return endProcesses(host, pids, graceMs);
}
