// Running the session's check on a commit, in a checkout that exists only for that.
import { operationError } from '../core/errors.ts';
import { endOf } from '../core/text.ts';
import { isMachineTrouble } from '../core/trouble.ts';
import type { Check } from '../ports/landing.ts';
import type { CheckResult } from '../ports/place.ts';
import { directoryIn, populate } from './populate.ts';
import { inChangeQueue } from './queues.ts';
import type { Tip } from './refs.ts';
import { dismantle, locate, type Repository } from './repository.ts';
import type { Work } from './work.ts';

/** A set-up that goes on failing on the base, for no cause that we know, may be what the task is there to mend. */
const MOST_UNEXPLAINED_TRIES = 6;

const mayNotBeTheWorks = ({ passed, inSetup, log }: CheckResult): boolean =>
  !passed && (inSetup === true || isMachineTrouble(log));

/**
 * The log if the merged result fails, or null. A caller that can try again gives `earlierTries`, and then this throws
 * if the base fails in the same way, which no agent can mend.
 */
export async function checkMerged(
  work: Work,
  result: Tip,
  { path, check, earlierTries }: { path: string; check: Check; earlierTries: number | null },
): Promise<string | null> {
  let outcome = await checkCommit(work, result, path, check);
  if (earlierTries === null || !mayNotBeTheWorks(outcome)) return outcome.passed ? null : outcome.log;
  const onBase = await checkCommit(work, work.base, path, check);
  if (!mayNotBeTheWorks(onBase)) {
    // The network may have come back between the two.
    outcome = await checkCommit(work, result, path, check);
  } else if (isMachineTrouble(onBase.log) || earlierTries < MOST_UNEXPLAINED_TRIES) {
    throw operationError(
      `The check cannot run, on ${work.worktree.base} alone either. It ends:\n${endOf(outcome.log, 600)}`,
    );
  }
  return outcome.passed ? null : outcome.log;
}

export async function removeScratch({ site, commonDir }: Repository, path: string): Promise<void> {
  await dismantle(site, await locate(site, commonDir, path));
}

async function checkCommit(work: Work, { commit }: Tip, path: string, check: Check): Promise<CheckResult> {
  const { repository, worktree } = work;
  const { site } = repository;
  try {
    const warnings = await inChangeQueue(site, worktree, () => populate(repository, worktree, path, { commit }));
    const outcome = await check(directoryIn(path, worktree));
    return { ...outcome, log: [...warnings, outcome.log].join('\n') };
  } finally {
    await inChangeQueue(site, worktree, () => removeScratch(repository, path));
  }
}
