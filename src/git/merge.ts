import { setTimeout as sleep } from 'node:timers/promises';
import { MusterError, operationError } from '../core/errors.ts';
import { mayBeHalfDone } from '../core/passing-errors.ts';
import type { Worktree } from '../core/worktree.ts';
import type { MergeOptions, MergeResult } from '../ports/landing.ts';
import type { GitSite } from './git.ts';
import { runPreCommitHook } from './hooks.ts';
import { land, requireLandable } from './landing.ts';
import { checkMerged, removeScratch } from './merge-check.ts';
import { moveCheckout } from './moving.ts';
import { propose, signed, type Proposal } from './proposal.ts';
import { inChangeQueue, inMergeQueue } from './queues.ts';
import type { Tip } from './refs.ts';
import { openRepository } from './repository.ts';
import { undoInterrupted } from './undoing.ts';
import { readWork, type Work } from './work.ts';

const MAX_ATTEMPTS = 5;
/** The pauses while the user's own git, such as a commit with its hooks, has their checkout. */
const BUSY_PAUSES_MS = [100, 200, 400, 800, 1500, 3000, 4000];

export function mergeWork(site: GitSite, worktree: Worktree, options: MergeOptions): Promise<MergeResult> {
  const change = <Result>(job: () => Promise<Result>) => inChangeQueue(site, worktree, job);
  return inMergeQueue(site, worktree, async () => {
    const repository = await openRepository(site, worktree);
    const read = async () => {
      // Even a merge that is called off must not leave the last one's writes behind.
      await undoInterrupted(repository, ({ author }) => author === worktree.path);
      await removeScratch(repository, options.scratchPath);
      options.confirm?.('reading');
      const work = await readWork(repository, worktree);
      options.confirm?.('reading');
      const proposal = await propose(work, options);
      if ('landedAs' in proposal) await follow(work, work.base, options);
      else if ('result' in proposal && options.retry) await requireLandable(work, proposal.result);
      return proposal;
    };
    let passedTree = options.retry?.passedTree;
    let hookHasRun = false;
    for (let attempt = 0; attempt < MAX_ATTEMPTS; attempt++) {
      const proposal = await change(read);
      if ('conflicts' in proposal) return { outcome: 'conflict', conflicts: proposal.conflicts };
      if ('landedAs' in proposal)
        return { outcome: proposal.landedAs ? 'merged' : 'nothing', commit: proposal.landedAs ?? proposal.base };
      const { work, result } = proposal;
      if (result.tree !== passedTree) {
        // A hook may change the files, as a formatter does, so the work is read again after it.
        if (!hookHasRun && (hookHasRun = await runPreCommitHook(work, (text) => options.warn?.(text, 'hook'))))
          continue;
        const { check, scratchPath: path } = options;
        const earlierTries = options.task?.isUnattended ? (options.retry?.failures ?? 0) : null;
        const log = check ? await checkMerged(work, result, { path, check, earlierTries }) : null;
        if (log !== null) return { outcome: 'check_failed', log };
        passedTree = result.tree;
        options.onPassed?.(passedTree);
      }
      const final = await signed(proposal, options);
      if (await whenFree(() => change(() => landAndFollow(final, options))))
        return { outcome: 'merged', commit: final.result.commit, ...(!work.files && { withoutCheckout: true }) };
    }
    throw operationError(`${worktree.base} moved during each of ${MAX_ATTEMPTS} attempts to merge into it.`);
  });
}

async function landAndFollow({ work, result }: Proposal, options: MergeOptions): Promise<boolean> {
  options.confirm?.('landing');
  if (!(await land(work, result))) return false;
  await follow(work, result, options);
  return true;
}

async function whenFree<Result>(attempt: () => Promise<Result>): Promise<Result> {
  for (const pauseMs of BUSY_PAUSES_MS) {
    try {
      return await attempt();
    } catch (error) {
      if (!(error instanceof MusterError && error.details.busy)) throw error;
    }
    await sleep(pauseMs);
  }
  return attempt();
}

/** The merge stands even if the checkout cannot follow: the record of it keeps later merges clean. */
async function follow(work: Work, target: Tip, { whileIdle, warn }: MergeOptions): Promise<void> {
  const update = async () => {
    const warnings = await moveCheckout(work, target).catch((error: unknown) => {
      if (!(error instanceof MusterError) || mayBeHalfDone(error)) throw error;
      return error.details.changed
        ? []
        : [`Its worktree was not brought up to ${work.worktree.base}. ${error.message}`];
    });
    if (warnings.length > 0) warn?.(warnings.join(' '), 'worktree');
  };
  await (whileIdle ? whileIdle(update) : update());
}
