import { basename, dirname, join } from 'node:path/posix';
import type { Offer } from '../core/submission/submission.ts';
import type { Worktree } from '../core/worktree.ts';
import { asInput, baseRef, type Git, type GitSite } from './git.ts';
import { commitTree } from './refs.ts';
import { openRepository } from './repository.ts';
import { withPrivateIndex } from './snapshot.ts';
import { changedEntries } from './tree-changes.ts';

/** Also names whatever the base's links among those paths lead to. */
async function withLinkTargets(git: Git, base: string, isWithheld: (path: string) => boolean) {
  const entries = await git.fields(['ls-tree', '-r', '-z', base]);
  const links = new Set(entries.flatMap((entry) => /^120000 .*?\t(.*)$/s.exec(entry)?.[1] ?? []));
  const targets: string[] = [];
  const isReached = (path: string) => isWithheld(path) || targets.some((target) => `${path}/`.startsWith(`${target}/`));
  for (let link; (link = [...links].find((path) => isReached(path))); links.delete(link))
    targets.push(join(dirname(link), await git.run(['cat-file', 'blob', `${base}:${link}`])).replace(/\/$/, ''));
  return isReached;
}

/** A commit that has the offer's files, but the base's version of some. */
export async function withhold(site: GitSite, worktree: Worktree, offer: Offer, isWithheld: (path: string) => boolean) {
  const { git, commonDir } = await openRepository(site, worktree);
  const isReached = await withLinkTargets(git, baseRef(worktree), isWithheld);
  const changes = (await changedEntries(git, baseRef(worktree), offer.tree)).filter(
    // Attributes can hide a file's changes from the diff.
    ({ path }) => isReached(path) || basename(path) === '.gitattributes',
  );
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
