import { resolve } from 'node:path/posix';
import { operationError } from '../core/errors.ts';
import { UnfinishedUpdate } from '../core/passing-errors.ts';
import { branchRef, type Git } from './git.ts';
import { commitTree, holdersOf, ownRefs, readTip, updateRefs, type Tip } from './refs.ts';
import { locate, openCheckout, type Checkout } from './repository.ts';
import { COPY_INDEX, PRINT_UNFINISHED, withPrivateIndex } from './snapshot.ts';
import { undoInterrupted } from './undoing.ts';
import { requireNoEdits, updateCheckout } from './updating.ts';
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
    throw operationError(`${base} is being rebased. Finish or abort the rebase.`);
  for (const { git, gitDir } of checkouts) {
    const command = await git.script(`inspect ${git.folder}`, PRINT_UNFINISHED, [gitDir]);
    if (command) throw operationError(`A ${command} is under way in ${git.folder}. Finish or abort it.`);
  }
}

const copyIndex = (git: Git, { gitDir }: Checkout) => git.script(`read ${git.folder}`, COPY_INDEX, [gitDir]);

/** Throws what `land` would throw now, and changes nothing. */
export async function requireLandable(work: Work, result: Tip): Promise<void> {
  const checkouts = await checkoutsOfBase(work);
  await undoInterrupted(work.repository, ({ gitDir }) => checkouts.some((checkout) => checkout.gitDir === gitDir));
  await requireCalm(work, checkouts);
  for (const checkout of checkouts) {
    await withPrivateIndex(checkout, async (git) => {
      await copyIndex(git, checkout);
      await requireNoEdits(git, work.base.tree, result.tree);
    });
  }
  const move = `update ${branchRef(work.worktree.base)} ${result.commit}`;
  await (checkouts[0] ?? work.repository).git.run(['update-ref', '--stdin'], `start\n${move}\nprepare\nabort\n`);
}

/** Moves the base and its files to `result`. False, with nothing changed, if the base has moved since it was read. */
export async function land(work: Work, result: Tip): Promise<boolean> {
  const { repository, worktree, base, head, tip } = work;
  const ref = branchRef(worktree.base);
  const baseNow = async () => (await readTip(repository.git, ref))?.commit;
  if ((await baseNow()) !== base.commit) return false;
  const checkouts = await checkoutsOfBase(work);
  await requireCalm(work, checkouts);
  const record = await commitTree(repository.git, result.tree, [result.commit, tip.commit, head.commit], 'Merged');
  // Files first, as git does: the other order, if interrupted, leaves a checkout whose next commit undoes the merge.
  const updateFrom = ([checkout, ...rest]: readonly Checkout[]): Promise<void> =>
    checkout
      ? updateCheckout(repository, checkout, {
          author: worktree.path,
          head: base.commit,
          from: base.tree,
          to: result.tree,
          locksIndex: true,
          async prepare(git) {
            const [headRef, now] = await Promise.all([git.ask(['symbolic-ref', '-q', 'HEAD']), baseNow()]);
            if (headRef !== ref || now !== base.commit)
              throw operationError(`${git.folder} changed as the merge was landing.`, { busy: true });
            await copyIndex(git, checkout);
          },
          refs: [ref, ownRefs(worktree).landed],
          commit: () => updateFrom(rest),
        })
      : updateRefs(checkouts[0]?.git ?? repository.git, `merge ${worktree.branch}`, [
          `update ${ref} ${result.commit} ${base.commit}`,
          `update ${ownRefs(worktree).landed} ${record.commit}`,
        ]);
  try {
    await updateFrom(checkouts);
    return true;
  } catch (error) {
    if (error instanceof UnfinishedUpdate) throw error;
    const now = await baseNow();
    if (now === base.commit) throw error;
    return now === result.commit;
  }
}
