import { Serial } from '../core/serial.ts';
import type { Worktree } from '../core/worktree.ts';
import type { Host } from '../host/host.ts';
import type { GitSite } from './git.ts';

function queuePerRepository() {
  const queues = new WeakMap<Host, Serial<string>>();
  return <Result>(
    { host }: GitSite,
    { commonDir }: Pick<Worktree, 'commonDir'>,
    job: () => Promise<Result>,
  ): Promise<Result> => {
    const queue = queues.get(host) ?? new Serial<string>();
    queues.set(host, queue);
    return queue.run(commonDir, job);
  };
}

export const inChangeQueue = queuePerRepository();
/** Apart from the changes, which a slow network must not hold up. */
export const inRemoteQueue = queuePerRepository();
