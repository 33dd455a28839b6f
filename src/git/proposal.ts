// What a merge would put on the base, or why it cannot.
import type { ProposalOptions } from '../ports/landing.ts';
import { compareWithBase, strandedWork } from './comparison.ts';
import { conflictsOf } from './conflicts.ts';
import { requireNoWorkElsewhere } from './elsewhere.ts';
import { maySign } from './environment.ts';
import { branchRef, Git } from './git.ts';
import { commitTree, type Tip } from './refs.ts';
import { advancedSubmodules, repositoriesWithWork, requirePublishedGitlinks } from './submodules.ts';
import { requireNoSuspects } from './suspects.ts';
import { missingBase, missingCheckout, signedTip, untidy, type Work } from './work.ts';

export interface Proposal {
  work: Work;
  result: Tip;
}

/** The base has all of the work. `landedAs` is the commit with which an earlier attempt put it there. */
interface Settled {
  base: string;
  landedAs: string | null;
}

export async function propose(
  work: Work,
  options: ProposalOptions,
): Promise<Proposal | Settled | { conflicts: string[] }> {
  const { worktree, base, files } = work;
  const { task } = options;
  if (!work.baseExists) throw missingBase(worktree);
  if (files?.snapshot.unresolved.length) return { conflicts: files.snapshot.unresolved };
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
    const landedAs = task ? await findLanded(work.repository.git, base.commit, options.message, task.takenAt) : null;
    if (task && !landedAs) await requireNoWorkElsewhere(work, task, { isEmpty: true });
    return { base: base.commit, landedAs };
  }
  if (files?.snapshot.headRef === branchRef(worktree.base))
    throw untidy(`${worktree.path} has ${worktree.base} checked out. Take the work to ${worktree.branch} first.`);
  if (files) await requireNoSuspects(files.checkout, difference.paths);
  const conflicts = await conflictsOf(work, difference);
  if (conflicts.length > 0) return { conflicts };
  await requirePublishedGitlinks(work, difference.mergedTree);
  await requireNothingApart(work);
  if (task?.isUnattended && !task.wasAsked) await requireNoWorkElsewhere(work, task, { isEmpty: false });
  return { work, result: await commitResult(work, difference.mergedTree, options, false) };
}

/** Signs what would land, if the user's commits are signed. It comes last, since a key may ask for a touch. */
export async function signed({ work, result }: Proposal, options: ProposalOptions): Promise<Proposal> {
  if (!(await maySign(work.repository.git))) return { work, result };
  const tip = options.strategy === 'merge' ? await signedTip(work) : work.tip;
  return { work: { ...work, tip }, result: await commitResult({ ...work, tip }, result.tree, options, true) };
}

function commitResult(work: Work, tree: string, { strategy, message }: ProposalOptions, sign: boolean): Promise<Tip> {
  const { repository, worktree, base, tip } = work;
  const parents = strategy === 'merge' ? [base.commit, tip.commit] : [base.commit];
  return commitTree(repository.git, tree, parents, message.trim() || `Merge ${worktree.branch}`, { sign });
}

/** A daemon can die between landing a task and recording that. */
export async function findLanded(git: Git, base: string, message: string, since: number): Promise<string | null> {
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
