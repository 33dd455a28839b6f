import { join, relative } from 'node:path/posix';
import type { Worktree } from '../core/worktree.ts';
import { asInput, fieldsOf, type Git } from './git.ts';
import { named } from './phrases.ts';

const LIST = '.worktreeinclude';
const READ_LISTS = 'for list; do if [ -f "$list" ]; then cat "$list"; echo; fi; done';

// It prints what it cannot copy. A file that is there already may have been edited, and stays.
const COPY = `
for path; do
  target=$TARGET/$path
  if [ -e "$target" ] || [ -L "$target" ]; then continue; fi
  if [ -f "$path" ] && { [ -n "$FOLLOW_LINKS" ] || [ ! -L "$path" ]; } && mkdir -p "\${target%/*}" &&
    rm -f "$target.muster-copy" && cp -pL "$path" "$target.muster-copy" && mv "$target.muster-copy" "$target"
  then :; else rm -f "$target.muster-copy" || :; printf '%s\\0' "$path"; fi
done`;

/** Git gives up on a path that leads through a link, so that nothing is then copied through one. */
async function ignoredAmong(git: Git, paths: readonly string[]): Promise<string[]> {
  if (paths.length === 0) return [];
  return fieldsOf((await git.attempt(['check-ignore', '-z', '--stdin'], asInput(paths))).stdout);
}

/** Each path starts with `./`. Gives those that could not be copied. */
export const copyFiles = (source: Git, target: Git, paths: readonly string[]): Promise<string[]> =>
  source
    .with({ TARGET: target.folder, FOLLOW_LINKS: source.site.hardened ? '' : 'y' })
    .scriptOver(`copy files to ${target.folder}`, COPY, paths);

/** Copies the ignored files that `.worktreeinclude` names from the user's checkout. Returns warnings. */
export async function copyIncludedFiles(source: Git, target: Git, worktree: Worktree): Promise<string[]> {
  const lists = [LIST, join(relative(worktree.path, worktree.directory), LIST)].map((path) => `./${path}`);
  const patterns = await source.script(`read ${LIST}`, READ_LISTS, lists);
  if (!patterns) return [];
  const matches = await source.fields([
    'ls-files',
    '-z',
    '--others',
    '--ignored',
    `--exclude-per-directory=${LIST}`,
    '--',
    ':(exclude,glob)**/node_modules/**',
    ':(exclude,glob)**/node_modules',
  ]);
  // The prefix keeps a name from being read as an option or as pathspec magic.
  const wanted = await ignoredAmong(
    source,
    matches.map((path) => `./${path}`),
  );
  // A copy that the new checkout does not ignore would be merged as the agent's work.
  const safe = new Set(await ignoredAmong(target, wanted));
  const failed = await copyFiles(source, target, [...safe]);
  const exposed = wanted.filter((path) => !safe.has(path));
  const names = (paths: string[]) => named(paths.map((path) => path.slice('./'.length)));
  return [
    exposed.length > 0 && `Not copied, as ${worktree.base} does not ignore them: ${names(exposed)}. Commit .gitignore.`,
    failed.length > 0 && `Not copied, as they are not plain, readable files: ${names(failed)}.`,
    /^\/?(\*\*\/)?node_modules\/?\**\s*$/m.test(patterns) &&
      'node_modules is never copied or linked. Install it with setup_command.',
  ].filter((warning) => warning !== false);
}
