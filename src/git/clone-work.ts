// The steps that need an agent's files, for an agent that works in a clone. What it says of a commit is worked out again here.
import { basename, dirname, join } from 'node:path/posix';
import { operationError } from '../core/errors.ts';
import type { Worktree } from '../core/worktree.ts';
import type { Landing } from '../ports/landing.ts';
import { removeFromClone } from './clone-removal.ts';
import { Clone, cloneIdOf, inClone, initClone } from './clone.ts';
import { compareWithBase, EMPTY_REVISION, revisionOf } from './comparison.ts';
import type { GitSite } from './git.ts';
import { habitWarnings } from './habits.ts';
import { emptyOffer, offerWork, requireRevision } from './offer.ts';
import { describeFolder } from './plan.ts';
import { directoryIn } from './populate.ts';
import { inChangeQueue, inRemoteQueue } from './queues.ts';
import { readTip } from './refs.ts';
import { removeWorktree, unmergedWork } from './removal.ts';
import { findRepository, openRepository } from './repository.ts';
import { changedFiles, reviewWork } from './review.ts';
import { missingBase, readWorkInTurn } from './work.ts';
import { claimBranch, createWorktree, followBase, mendWorktree, refreshWorktree } from './worktrees.ts';

/** Where in `folder`, on the other machine, the clone and the worktree go. */
export function placeClone(worktree: Worktree, folder: string) {
  const path = join(folder, basename(worktree.path));
  const repository = join(
    dirname(path),
    `${basename(worktree.repository).replaceAll(/[^\w.-]/g, '_')}-${cloneIdOf(worktree)}`,
  );
  return { clone: { repository, path }, directory: directoryIn(path, worktree) };
}

export function cloneSteps(home: () => Promise<GitSite>, away: () => Promise<GitSite>): Partial<Landing> {
  const open = async (worktree: Worktree) => Clone.open(await home(), await away(), worktree);
  const updated = async (worktree: Worktree) => {
    const clone = await open(worktree);
    await clone.inTurn(() => clone.update());
    return clone;
  };
  return {
    async create(worktree) {
      const [here, there] = [await home(), await away()];
      const repository = await openRepository(here, worktree);
      await inChangeQueue(here, worktree, () => claimBranch(repository, worktree));
      // In one turn, so that an agent that is leaving does not take the clone away meanwhile.
      return inRemoteQueue(there, inClone(worktree), async () => {
        await initClone(repository, there, worktree);
        const clone = await Clone.open(here, there, worktree);
        await clone.update([worktree.baseCommit]);
        return createWorktree(there, clone.theirs);
      });
    },
    mend: async (worktree) => mendWorktree(await away(), inClone(worktree)),
    habits: async (worktree) => habitWarnings(await away(), inClone(worktree)),
    describe: async (folder) => describeFolder(await away(), folder),

    async refresh(worktree, { shelveAs, start }) {
      const clone = await open(worktree);
      const commit = start && (await readTip(clone.home.git, start))?.commit;
      if (start && !commit) throw operationError(`The repository no longer has the commit ${start}.`);
      await clone.inTurn(() => clone.update(commit ? [commit] : []));
      const { shelvedOn, warning } = await refreshWorktree(clone.away.site, clone.theirs, { shelveAs, start: commit });
      const shelves = shelveAs ? await clone.inTurn(() => clone.bringShelves()) : new Map<string, string>();
      return { shelvedOn: shelves.get(shelvedOn ?? '') ?? [...shelves.values()][0] ?? null, warning };
    },

    async share(worktree, refs) {
      const clone = await open(worktree);
      await clone.inTurn(() => clone.update([], refs));
    },

    async follow(worktree) {
      const clone = await updated(worktree);
      return followBase(clone.away.site, clone.theirs);
    },

    async offer(worktree, options) {
      const clone = await updated(worktree);
      const result = await offerWork(clone.away.site, clone.theirs, options);
      if ('conflict' in result) return result;
      const tip = await clone.inTurn(() => clone.fetch(result.offer.commit));
      const work = await readWorkInTurn(clone.home.site, worktree);
      if (!work.baseExists) throw missingBase(worktree);
      const difference = await compareWithBase(work, tip);
      const revision = difference ? revisionOf(difference.mergeBase, tip.tree) : EMPTY_REVISION;
      requireRevision(revision, options);
      if (!difference) return { offer: emptyOffer(work.base), landedAs: null };
      await clone.moveOwnBranch(tip);
      const { mergeBase, shared } = difference;
      const { withoutCheckout } = result.offer;
      return {
        offer: { commit: tip.commit, tree: tip.tree, mergeBase, revision, shared, withoutCheckout },
        landedAs: null,
      };
    },

    async review(worktree, options) {
      return reviewWork(await home(), worktree, options, async () => {
        const clone = await updated(worktree);
        const theirs = await readWorkInTurn(clone.away.site, clone.theirs);
        const tip = await clone.inTurn(() => clone.fetch(theirs.tip.commit));
        const head = theirs.tip === theirs.head ? tip : await readTip(clone.home.git, `${tip.commit}^`);
        return { ...(await readWorkInTurn(clone.home.site, worktree)), tip, head: head ?? tip };
      });
    },

    async changedFiles(worktree) {
      const clone = await updated(worktree);
      return changedFiles(clone.away.site, clone.theirs);
    },

    async unmerged(worktree) {
      const there = await away();
      if (await findRepository(there, inClone(worktree))) await updated(worktree);
      return unmergedWork(there, inClone(worktree));
    },

    async remove(worktree, options) {
      const here = await home();
      const kept = worktree.clone ? await removeFromClone(here, await away(), worktree, options) : [];
      const remains = await removeWorktree(here, worktree, options);
      return { ...remains, kept: [...remains.kept, ...kept] };
    },
  };
}
