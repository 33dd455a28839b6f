import { randomUUID } from 'node:crypto';
import { join, relative } from 'node:path/posix';
import { securityError } from '../core/errors.ts';
import type { Worktree } from '../core/worktree.ts';
import { asInput, fieldsOf, type Git } from './git.ts';
import type { Checkout } from './repository.ts';
import { GITLINK_MODE } from './tree-changes.ts';

export interface Gitlink {
  path: string;
  commit: string;
}

/** A checkout's files as they are now, committed or not. */
export interface Snapshot {
  tree: string;
  /** The branch that is checked out, as a full ref, or null on a detached HEAD. */
  headRef: string | null;
  /** A git command that has stopped halfway, and the paths that it left in conflict. */
  unfinished: string | null;
  unresolved: string[];
  gitlinks: Gitlink[];
  /** Untracked repositories, which a tree cannot hold. */
  nested: string[];
  placeholders: string[];
}

/** Prints the command that is under way in the git folder `$1`. */
export const PRINT_UNFINISHED = `
for mark in rebase-merge:rebase rebase-apply:rebase MERGE_HEAD:merge CHERRY_PICK_HEAD:cherry-pick REVERT_HEAD:revert; do
  if [ -e "$1/\${mark%:*}" ]; then printf %s "\${mark#*:}"; break; fi
done`;

/** Copies the index of the git folder `$1`. The copy keeps its time, from which git tells which entries to distrust. */
export const COPY_INDEX = `
if [ -f "$1/index" ]; then cp -p "$1/index" "$GIT_INDEX_FILE"; else git read-tree HEAD; fi`;

const PREPARE = `${COPY_INDEX}
printf '%s\\0' "$(git symbolic-ref -q HEAD || :)"
${PRINT_UNFINISHED}
printf '\\0'; shift
for path; do if [ -f "$path" ] && [ ! -s "$path" ]; then find "./$path" -prune ! -perm -200 -print0; fi; done`;

export async function readIndex(git: Git): Promise<{ gitlinks: Gitlink[]; unresolved: string[] }> {
  const gitlinks: Gitlink[] = [];
  const unresolved = new Set<string>();
  for (const entry of await git.fields(['ls-files', '--stage', '-z'])) {
    const tab = entry.indexOf('\t');
    const [mode, commit = '', stage] = entry.slice(0, tab).split(' ');
    const path = entry.slice(tab + 1);
    // Git checks a path when it enters the index, and trusts an index that was written some other way.
    if (/^\/|(^|\/)(\.\.|\.git)(\/|$)/i.test(path))
      throw securityError(`The index of ${git.folder} names ${path}, which is outside it. Run "git reset" there.`);
    if (stage !== '0') unresolved.add(path);
    else if (mode === GITLINK_MODE) gitlinks.push({ path, commit });
  }
  return { gitlinks, unresolved: [...unresolved] };
}

/** Lends `use` a git whose index is a new file, which is removed afterwards. */
export async function withPrivateIndex<Result>(
  checkout: Checkout,
  use: (git: Git) => Promise<Result>,
): Promise<Result> {
  const index = `${checkout.gitDir}/muster-index-${randomUUID()}`;
  try {
    return await use(checkout.git.with({ GIT_INDEX_FILE: index }));
  } finally {
    await checkout.git.site.host.remove(index);
  }
}

/** Takes a snapshot in a private index, and lends `use` a git that has that index. */
export const withSnapshot = <Result>(
  checkout: Checkout,
  worktree: Worktree,
  use: (snapshot: Snapshot, git: Git) => Promise<Result>,
): Promise<Result> =>
  withPrivateIndex(checkout, async (git) => use(await takeSnapshot(git, checkout.gitDir, worktree), git));

/** This avoids `git add`, which runs git inside submodules and so obeys their configuration. */
export async function takeSnapshot(git: Git, gitDir: string, worktree: Worktree): Promise<Snapshot> {
  const prefix = relative(worktree.path, worktree.directory);
  const candidates = git.site.placeholders.map((name) => join(prefix, name));
  const [headRef, unfinished, ...found] = fieldsOf(
    await git.script(`read ${git.folder}`, PREPARE, [gitDir, ...candidates]),
  );
  const placeholders = found.map((path) => path.slice('./'.length));
  const [{ gitlinks, unresolved }, modified, others] = await Promise.all([
    readIndex(git),
    git.fields(['diff-files', '--name-status', '-z', '--ignore-submodules=dirty']),
    git.fields(['ls-files', '-z', '--others', '--exclude-standard']),
  ]);
  const deleted: string[] = [];
  const changed = new Set(unresolved);
  for (let at = 0; at < modified.length; at += 2) {
    const [status, path = ''] = modified.slice(at, at + 2);
    if (status === 'D') deleted.push(path);
    // A submodule that merely lags behind must not undo the base's update of it, so only a staged move counts.
    else if (status === 'T' || !gitlinks.some((link) => link.path === path)) changed.add(path);
  }
  const untracked = others.filter((path) => !git.site.isLitter(path) && !placeholders.includes(path));
  const files = [...changed, ...untracked.filter((path) => !path.endsWith('/'))];
  if (deleted.length > 0) await git.run(['update-index', '--force-remove', '-z', '--stdin'], asInput(deleted));
  if (files.length > 0)
    await git.run(['update-index', '--add', '--remove', '--replace', '-z', '--stdin'], asInput(files));
  return {
    tree: await git.line(['write-tree']),
    headRef: headRef || null,
    unfinished: unfinished || null,
    unresolved,
    gitlinks,
    nested: untracked.filter((path) => path.endsWith('/')).map((path) => path.slice(0, -1)),
    placeholders,
  };
}
