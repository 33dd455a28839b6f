import type { Offer } from '../core/submission/submission.ts';
import type { Worktree } from '../core/worktree.ts';
import { asInput, baseRef, type GitSite } from './git.ts';
import { commitTree } from './refs.ts';
import { openRepository } from './repository.ts';
import { withPrivateIndex } from './snapshot.ts';
import { changedEntries } from './tree-changes.ts';

/** A commit that has the offer's files, but the base's version of some. */
export async function withhold(site: GitSite, worktree: Worktree, offer: Offer, isWithheld: (path: string) => boolean) {
  const { git, commonDir } = await openRepository(site, worktree);
  const changes = (await changedEntries(git, baseRef(worktree), offer.tree)).filter(({ path }) => isWithheld(path));
  if (changes.length === 0) return { commit: offer.commit, paths: [] };
  const removal = { mode: '0', id: '0'.repeat(offer.tree.length) };
  const entries = changes
    // Removals come first, since a file may stand where the base has a folder.
    .toSorted((a, b) => Number(a.before !== null) - Number(b.before !== null))
    .map(({ path, before }) => `${(before ?? removal).mode} ${(before ?? removal).id}\t${path}`);
  const tree = await withPrivateIndex({ git, gitDir: commonDir }, async (indexed) => {
    await indexed.run(['read-tree', offer.tree]);
    await indexed.run(['update-index', '-z', '--index-info'], asInput(entries));
    return indexed.line(['write-tree']);
  });
  const { commit } = await commitTree(git, tree, [offer.commit], "Keep the base's settings for the review");
  return { commit, paths: changes.map(({ path }) => path) };
}
