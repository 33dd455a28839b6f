// What git leaves behind when a checkout moves to a commit that lacks an ignore rule or a submodule. Left in place, a
// secret or a build folder would count as the agent's next work.
import { basename } from 'node:path/posix';
import { asInput, fieldsOf, type Git } from './git.ts';
import { named } from './phrases.ts';
import type { Checkout } from './repository.ts';
import type { Snapshot } from './snapshot.ts';
import { filledAmong } from './submodules.ts';
import { changedEntries } from './tree-changes.ts';

export const asideFolder = (gitDir: string): string => `${gitDir}/muster-aside`;

const isIgnoreFile = (path: string): boolean => basename(path) === '.gitignore';

/** Asks about the paths on its input, in a folder that has only the ignore files of the tree `$1`. */
const PRINT_IGNORED = `
tree=$1; shift; GIT_DIR=$(git rev-parse --absolute-git-dir)
GIT_WORK_TREE=$(mktemp -d); export GIT_DIR GIT_WORK_TREE; trap 'rm -rf "$GIT_WORK_TREE"' EXIT; cd "$GIT_WORK_TREE"
for path; do mkdir -p "$(dirname "./$path")"; git cat-file blob "$tree:$path" >"./$path"; done
git check-ignore --no-index -z --stdin || [ $? = 1 ]`;

async function ignoredIn(git: Git, tree: string, paths: readonly string[]): Promise<string[]> {
  const rules = (await git.fields(['ls-tree', '-r', '-z', '--name-only', tree])).filter((path) => isIgnoreFile(path));
  return fieldsOf(await git.script('read the ignore rules', PRINT_IGNORED, [tree, ...rules], asInput(paths)));
}

/** What is ignored under `tree` and not under `target`. A folder stands for its files if that is true of them all. */
async function exposedBy(git: Git, tree: string, target: string): Promise<string[]> {
  const list = async (...more: string[]) =>
    (await git.fields(['ls-files', '-z', '--others', '--ignored', '--exclude-standard', ...more])).map(
      (path) => `./${path}`,
    );
  const [files, outermost] = await Promise.all([list(), list('--directory')]);
  const folders = new Set(outermost.filter((path) => path.endsWith('/')));
  const [before, after] = await Promise.all([
    ignoredIn(git, tree, [...new Set([...folders, ...files])]),
    ignoredIn(git, target, files),
  ]);
  const stays = new Set(after);
  const mixed = new Set(after.flatMap((path) => foldersAbove(path)));
  const exposed = new Set(before.filter((path) => !stays.has(path) && !mixed.has(path)));
  return [...exposed].filter((path) => !foldersAbove(path).some((folder) => exposed.has(folder)));
}

const foldersAbove = (path: string): string[] =>
  [...path.matchAll(/\/(?=.)/gs)].map(({ index }) => path.slice(0, index + 1));

// An earlier leftover of the same name is kept too. A submodule leaves its empty folder, so that it is not "deleted".
const SET_ASIDE = `
for path; do
  kept=$ASIDE/\${path%/}
  if [ ! -e "\${path%/}" ] && [ ! -L "\${path%/}" ]; then continue; fi
  mkdir -p "\${kept%/*}"; printf '%s\\0' "$path" >>"$ASIDE.list"
  if [ -e "$kept" ] || [ -L "$kept" ]; then mv "$kept" "$(mktemp -d "$ASIDE/earlier.XXXXXX")"; fi
  mv "\${path%/}" "$kept"
  if [ -n "$LEAVES_FOLDER" ]; then mkdir "$path"; fi
done`;

/** Call it before the checkout moves to `target`. Returns warnings. */
export async function setAsideLeftovers(
  { git, gitDir }: Checkout,
  { tree, gitlinks }: Snapshot,
  target: string,
  spared: readonly string[],
): Promise<string[]> {
  if (tree === target) return [];
  const changes = await changedEntries(git, tree, target);
  const mover = git.with({ ASIDE: asideFolder(gitDir) });
  const removed = new Set(changes.flatMap(({ path, after }) => (after || spared.includes(path) ? [] : path)));
  const submodules = await filledAmong(
    git,
    gitlinks.filter(({ path }) => removed.has(path)),
  );
  const folders = submodules.map(({ path }) => `./${path}`);
  await mover.with({ LEAVES_FOLDER: 'y' }).scriptOver('set submodules aside', SET_ASIDE, folders);
  if (!changes.some(({ path }) => isIgnoreFile(path))) return [];

  const exposed = await exposedBy(git, tree, target);
  if (exposed.length === 0) return [];
  await mover.scriptOver('set ignored files aside', SET_ASIDE, exposed);
  const names = named(exposed.map((path) => path.slice('./'.length)));
  return [`These files are no longer ignored here, so they wait in ${asideFolder(gitDir)}: ${names}.`];
}

const RESTORE = `
for path; do
  path=\${path%/}
  if [ -e "$path" ] || [ -L "$path" ]; then continue; fi
  if [ -e "$ASIDE/$path" ] || [ -L "$ASIDE/$path" ]; then mkdir -p "\${path%/*}"; mv "$ASIDE/$path" "$path"; fi
done
if [ -z "$(find "$ASIDE" ! -type d | head -n 1)" ]; then rm -rf "$ASIDE" "$ASIDE.list"; fi`;

/** Puts back what is ignored again. */
export async function restoreLeftovers({ git, gitDir }: Checkout): Promise<void> {
  const mover = git.with({ ASIDE: asideFolder(gitDir) });
  const list = await mover.script('read what was set aside', '[ ! -f "$ASIDE.list" ] || cat "$ASIDE.list"');
  if (!list) return;
  // Git gives up on a path that leads through a link, so that nothing is then moved through one.
  const { stdout } = await git.attempt(['check-ignore', '-z', '--stdin'], list);
  await mover.scriptOver('put ignored files back', RESTORE, fieldsOf(stdout));
}
