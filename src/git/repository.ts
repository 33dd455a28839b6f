import { basename, dirname, resolve } from 'node:path/posix';
import { operationError, resourceError, securityError } from '../core/errors.ts';
import type { Worktree } from '../core/worktree.ts';
import { gitIn, pinnedGit } from './environment.ts';
import { fieldsOf, type Git, type GitSite } from './git.ts';

export interface Repository {
  site: GitSite;
  commonDir: string;
  /** For refs and objects. A checkout's files and index need `openCheckout`. */
  git: Git;
}

/** What is at a path, and what the repository has on record for it. */
export interface Place {
  path: string;
  exists: boolean;
  gitDir: string | null;
  hasIndex: boolean;
  /** It has a `.git` file. A folder that was deleted, and made again by a later write, has none. */
  hasLink: boolean;
  /** Its `.git` file points into the repository. */
  linksBack: boolean;
}

export interface Checkout {
  git: Git;
  gitDir: string;
}

const INSPECT = `
printf '%s\\0' "$(git version 2>/dev/null || :)"
if [ ! -d "$1/objects" ]; then printf 'gone\\0'; elif [ -s "$1/commondir" ]; then printf 'redirected\\0'; else printf 'sound\\0'; fi
if [ -d "$2" ]; then printf '%s\\0' "$2"; else printf '%s\\0' "$1"; fi`;

// Git records the real path, which has to be worked out even when the folder is gone.
const LOCATE = `
real=$2 rest=
while [ ! -d "\${real:-/}" ]; do rest=/\${real##*/}$rest; real=\${real%/*}; done
real=$(cd -P "\${real:-/}" && exec pwd -P); real=\${real%/}$rest
own=
for entry in "$1"/worktrees/* "$1"/worktrees/.[!.]*; do
  if [ ! -L "$entry" ] && [ -f "$entry/gitdir" ]; then
    case $(cat "$entry/gitdir") in "$real/.git") own=$entry ;; ../*) if [ "$entry/$(cat "$entry/gitdir")" -ef "$2/.git" ]; then own=$entry; fi ;; esac
  fi
done
printf '%s\\0' "$own"
if [ -d "$2" ] && [ ! -L "$2" ]; then printf y; fi; printf '\\0'
if [ -n "$own" ] && [ -f "$own/index" ]; then printf y; fi; printf '\\0'
if [ -f "$2/.git" ]; then printf %s "$(cat "$2/.git")"; fi; printf '\\0'`;

export function requireVersion(banner: string): void {
  const [, major = 0, minor = 0] = (/(\d+)\.(\d+)/.exec(banner) ?? []).map(Number);
  if (major > 2 || (major === 2 && minor >= 38)) return;
  const found = major ? `this is ${major}.${minor}` : 'none was found on the PATH';
  throw resourceError(`Worktrees need git 2.38 or later, and ${found}. Install a current git.`);
}

type Address = Pick<Worktree, 'repository' | 'commonDir'>;

export async function findRepository(site: GitSite, { repository, commonDir }: Address): Promise<Repository | null> {
  const [version = '', state, folder = commonDir] = fieldsOf(
    await gitIn(site, '/').script(`inspect ${commonDir}`, INSPECT, [commonDir, repository]),
  );
  requireVersion(version);
  if (state === 'gone') return null;
  // GIT_COMMON_DIR keeps the configuration safe from this file, but git follows it for branches regardless.
  if (state === 'redirected' && site.hardened)
    throw securityError(`${commonDir}/commondir points git at another repository. Remove that file, then try again.`);
  return { site, commonDir, git: await pinnedGit(site, folder, commonDir, commonDir) };
}

export async function openRepository(site: GitSite, address: Address): Promise<Repository> {
  const repository = await findRepository(site, address);
  if (repository) return repository;
  throw operationError(`The repository at ${address.commonDir} is gone. Put it back, or delete the agent.`);
}

export async function locate(site: GitSite, commonDir: string, path: string): Promise<Place> {
  const [gitDir, exists, hasIndex, link = ''] = fieldsOf(
    await gitIn(site, '/').script(`inspect ${path}`, LOCATE, [commonDir, resolve(path)]),
  );
  const target = resolve(path, link.replace(/^gitdir: /, ''));
  return {
    path,
    exists: Boolean(exists),
    gitDir: gitDir || null,
    hasIndex: Boolean(hasIndex),
    hasLink: link !== '',
    linksBack: dirname(target) === `${commonDir}/worktrees`,
  };
}

/** The common folder that goes with a git folder, by position alone. */
export const commonDirOf = (gitDir: string): string =>
  basename(dirname(gitDir)) === 'worktrees' ? dirname(dirname(gitDir)) : gitDir;

const RESTORE_COMMONDIR = `
if [ "$(cat "$1/commondir" 2>/dev/null)" != ../.. ]; then rm -f "$1/commondir"; set -C; echo ../.. >"$1/commondir"; fi`;

export async function openCheckout({ site, commonDir, git }: Repository, path: string, gitDir: string) {
  if (site.hardened && gitDir !== commonDir) await git.script(`repair ${gitDir}`, RESTORE_COMMONDIR, [gitDir]);
  return { git: await pinnedGit(site, path, gitDir, commonDir), gitDir } satisfies Checkout;
}

// A half-deleted checkout would look like work that deletes files, so the folder leaves its place in one step.
const DISMANTLE = `
erase() { rm -rf "$1" 2>/dev/null || { chmod -R u+rwX "$1"; rm -rf "$1"; }; }
erase "$1.muster-removing"
if [ -n "$3" ]; then mv "$1" "$1.muster-removing"; fi
if [ -n "$2" ]; then rm -rf "$2/modules"; rm -f "$2/gitdir"; erase "$2"; fi
erase "$1.muster-removing"
rmdir "$1" 2>/dev/null || :`;

/** Removes one worktree and the record of it. A folder that is not a worktree of the repository stays. */
export async function dismantle(site: GitSite, { path, exists, gitDir, linksBack }: Place): Promise<void> {
  const isOurs = exists && (gitDir !== null || linksBack);
  await gitIn(site, '/').script(`remove ${path}`, DISMANTLE, [resolve(path), gitDir ?? '', isOurs ? 'y' : '']);
}
