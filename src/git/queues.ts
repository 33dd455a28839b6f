import { Serial } from '../core/serial.ts';
import type { Worktree } from '../core/worktree.ts';
import type { Host } from '../host/host.ts';
import type { GitSite } from './git.ts';

function queuePerRepository() {
  const queues = new WeakMap<Host, Serial<string>>();
  return <Result>({ host }: GitSite, { commonDir }: Worktree, job: () => Promise<Result>): Promise<Result> => {
    const queue = queues.get(host) ?? new Serial<string>();
    queues.set(host, queue);
    return queue.run(commonDir, job);
  };
}

export const inChangeQueue = queuePerRepository();
/** Held for a whole merge, its check included. Each of the merge's changes also joins the change queue. */
export const inMergeQueue = queuePerRepository();
