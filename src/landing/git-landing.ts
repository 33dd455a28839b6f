import { checkOut, removeCheckout } from '../git/check-checkout.ts';
import { cloneSteps, placeClone } from '../git/clone-work.ts';
import type { GitSite } from '../git/git.ts';
import { habitWarnings } from '../git/habits.ts';
import { hasLanded, land, recordSquash } from '../git/landing.ts';
import { offerWork } from '../git/offer.ts';
import { describeFolder, planWorktree } from '../git/plan.ts';
import { dropShelf } from '../git/refs.ts';
import { fetchBranches, findRemote, push, rehearsePush } from '../git/remote.ts';
import { removeWorktree, unmergedWork } from '../git/removal.ts';
import { findRepository } from '../git/repository.ts';
import { changedFiles, reviewWork } from '../git/review.ts';
import { stackOffers } from '../git/stack.ts';
import { withhold } from '../git/withholding.ts';
import { createWorktree, followBase, mendWorktree, refreshWorktree } from '../git/worktrees.ts';
import type { Landing } from '../ports/landing.ts';

const sites = new WeakMap<Landing, () => Promise<GitSite>>();

function siteOf(landing: Landing): () => Promise<GitSite> {
  const site = sites.get(landing);
  if (!site) throw new Error('A clone needs git on both machines');
  return site;
}

/** Work is kept in git worktrees. It lands by moving a branch of the same repository, or is pushed to its remote. */
export function gitLanding(site: () => Promise<GitSite>): Landing {
  const atSite =
    <Args extends unknown[], Result>(method: (site: GitSite, ...args: Args) => Promise<Result>) =>
    async (...args: Args) =>
      method(await site(), ...args);
  const landing: Landing = {
    placeClone,
    async share() {},
    withClone: (away) => ({ ...landing, ...cloneSteps(site, async () => siteOf(await away())()) }),
    plan: atSite(planWorktree),
    create: atSite(createWorktree),
    mend: atSite(mendWorktree),
    refresh: atSite(refreshWorktree),
    follow: atSite(followBase),
    habits: atSite(habitWarnings),
    offer: atSite(offerWork),
    withhold: atSite(withhold),
    stack: atSite(stackOffers),
    checkOut: atSite(checkOut),
    removeCheckout: atSite(removeCheckout),
    land: atSite(land),
    hasLanded: atSite(hasLanded),
    recordSquash: atSite(recordSquash),
    async dropShelf(worktree, branch, commit) {
      const repository = await findRepository(await site(), worktree);
      return !repository || dropShelf(repository.git, branch, commit);
    },
    findRemote: atSite(findRemote),
    fetch: atSite(fetchBranches),
    push: atSite(push),
    rehearsePush: atSite(rehearsePush),
    review: atSite(reviewWork),
    describe: atSite(describeFolder),
    changedFiles: atSite(changedFiles),
    unmerged: atSite(unmergedWork),
    remove: atSite(removeWorktree),
  };
  sites.set(landing, site);
  return landing;
}
