import { MusterError, operationError } from '../domain/errors.ts';
import type { MergeStrategy, Worktree } from '../domain/worktree.ts';
import { compareWithBase, strandedWork } from './comparison.ts';
import { conflictsOf } from './conflicts.ts';
import type { GitSite } from './git.ts';
import { land } from './landing.ts';
import { moveCheckout } from './moving.ts';
import { directoryIn, populate } from './populate.ts';
import { inChangeQueue, inMergeQueue } from './queues.ts';
import { commitTree, type Tip } from './refs.ts';
import { dismantle, locate, openRepository, type Repository } from './repository.ts';
import { repositoriesWithWork, requirePublishedGitlinks } from './submodules.ts';
import { missingBase, readWork, type Work } from './work.ts';

type Check = (directory: string) => Promise<{ passed: boolean; log: string }>;

export interface MergeOptions {
  strategy: MergeStrategy;
  message: string;
  scratchPath: string;
  check?: Check | undefined;
  /** Throws to call the merge off. Asked around the reading of the work, and last of all before the base moves. */
  confirm?(stage: 'reading' | 'landing'): void;
  /** While the agent works, its checkout is left as it is. */
  isInUse?(): boolean;
}

export type MergeResult =
  | { outcome: 'merged' | 'nothing'; commit: string }
  | { outcome: 'conflict'; conflicts: string[] }
  | { outcome: 'check_failed'; log: string };

const MAX_ATTEMPTS = 5;

/** A fault in the agent's checkout, which the agent can mend. */
const untidy = (message: string) => operationError(message, { untidy: true });

export function mergeWork(site: GitSite, worktree: Worktree, options: MergeOptions): Promise<MergeResult> {
  const change = <Result>(job: () => Promise<Result>) => inChangeQueue(site, worktree, job);
  return inMergeQueue(site, worktree, async () => {
    const repository = await openRepository(site, worktree);
    for (let attempt = 0; attempt < MAX_ATTEMPTS; attempt++) {
      const proposal = await change(() => propose(repository, worktree, options));
      if ('outcome' in proposal) return proposal;
      const { work, result } = proposal;
      const log = options.check ? await logOfFailedCheck(work, result, options.scratchPath, options.check) : null;
      if (log !== null) return { outcome: 'check_failed', log };
      const landed = await change(async () => {
        options.confirm?.('landing');
        if (!(await land(work, result))) return false;
        if (!options.isInUse?.()) await follow(work, result);
        return true;
      });
      if (landed) return { outcome: 'merged', commit: result.commit };
    }
    throw operationError(
      `${worktree.base} moved during each of ${MAX_ATTEMPTS} attempts. Merge again when it is quiet.`,
    );
  });
}

async function propose(
  repository: Repository,
  worktree: Worktree,
  options: MergeOptions,
): Promise<MergeResult | { work: Work; result: Tip }> {
  const { strategy, message, scratchPath } = options;
  await removeScratch(repository, scratchPath);
  options.confirm?.('reading');
  const work = await readWork(repository, worktree);
  options.confirm?.('reading');
  const { base, tip, files } = work;
  if (!work.baseExists) throw missingBase(worktree);
  if (files?.snapshot.unresolved.length) return { outcome: 'conflict', conflicts: files.snapshot.unresolved };
  if (files?.snapshot.unfinished)
    throw untidy(`A ${files.snapshot.unfinished} is unfinished in ${worktree.path}. Finish or abort it first.`);
  if (await strandedWork(work))
    throw untidy(
      `${worktree.path} is not on ${worktree.branch}, and lacks work from that branch. Check it out or merge it there first.`,
    );
  const difference = await compareWithBase(work);
  if (!difference) {
    await requireNothingApart(work);
    await follow(work, base);
    return { outcome: 'nothing', commit: base.commit };
  }
  const conflicts = await conflictsOf(work, difference);
  if (conflicts.length > 0) return { outcome: 'conflict', conflicts };
  await requirePublishedGitlinks(work, difference.mergedTree);
  await requireNothingApart(work);
  const parents = strategy === 'merge' ? [base.commit, tip.commit] : [base.commit];
  const text = message.trim() || `Merge ${worktree.branch}`;
  return { work, result: await commitTree(repository.git, difference.mergedTree, parents, text) };
}

async function requireNothingApart(work: Work): Promise<void> {
  // A hardened site cannot look inside a submodule, and would have to take every one for work.
  const apart = work.repository.site.hardened ? (work.files?.snapshot.nested ?? []) : await repositoriesWithWork(work);
  if (apart.length === 0) return;
  throw untidy(
    `The work in ${apart.slice(0, 10).join(', ')} is in a repository of its own, which a merge would leave behind. For a submodule, commit and push it; otherwise remove its .git.`,
  );
}

/** The merge stands even if the checkout cannot follow: the record of it keeps later merges clean. */
async function follow(work: Work, target: Tip): Promise<void> {
  try {
    await moveCheckout(work, target);
  } catch (error) {
    if (!(error instanceof MusterError)) throw error;
  }
}

async function removeScratch({ site, commonDir }: Repository, path: string): Promise<void> {
  await dismantle(site, await locate(site, commonDir, path));
}

async function logOfFailedCheck(work: Work, { commit }: Tip, path: string, check: Check): Promise<string | null> {
  const { repository, worktree } = work;
  const { site } = repository;
  try {
    const warnings = await inChangeQueue(site, worktree, () => populate(repository, worktree, path, { commit }));
    const { passed, log } = await check(directoryIn(path, worktree));
    return passed ? null : [...warnings, log].join('\n');
  } finally {
    await inChangeQueue(site, worktree, () => removeScratch(repository, path));
  }
}
