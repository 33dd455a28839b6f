// Fixing an agent's work as one commit, or finding why that cannot be done.
import { operationError } from '../core/errors.ts';
import type { Offer } from '../core/submission/submission.ts';
import type { Worktree } from '../core/worktree.ts';
import type { OfferOptions, OfferResult } from '../ports/landing.ts';
import { compareWithBase, EMPTY_REVISION, revisionOf, strandedWork, type Difference } from './comparison.ts';
import { describeConflict, newlyMarked } from './conflicts.ts';
import { requireNoWorkElsewhere } from './elsewhere.ts';
import { branchRef, type Git, type GitSite } from './git.ts';
import { runPreCommitHook } from './hooks.ts';
import { inChangeQueue } from './queues.ts';
import { updateRefs, type Tip } from './refs.ts';
import { openRepository } from './repository.ts';
import { COPY_INDEX, withPrivateIndex } from './snapshot.ts';
import { advancedSubmodules, repositoriesWithWork, requirePublishedGitlinks } from './submodules.ts';
import { requireNoSuspects } from './suspects.ts';
import { committedTip, missingBase, missingCheckout, readWork, untidy, type Work } from './work.ts';

export async function offerWork(site: GitSite, worktree: Worktree, options: OfferOptions): Promise<OfferResult> {
  const repository = await openRepository(site, worktree);
  const read = async () => {
    options.confirm?.();
    const work = await inChangeQueue(site, worktree, () => readWork(repository, worktree));
    options.confirm?.();
    return { work, found: await examine(work, options) };
  };
  let { work, found } = await read();
  // A hook may change the files, as a formatter does, so the work is read again after it.
  if ('difference' in found && (await runPreCommitHook(work, (text) => options.warn?.(text))))
    ({ work, found } = await read());
  if (!('difference' in found)) return found;
  const { mergeBase, shared } = found.difference;
  const revision = requireRevision(revisionOf(mergeBase, work.tip.tree), options);
  const { commit, tree } = await committedTip(work, options.message);
  await inChangeQueue(site, worktree, () => {
    options.confirm?.();
    return putOnBranch(work, commit);
  });
  return { offer: { commit, tree, mergeBase, revision, shared, withoutCheckout: !work.files }, landedAs: null };
}

export function requireRevision(actual: string, { revision = actual }: OfferOptions): string {
  if (revision === actual) return actual;
  throw operationError(`The work has changed since revision ${revision}, so nothing was merged. Review it again.`, {
    isRefusal: true,
  });
}

export const emptyOffer = ({ commit, tree }: Tip): Offer => ({
  commit,
  tree,
  mergeBase: commit,
  revision: EMPTY_REVISION,
  shared: null,
  withoutCheckout: false,
});

async function examine(work: Work, options: OfferOptions): Promise<OfferResult | { difference: Difference }> {
  const { repository, worktree, base, tip, files } = work;
  const { task } = options;
  const conflictIn = async (paths: string[]) => ({
    conflict: await describeConflict(repository.git, base.commit, tip.commit, paths),
  });
  if (!work.baseExists) throw missingBase(worktree);
  if (files?.snapshot.unresolved.length) return conflictIn(files.snapshot.unresolved);
  if (files?.snapshot.unfinished)
    throw untidy(`A ${files.snapshot.unfinished} is unfinished in ${worktree.path}. Finish or abort it first.`);
  if (await strandedWork(work))
    throw untidy(
      `${worktree.path} is not on ${worktree.branch}, and lacks work from that branch. Check it out or merge it there first.`,
    );
  const difference = await compareWithBase(work);
  if (!files && task && (task.isUnattended || !difference)) throw missingCheckout(worktree);
  if (!difference) {
    await requireNothingApart(work);
    const landedAs = task ? await findLanded(repository.git, base.commit, task.landsAs, task.takenAt) : null;
    if (task && !landedAs) await requireNoWorkElsewhere(work, task, { isEmpty: true });
    requireRevision(EMPTY_REVISION, options);
    return { offer: emptyOffer(base), landedAs };
  }
  if (files?.snapshot.headRef === branchRef(worktree.base))
    throw untidy(`${worktree.path} has ${worktree.base} checked out. Take the work to ${worktree.branch} first.`);
  if (files) await requireNoSuspects(files.checkout, difference.paths);
  const marked = await newlyMarked(work, difference.mergeBase);
  if (marked.length > 0 || (difference.conflicts.length > 0 && !options.keepsConflicts))
    return conflictIn([...new Set([...difference.conflicts, ...marked])].toSorted());
  await Promise.all([requirePublishedGitlinks(work, difference.mergedTree), requireNothingApart(work)]);
  if (task?.isUnattended && !task.wasAsked) await requireNoWorkElsewhere(work, task, { isEmpty: false });
  return { difference };
}

// The index first, as `git add` and `git commit` would, so that an interruption leaves only staged files.
const STAGE = `${COPY_INDEX}
git read-tree --reset "$2"; git update-index -q --refresh >/dev/null || :; mv -f "$GIT_INDEX_FILE" "$1/index"`;

/** No file changes. */
async function putOnBranch({ repository, worktree, files, head, branch }: Work, commit: string): Promise<void> {
  const ref = branchRef(worktree.branch);
  if (files && commit !== head.commit)
    await withPrivateIndex(files.checkout, (git) =>
      git.script(`stage ${git.folder}`, STAGE, [files.checkout.gitDir, commit]),
    );
  const git = files?.checkout.git ?? repository.git;
  if (commit !== branch?.commit)
    await updateRefs(git, 'commit work', [
      branch ? `update ${ref} ${commit} ${branch.commit}` : `create ${ref} ${commit}`,
    ]);
  if (files && files.snapshot.headRef !== ref) await git.run(['symbolic-ref', 'HEAD', ref]);
}

/** The first release could die between landing a task and recording that, and left no note of the commit. */
async function findLanded(git: Git, base: string, message: string, since: number): Promise<string | null> {
  const subject = message.trim().split('\n', 1)[0];
  const options = ['--first-parent', '--no-commit-header', '--format=%H %s', `--max-age=${Math.floor(since / 1000)}`];
  const lines = (await git.run(['rev-list', ...options, base, '--'])).split('\n');
  return lines.find((line) => line.slice(line.indexOf(' ') + 1) === subject)?.split(' ', 1)[0] ?? null;
}

async function requireNothingApart(work: Work): Promise<void> {
  // A hardened site cannot look inside a submodule, and would have to take every one for work.
  const apart = work.repository.site.hardened ? (work.files?.snapshot.nested ?? []) : await repositoriesWithWork(work);
  const advanced = apart.length > 0 ? [] : await advancedSubmodules(work);
  if (advanced.length > 0)
    throw untidy(
      `The submodule ${advanced.slice(0, 10).join(', ')} is on a newer commit that is not staged. Stage it with "git add", or undo that with "git submodule update".`,
    );
  if (apart.length === 0) return;
  throw untidy(
    `The work in ${apart.slice(0, 10).join(', ')} is in a repository of its own, which a merge would leave behind. For a submodule, commit and push it; otherwise remove its .git.`,
  );
}
