import { branchRef, type GitSite } from '../git/git.ts';
import { habitWarnings } from '../git/habits.ts';
import { mergeWork } from '../git/merge.ts';
import { planWorktree } from '../git/plan.ts';
import { findLanded } from '../git/proposal.ts';
import { readRefs } from '../git/refs.ts';
import { removeWorktree, unmergedWork } from '../git/removal.ts';
import { findRepository } from '../git/repository.ts';
import { changedFiles, reviewWork } from '../git/review.ts';
import { createWorktree, mendWorktree, refreshWorktree } from '../git/worktrees.ts';
import type { Landing } from '../ports/landing.ts';

/** Work is kept in git worktrees, and lands by moving a branch of the same repository. */
export const localBranch = (site: () => Promise<GitSite>): Landing => ({
  plan: async (wish) => planWorktree(await site(), wish),
  create: async (worktree) => createWorktree(await site(), worktree),
  mend: async (worktree) => mendWorktree(await site(), worktree),
  refresh: async (worktree, options) => refreshWorktree(await site(), worktree, options),
  habits: async (worktree) => habitWarnings(await site(), worktree),
  merge: async (worktree, options) => mergeWork(await site(), worktree, options),
  async findLanded(worktree, message, since) {
    const repository = await findRepository(await site(), worktree);
    const base = branchRef(worktree.base);
    const hasBase = repository && (await readRefs(repository.git, [base])).has(base);
    return hasBase ? findLanded(repository.git, base, message, since) : null;
  },
  review: async (worktree, options) => reviewWork(await site(), worktree, options),
  changedFiles: async (worktree) => changedFiles(await site(), worktree),
  unmerged: async (worktree) => unmergedWork(await site(), worktree),
  remove: async (worktree, options) => removeWorktree(await site(), worktree, options),
});
