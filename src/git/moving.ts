import { operationError } from '../core/errors.ts';
import { mayBeHalfDone } from '../core/passing-errors.ts';
import { branchRef } from './git.ts';
import { restoreLeftovers, setAsideLeftovers } from './leftovers.ts';
import { ownRefs, readTip, type Tip, updateRefs } from './refs.ts';
import { takeSnapshot } from './snapshot.ts';
import { fillSubmodules, repositoriesWithWork } from './submodules.ts';
import { forgetSuspects } from './suspects.ts';
import { updateCheckout } from './updating.ts';
import { missingCheckout, type Work } from './work.ts';

const FORGET_COMMAND = `
cd "$1"; rm -rf rebase-merge rebase-apply sequencer MERGE_HEAD MERGE_MSG MERGE_MODE CHERRY_PICK_HEAD REVERT_HEAD`;

/** Puts the agent's checkout on its branch at `target`, unless it has changed since `work` was read. Returns warnings. */
export async function moveCheckout(work: Work, target: Tip): Promise<string[]> {
  const { repository, files, worktree, head, tip, branch } = work;
  if (!files) throw missingCheckout(worktree);
  const { checkout, snapshot } = files;
  const ref = branchRef(worktree.branch);
  const spared = await repositoriesWithWork(work);
  const notes = await setAsideLeftovers(checkout, snapshot, target.tree, spared);
  if (snapshot.headRef !== ref || head.commit !== target.commit || tip.tree !== target.tree || snapshot.unfinished) {
    await updateCheckout(repository, checkout, {
      author: worktree.path,
      head: head.commit,
      from: tip.tree,
      to: target.tree,
      locksIndex: false,
      async prepare(git) {
        const [{ tree }, headNow] = await Promise.all([
          takeSnapshot(git, checkout.gitDir, worktree),
          readTip(git, 'HEAD'),
        ]);
        if (tree !== tip.tree || (headNow ?? head).commit !== head.commit)
          throw operationError(`${worktree.path} changed while it was being updated.`, { changed: true });
      },
      refs: [ref, ownRefs(worktree).landed],
      async commit() {
        await updateRefs(checkout.git, `follow ${worktree.base}`, [
          branch ? `update ${ref} ${target.commit} ${branch.commit}` : `create ${ref} ${target.commit}`,
          `delete ${ownRefs(worktree).landed}`,
        ]);
        if (snapshot.headRef !== ref) await checkout.git.run(['symbolic-ref', 'HEAD', ref]);
      },
    }).catch(async (error: unknown) => {
      if (!mayBeHalfDone(error)) await restoreLeftovers(checkout);
      throw error;
    });
    if (snapshot.unfinished) await checkout.git.script(`update ${worktree.path}`, FORGET_COMMAND, [checkout.gitDir]);
  }
  if (target.commit === work.base.commit) await forgetSuspects(checkout);
  await restoreLeftovers(checkout);
  return checkout.git.site.hardened ? notes : [...notes, ...(await fillSubmodules(checkout.git, spared))];
}
