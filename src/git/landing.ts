import { resolve } from 'node:path/posix';
import { operationError } from '../domain/errors.ts';
import { changedPaths } from './comparison.ts';
import { branchRef } from './git.ts';
import { switchFiles } from './moving.ts';
import { commitTree, holdersOf, ownRefs, readTip, type Tip, updateRefs } from './refs.ts';
import { type Checkout, locate, openCheckout } from './repository.ts';
import { PRINT_UNFINISHED } from './snapshot.ts';
import type { Work } from './work.ts';

const PRINT_REBASED = `cat "$1"/rebase-*/head-name "$1"/worktrees/*/rebase-*/head-name 2>/dev/null || :`;

async function checkoutsOfBase({ repository, worktree }: Work): Promise<Checkout[]> {
  const { site, git, commonDir } = repository;
  const checkouts: Checkout[] = [];
  for (const { path, isMain } of await holdersOf(git, worktree.base)) {
    if (isMain) {
      // Where the git folder lies apart from its checkout, as in a submodule, git lists the former.
      const configured = path === commonDir ? await git.ask(['config', 'core.worktree']) : path;
      checkouts.push(await openCheckout(repository, resolve(commonDir, configured ?? worktree.repository), commonDir));
      continue;
    }
    const { exists, gitDir, linksBack } = await locate(site, commonDir, path);
    // An agent can write a record that names any folder, so the folder must agree.
    if (exists && gitDir && linksBack) checkouts.push(await openCheckout(repository, path, gitDir));
  }
  return checkouts;
}

async function requireCalm({ repository, worktree: { base } }: Work, checkouts: readonly Checkout[]): Promise<void> {
  const rebased = await repository.git.script('look for a rebase', PRINT_REBASED, [repository.commonDir]);
  if (rebased.split('\n').includes(branchRef(base)))
    throw operationError(`${base} is being rebased. Finish or abort the rebase, then merge again.`);
  for (const { git, gitDir } of checkouts) {
    const command = await git.script(`inspect ${git.folder}`, PRINT_UNFINISHED, [gitDir]);
    if (command)
      throw operationError(`A ${command} is under way in ${git.folder}. Finish or abort it, then merge again.`);
  }
}

/** A commit that the user makes just after the files have switched takes the merge along, so they must stay. */
async function hasSweptUp({ repository: { git }, base }: Work, result: Tip, now: Tip): Promise<boolean> {
  const merged = new Set(await changedPaths(git, base.tree, result.tree));
  return !(await changedPaths(git, result.tree, now.tree)).some((path) => merged.has(path));
}

/** Moves the base and its files to `result`. False, with nothing changed, if the base has moved since it was read. */
export async function land(work: Work, result: Tip): Promise<boolean> {
  const { repository, worktree, base, head, tip } = work;
  const ref = branchRef(worktree.base);
  const hasMoved = async () => (await readTip(repository.git, ref))?.commit !== base.commit;
  if (await hasMoved()) return false;
  const checkouts = await checkoutsOfBase(work);
  await requireCalm(work, checkouts);
  const record = await commitTree(repository.git, result.tree, [result.commit, tip.commit, head.commit], 'Merged');
  const switched: Checkout[] = [];
  try {
    // Files first, as git does: the other order, if interrupted, leaves a checkout whose next commit undoes the merge.
    for (const checkout of checkouts) {
      await switchFiles(checkout.git, base.tree, result.tree);
      switched.push(checkout);
    }
    await updateRefs(checkouts[0]?.git ?? repository.git, `merge ${worktree.branch}`, [
      `update ${ref} ${result.commit} ${base.commit}`,
      `update ${ownRefs(worktree).landed} ${record.commit}`,
    ]);
    return true;
  } catch (error) {
    const now = await readTip(repository.git, ref);
    if (now?.commit === result.commit) return true;
    if (switched.length > 0 && !(now && (await hasSweptUp(work, result, now))))
      for (const { git } of switched) await switchFiles(git, result.tree, base.tree);
    if (now?.commit !== base.commit) return false;
    throw error;
  }
}
