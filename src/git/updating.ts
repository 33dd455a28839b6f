// The one way in which Muster changes the files of a checkout that someone works in.
import { operationError } from '../core/errors.ts';
import { flushFiles, requireRoom } from './disk.ts';
import type { Git } from './git.ts';
import { named } from './phrases.ts';
import type { Checkout, Repository } from './repository.ts';
import { changedEntries, changedPaths } from './tree-changes.ts';
import { undoInterrupted, undoUpdate } from './undoing.ts';
import { OUR_LOCK, privateIndex, saveRecord, type UpdateRecord } from './update-records.ts';

export interface Update {
  /** The path of the agent's worktree for whose sake it is made. */
  author: string;
  head: string;
  from: string;
  to: string;
  /** Keeps other gits out from first to last. An agent that is between turns runs none. */
  locksIndex: boolean;
  /** Fills the private index of this git with the checkout's state, or throws if that is no longer `from`. */
  prepare(git: Git): Promise<void>;
  /** The refs that `commit` changes. */
  refs: string[];
  /** Moves the checkout's branch once its files are in place. If it throws, they go back. */
  commit(): Promise<void>;
}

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

const LOCK = `
if [ -e "$1/index.lock" ] || ! ln -s ${OUR_LOCK} "$1/index.lock"; then [ -e "$1/index.lock" ]; printf busy; fi`;

/** Records the update, then finishes or undoes it. Call it in the repository's change queue. */
export async function updateCheckout(repository: Repository, checkout: Checkout, update: Update): Promise<void> {
  const { site } = repository;
  const { gitDir } = checkout;
  await undoInterrupted(repository, (other) => other.gitDir === gitDir);
  const git = checkout.git.with({ GIT_INDEX_FILE: privateIndex(gitDir) });
  const shared = [...update.refs, 'packed-refs'].map((name) => `${repository.commonDir}/${name}.lock`);
  const refLocks = [...shared, `${gitDir}/HEAD.lock`];
  const record: UpdateRecord = { path: git.folder, gitDir, author: update.author, refLocks, change: null };
  try {
    await saveRecord(site, record);
    if (update.locksIndex) await lockIndex(checkout);
    await update.prepare(git);
    const paths = await requireNoEdits(git, update.from, update.to);
    if (paths.length > 0) {
      const switching = ['-m', '-u', '--no-recurse-submodules', update.from, update.to];
      // Git also refuses for edits that it was told to overlook, and an undo could take those for cut files.
      await git.run(['read-tree', '--dry-run', ...switching]);
      record.change = await planChange(git, update, paths);
      await saveRecord(site, record);
      await git.run(['read-tree', ...switching]);
      await flushFiles(git, paths);
    }
    await git.script(`update the index of ${git.folder}`, 'mv -f "$GIT_INDEX_FILE" "$1/index"', [gitDir]);
    await update.commit();
    record.change = null;
  } finally {
    await undoUpdate(repository, record);
  }
}

async function lockIndex({ git, gitDir }: Checkout): Promise<void> {
  if (!(await git.script(`lock ${git.folder}`, LOCK, [gitDir]))) return;
  throw operationError(
    `Another git is at work in ${git.folder}, such as a commit. If none is, remove ${gitDir}/index.lock.`,
    { busy: true },
  );
}

/** Gives the paths that have to be written. Git itself would overwrite ignored files. */
export async function requireNoEdits(git: Git, from: string, to: string): Promise<string[]> {
  if (from === to) return [];
  await git.ask(['update-index', '-q', '--ignore-submodules', '--unmerged', '--refresh']);
  const names = ['-z', '--name-only', '--ignore-submodules=all'];
  const [changed, added, unstaged, staged, unlikeTarget] = await Promise.all([
    changedPaths(git, from, to),
    changedPaths(git, from, to, '--diff-filter=A'),
    git.fields(['diff-files', ...names]),
    git.fields(['diff-index', '--cached', ...names, from]),
    git.fields(['diff-index', '--cached', '-z', '--name-only', '--ignore-submodules=none', to]),
  ]);
  const edited = new Set([...unstaged, ...staged]);
  // A path that is staged as it should become is left alone.
  const unlike = new Set(unlikeTarget);
  const pending = changed.filter((path) => unlike.has(path));
  const obstacles = await git.scriptOver(`look into ${git.folder}`, PRINT_OBSTACLES, added);
  const paths = [...new Set([...pending.filter((path) => edited.has(path)), ...obstacles])];
  if (paths.length === 0) return pending;
  throw operationError(
    `Uncommitted files in ${git.folder} would be overwritten: ${named(paths)}. Commit, stash or move them.`,
    { paths },
  );
}

async function planChange(git: Git, { head, from, to }: Update, paths: readonly string[]) {
  const pending = new Set(paths);
  const entries = await changedEntries(git, from, to);
  await requireRoom(
    git,
    entries.flatMap(({ path, after }) => (after && pending.has(path) ? after.id : [])),
  );
  return { head, from, to, spared: entries.flatMap(({ path }) => (pending.has(path) ? [] : path)) };
}
