import { relative, resolve } from 'node:path/posix';
import { endOf, oneLine } from '../core/text.ts';
import type { Worktree } from '../core/worktree.ts';
import { complaintOf } from '../host/host.ts';
import { failure, type Git } from './git.ts';
import { copyHooks } from './hooks.ts';
import { copyIncludedFiles } from './included-files.ts';
import { dismantle, locate, openCheckout, type Checkout, type Repository } from './repository.ts';
import { fillSubmodules } from './submodules.ts';

/** The folder in the checkout at `path` that corresponds to the session's root. */
export const directoryIn = (path: string, worktree: Worktree): string =>
  resolve(path, relative(worktree.path, worktree.directory));

/** Makes a checkout that is ready to run, or finishes one that was begun. */
export async function populate(
  repository: Repository,
  worktree: Worktree,
  path: string,
  start: { branch: string } | { commit: string },
): Promise<{ checkout: Checkout; warnings: string[] }> {
  const { site, git, commonDir } = repository;
  const warnings: string[] = [];
  let { gitDir, ...place } = await locate(site, commonDir, path);
  // After a power cut, a checkout that git had finished can still have empty files.
  if (!gitDir || !place.exists || !place.hasIndex || !(await isFlushed(git, gitDir))) {
    if (gitDir) await dismantle(site, { gitDir, ...place });
    const where = 'branch' in start ? ['--', path, start.branch] : ['--detach', '--', path, start.commit];
    const result = await git.attempt(['worktree', 'add', '--quiet', ...where]);
    ({ gitDir, ...place } = await locate(site, commonDir, path));
    if (!gitDir || !place.hasIndex) throw failure(`create the worktree ${path}`, result);
    if (result.code !== 0) warnings.push(`The post-checkout hook failed: ${endOf(oneLine(complaintOf(result)), 500)}`);
  }
  const checkout = await openCheckout(repository, path, gitDir);
  warnings.push(...(await furnish(repository, worktree, checkout, { withHooks: 'branch' in start })));
  if ('branch' in start) await git.script(`flush the files of ${path}`, FLUSH, [path, gitDir]);
  return { checkout, warnings };
}

/** Adds what git does not check out by itself. Returns warnings. */
export async function furnish(
  repository: Repository,
  worktree: Worktree,
  checkout: Checkout,
  { withHooks = false } = {},
) {
  const { site, git, commonDir } = repository;
  const path = checkout.git.folder;
  const source = await locate(site, commonDir, git.folder);
  const user = source.gitDir ? (await openCheckout(repository, git.folder, source.gitDir)).git : git;
  const warnings = [
    ...(await fillSubmodules(checkout.git)),
    ...(await copyIncludedFiles(user, checkout.git, worktree)),
  ];
  if (withHooks) await copyHooks(user, checkout.git);
  // The session's root may hold nothing that is committed.
  await git.script(`make the folder for ${path}`, 'mkdir -p "$1"', [directoryIn(path, worktree)]);
  return warnings;
}

/** Where `sync` takes no path, it flushes every disk. */
const FLUSH = 'sync -f "$1"; : >"$2/muster-flushed"';

const isFlushed = async (git: Git, gitDir: string): Promise<boolean> =>
  (await git.script(`inspect ${gitDir}`, 'if [ -e "$1/muster-flushed" ]; then printf y; fi', [gitDir])) !== '';
