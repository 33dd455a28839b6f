import { operationError } from '../domain/errors.ts';
import { changedPaths } from './comparison.ts';
import { branchRef, type Git } from './git.ts';
import { named } from './phrases.ts';
import { ownRefs, readTip, type Tip, updateRefs } from './refs.ts';
import { withSnapshot } from './snapshot.ts';
import { fillSubmodules, repositoriesWithWork } from './submodules.ts';
import { missingCheckout, type Work } from './work.ts';

// Lists the untracked files at or under each path, or in the place of a folder that it needs.
const PRINT_OBSTACLES = `
for path; do
  shift; found=
  if [ -e "./$path" ] || [ -L "./$path" ]; then found=$path; fi
  while [ "$path" != "\${path%/*}" ]; do
    path=\${path%/*}
    if [ -L "./$path" ] || [ -f "./$path" ]; then found=$path; fi
  done
  if [ -n "$found" ]; then set -- "$@" "$found"; fi
done
if [ $# -gt 0 ]; then git --literal-pathspecs ls-files -z --others -- "$@"; fi`;

/** Takes the files and index from one tree to another, or refuses. Git itself would overwrite ignored files. */
export async function switchFiles(git: Git, from: string, to: string): Promise<void> {
  if (from === to) return;
  await git.ask(['update-index', '-q', '--ignore-submodules', '--unmerged', '--refresh']);
  const names = ['-z', '--name-only', '--ignore-submodules=all'];
  const [changed, added, unstaged, staged, unlikeTarget] = await Promise.all([
    changedPaths(git, from, to),
    changedPaths(git, from, to, '--diff-filter=A'),
    git.fields(['diff-files', ...names]),
    git.fields(['diff-index', '--cached', ...names, from]),
    git.fields(['diff-index', '--cached', ...names, to]),
  ]);
  const edited = new Set([...unstaged, ...staged]);
  // A path that is staged as it should become is left alone, which lets an interrupted switch be finished.
  const pending = new Set(unlikeTarget);
  const obstacles = await git.scriptOver(`look into ${git.folder}`, PRINT_OBSTACLES, added);
  const paths = [...new Set([...changed.filter((path) => edited.has(path) && pending.has(path)), ...obstacles])];
  if (paths.length > 0)
    throw operationError(
      `Uncommitted files in ${git.folder} would be overwritten: ${named(paths)}. Commit, stash or move them, then try again.`,
      { paths },
    );
  await git.run(['read-tree', '-m', '-u', '--no-recurse-submodules', from, to]);
}

const ADOPT_INDEX = `
mv -f "$GIT_INDEX_FILE" "$1/index"
cd "$1"; rm -rf rebase-merge rebase-apply sequencer MERGE_HEAD MERGE_MSG MERGE_MODE CHERRY_PICK_HEAD REVERT_HEAD`;

/**
 * Puts the agent's checkout on its branch at `target`, unless it has changed since `work` was read. The files go
 * first: if we are stopped there, they differ from the branch only by what the base has, which is not work.
 */
export async function moveCheckout(work: Work, target: Tip): Promise<string[]> {
  const { files, worktree, head, tip, branch } = work;
  if (!files) throw missingCheckout(worktree);
  const { checkout, snapshot } = files;
  const ref = branchRef(worktree.branch);
  const spared = await repositoriesWithWork(work);
  if (snapshot.headRef !== ref || head.commit !== target.commit || tip.tree !== target.tree || snapshot.unfinished) {
    await withSnapshot(checkout, worktree, async ({ tree }, git) => {
      const headNow = (await readTip(git, 'HEAD')) ?? head;
      if (tree !== tip.tree || headNow.commit !== head.commit)
        throw operationError(`${worktree.path} changed while it was being updated. Try again.`);
      await switchFiles(git, tree, target.tree);
      await git.script(`update ${worktree.path}`, ADOPT_INDEX, [checkout.gitDir]);
    });
    await updateRefs(checkout.git, `follow ${worktree.base}`, [
      branch ? `update ${ref} ${target.commit} ${branch.commit}` : `create ${ref} ${target.commit}`,
      `delete ${ownRefs(worktree).landed}`,
    ]);
    if (snapshot.headRef !== ref) await checkout.git.run(['symbolic-ref', 'HEAD', ref]);
  }
  return checkout.git.site.hardened ? [] : fillSubmodules(checkout.git, spared);
}
