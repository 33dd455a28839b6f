// An interrupted update is always undone, never finished. If someone has edited one of its files meanwhile, that file
// then holds at most more than it should, and never looks as if it took a change back.
import { UnfinishedUpdate } from '../core/passing-errors.ts';
import { flushFiles } from './disk.ts';
import { asInput, type Git } from './git.ts';
import { openCheckout, type Repository } from './repository.ts';
import { addSuspects } from './suspects.ts';
import { changedEntries, changedPaths, GITLINK_MODE, type Change, type Entry } from './tree-changes.ts';
import {
  privateIndex,
  readRecords,
  recordPath,
  releaseIndex,
  releaseRefs,
  type UpdateRecord,
} from './update-records.ts';

// Git removes a file and then writes the new one from its start, so that is all that an interruption can leave.
const PRINT_CUT = `
for path; do
  if [ ! -f "./$path" ] || [ -L "./$path" ]; then continue; fi
  size=$(wc -c <"./$path")
  for tree in "$FROM" "$TO"; do
    if [ $size = 0 ] || git cat-file --filters "$tree:$path" 2>/dev/null | head -c $size | cmp -s - "./$path"; then
      printf '%s\\0' "$path"; break
    fi
  done
done`;

export const REMOVE_FILES = `
for path; do
  rm -f "./$path"
  case $path in */*) rmdir -p "./\${path%/*}" 2>/dev/null || : ;; esac
done`;

const PRINT_ABSENT = `for path; do if [ ! -e "./$path" ] && [ ! -L "./$path" ]; then printf '%s\\0' "$path"; fi; done`;

/** Call it in the repository's change queue, where no update that has a record is still under way. */
export async function undoInterrupted(repository: Repository, which: (record: UpdateRecord) => boolean): Promise<void> {
  for (const record of (await readRecords(repository.site)).filter(which)) {
    await releaseRefs(repository.site, record);
    await undoUpdate(repository, record);
  }
}

/** Puts back what the record says may have been written, and then drops the record. */
export async function undoUpdate(repository: Repository, record: UpdateRecord): Promise<void> {
  const { site } = repository;
  try {
    await releaseIndex(site, record);
    if (record.change && (await isThere(repository.git, record))) {
      const checkout = await openCheckout(repository, record.path, record.gitDir);
      const touched = await putBack(checkout.git, record.gitDir, record.change);
      if (record.path === record.author) await addSuspects(checkout, touched);
      await releaseIndex(site, record);
    }
    await site.host.remove(recordPath(site, record));
  } catch (error) {
    throw new UnfinishedUpdate(record.path, recordPath(site, record), error);
  }
}

async function isThere(git: Git, { path, gitDir }: UpdateRecord): Promise<boolean> {
  const script = 'if [ -e "$1/.git" ] && [ -d "$2" ]; then printf y; fi';
  return (await git.script(`look for ${path}`, script, [path, gitDir])) !== '';
}

/** Gives the paths that someone has changed since, and that were therefore left as they are. */
async function putBack(git: Git, gitDir: string, change: NonNullable<UpdateRecord['change']>): Promise<string[]> {
  const { head, from, to, spared } = change;
  // What a commit has changed since then stays, whether that was the update's own commit or someone else's.
  const [all, committed, notAsMeant] = await Promise.all([
    changedEntries(git, from, to),
    changedPaths(git, head, 'HEAD').then((paths) => new Set(paths)),
    changedPaths(git, to, 'HEAD').then((paths) => new Set(paths)),
  ]);
  const touched = all.map(({ path }) => path).filter((path) => committed.has(path) && notAsMeant.has(path));
  const settled = new Set([...spared, ...committed]);
  const changes = all.filter(({ path }) => !settled.has(path));
  if (changes.length === 0) return touched;
  const edited = await restoreFiles(git.with({ GIT_INDEX_FILE: privateIndex(gitDir), FROM: from, TO: to }), changes);
  await restoreIndex(git, changes, to);
  return [...touched, ...edited];
}

async function restoreIndex(git: Git, changes: readonly Change[], to: string): Promise<void> {
  const unlike = new Set(
    await git.fields(['diff-index', '--cached', '-z', '--name-only', '--ignore-submodules=none', to]),
  );
  const staged = changes.filter(({ path }) => !unlike.has(path));
  if (staged.length === 0) return;
  const removal = { mode: '0', id: '0'.repeat(to.length) };
  await stage(git, staged, ({ before }) => before ?? removal);
  await git.ask(['update-index', '-q', '--ignore-submodules', '--unmerged', '--refresh']);
}

/** A file that is neither whole nor cut short has been edited since, and stays. Gives those. */
async function restoreFiles(git: Git, changes: readonly Change[]): Promise<string[]> {
  const written = await compareFiles(git, changes, 'after');
  // This comes second, since the files are then restored from its index.
  const kept = await compareFiles(git, changes, 'before');
  const intact = new Set(kept.same);
  const doubtful = [...new Set([...written.other, ...kept.other])].filter((path) => !intact.has(path));
  const whole = new Set(written.same.filter((path) => !intact.has(path)));
  const cut = await git.scriptOver(
    `read the files of ${git.folder}`,
    PRINT_CUT,
    doubtful.filter((path) => !whole.has(path)),
  );
  await git.scriptOver(`remove the new files from ${git.folder}`, REMOVE_FILES, [...whole, ...cut]);
  const absent = await git.scriptOver(`look into ${git.folder}`, PRINT_ABSENT, kept.all);
  if (absent.length > 0) await git.run(['checkout-index', '-z', '--stdin'], asInput(absent));
  await flushFiles(git, absent);
  const removed = new Set([...whole, ...cut]);
  return doubtful.filter((path) => !removed.has(path));
}

/** Fills the private index with one side of the changes, and sorts the files that exist by whether they match it. */
async function compareFiles(git: Git, changes: readonly Change[], side: 'before' | 'after') {
  const files = changes.filter((change) => change[side] && change[side].mode !== GITLINK_MODE);
  await git.run(['read-tree', '--empty']);
  await stage(git, files, (change) => change[side]);
  await git.ask(['update-index', '-q', '--refresh']);
  const [unlike, other] = await Promise.all([
    git.fields(['diff-files', '-z', '--name-only']),
    git.fields(['diff-files', '-z', '--name-only', '--diff-filter=M']),
  ]);
  const all = files.map(({ path }) => path);
  const differing = new Set(unlike);
  return { all, other, same: all.filter((path) => !differing.has(path)) };
}

async function stage(git: Git, changes: readonly Change[], pick: (change: Change) => Entry | null): Promise<void> {
  const lines = changes.flatMap((change) => {
    const entry = pick(change);
    return entry ? `${entry.mode} ${entry.id}\t${change.path}` : [];
  });
  await git.run(['update-index', '-z', '--index-info'], asInput(lines));
}
