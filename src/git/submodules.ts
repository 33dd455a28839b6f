import { join } from 'node:path/posix';
import { operationError } from '../core/errors.ts';
import { endOf, oneLine } from '../core/text.ts';
import { complaintOf } from '../host/host.ts';
import { gitIn } from './environment.ts';
import { literal, type Git } from './git.ts';
import { named } from './phrases.ts';
import { readIndex, type Gitlink } from './snapshot.ts';
import { changedEntries, GITLINK_MODE } from './tree-changes.ts';
import type { Work } from './work.ts';

const PRINT_FILLED = `for path; do if [ -d "./$path" ] && [ -n "$(ls -A "./$path")" ]; then printf '%s\\0' "$path"; fi; done`;

export async function filledAmong(git: Git, gitlinks: readonly Gitlink[]): Promise<Gitlink[]> {
  const paths = gitlinks.map(({ path }) => path);
  const filled = await git.scriptOver('look into the submodules', PRINT_FILLED, paths);
  return gitlinks.filter(({ path }) => filled.includes(path));
}

/** Never for a hardened site: it obeys the submodule's configuration. */
export function gitInSubmodule(parent: Git, path: string): Git {
  const folder = join(parent.folder, path);
  return gitIn(parent.site, folder).with({ GIT_DIR: join(folder, '.git') });
}

async function holdsWork(parent: Git, path: string, published: readonly string[]): Promise<boolean> {
  const git = gitInSubmodule(parent, path);
  const own = ['HEAD', '--branches', 'refs/stash'];
  const answers = await Promise.all([
    git.attempt(['status', '--porcelain', '--untracked-files=normal', '--ignore-submodules=all']),
    git.attempt(['rev-list', '-1', '--ignore-missing', ...own, '--not', '--remotes', ...published, '--']),
  ]);
  if (answers.some(({ code, stdout }) => code !== 0 || stdout !== '')) return true;
  for (const inner of await filledAmong(git, (await readIndex(git)).gitlinks))
    if (await holdsWork(git, inner.path, [inner.commit])) return true;
  return false;
}

/** Submodules and nested repositories with something that exists nowhere else. Unable to look, it assumes so. */
export async function repositoriesWithWork({ files, base, worktree }: Work): Promise<string[]> {
  if (!files) return [];
  const { git } = files.checkout;
  const found = [...files.snapshot.nested];
  for (const { path } of await filledAmong(git, files.snapshot.gitlinks)) {
    const pinned = await Promise.all(
      [base.commit, worktree.baseCommit].map((commit) => git.ask(['rev-parse', '-q', '--verify', `${commit}:${path}`])),
    );
    const published = pinned.filter((commit) => commit !== null);
    if (git.site.hardened || (await holdsWork(git, path, published))) found.push(path);
  }
  return found;
}

/** The submodules that have moved on from the commit that the index names. A snapshot does not see that. */
export async function advancedSubmodules({ files }: Work): Promise<string[]> {
  if (!files || files.checkout.git.site.hardened) return [];
  const { git } = files.checkout;
  const found: string[] = [];
  for (const { path, commit } of await filledAmong(git, files.snapshot.gitlinks)) {
    const args = ['rev-list', '-1', '--ancestry-path', `${commit}..HEAD`, '--'];
    if ((await gitInSubmodule(git, path).attempt(args)).stdout !== '') found.push(path);
  }
  return found;
}

const UNDO_FILLING = `
if git rev-parse -q --verify HEAD >/dev/null; then git clean -qfd; git reset -q --hard --recurse-submodules; fi`;

/** Checks out the commits that the index names, apart from in the submodules to `spare`. Returns warnings. */
export async function fillSubmodules(git: Git, spare: readonly string[] = []): Promise<string[]> {
  const gitlinks = (await readIndex(git)).gitlinks.filter(({ path }) => !spare.includes(path));
  const paths = gitlinks.map(({ path }) => path);
  if (paths.length === 0) return [];
  const advice = `Run "git submodule update --init --recursive" in ${git.folder}.`;
  if (git.site.hardened)
    return [`Submodules (${named(paths)}) are not filled at this security level, as git could run code. ${advice}`];
  const options = ['--init', '--recursive', '--checkout'];
  const result = await git.attempt(['submodule', '--quiet', 'update', ...options, '--', ...paths.map(literal)]);
  if (result.code === 0) return [];
  // These held no work before, so whatever differs in them now is what the update left.
  for (const { path } of await filledAmong(git, gitlinks))
    await gitInSubmodule(git, path).script(`put ${path} back`, UNDO_FILLING);
  return [`Submodules (${named(paths)}) could not be filled: ${endOf(oneLine(complaintOf(result)), 500)} ${advice}`];
}

/** Refuses a tree that points a submodule at a commit which nobody else could fetch. */
export async function requirePublishedGitlinks({ repository, files, base }: Work, tree: string): Promise<void> {
  for (const { path, after } of await changedEntries(repository.git, base.tree, tree)) {
    if (after?.mode !== GITLINK_MODE) continue;
    const commit = after.id;
    const change = `The work points the submodule ${path} at ${commit}`;
    if (repository.site.hardened)
      throw operationError(`${change}, which cannot be verified at this security level. Merge it yourself.`, {
        paths: [path],
        untidy: true,
      });
    const args = ['for-each-ref', '--count=1', `--contains=${commit}`, 'refs/remotes'];
    const answers = await Promise.all(
      [repository.git, ...(files ? [files.checkout.git] : [])].map((git) => gitInSubmodule(git, path).attempt(args)),
    );
    if (!answers.some(({ code, stdout }) => code === 0 && stdout !== ''))
      throw operationError(`${change}, which is on none of its remote branches. Push that commit, then merge again.`, {
        paths: [path],
      });
  }
}
