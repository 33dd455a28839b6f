import { join, resolve } from 'node:path/posix';
import { validationError } from '../core/errors.ts';
import { counted } from '../core/text.ts';
import type { Worktree } from '../core/worktree.ts';
import { complaintOf } from '../host/host.ts';
import type { WorktreeWish } from '../ports/landing.ts';
import { gitIn } from './environment.ts';
import { branchRef, fieldsOf, type Git, type GitSite } from './git.ts';
import { named } from './phrases.ts';
import { checkoutsIn, freeBranchName, isBranchName, readRefs } from './refs.ts';
import { startOnRemote } from './remote.ts';
import { commonDirOf, openCheckout, openRepository, requireVersion } from './repository.ts';

const PRINT_CHECKOUTS = `for entry in "$1"/*/.git; do if [ -e "$entry" ]; then printf '%s\\0' "\${entry%/.git}"; fi; done`;

/** `git init` would damage a bare repository, or make one around the real checkouts, so it is advised last. */
async function adviceFor(git: Git, root: string, complaint: string): Promise<string> {
  const listed = await git.attempt(['-C', root, 'worktree', 'list', '--porcelain', '-z']);
  const checkouts =
    listed.code === 0
      ? checkoutsIn(listed.stdout).flatMap(({ path, isBare }) => (isBare ? [] : path))
      : fieldsOf(await git.script(`look into ${root}`, PRINT_CHECKOUTS, [root]));
  if (checkouts.length > 0) return `Make the session in a checkout instead, such as ${named(checkouts)}`;
  if (listed.code === 0) return 'Add a checkout with "git worktree add", and make the session there';
  return complaint.includes('not a git repository (or any') ? 'Run "git init" there and commit' : 'Put that right';
}

async function discover(site: GitSite, root: string) {
  const git = gitIn(site, '/');
  // One call each, since a folder's name may hold a line break.
  const find = async (option: string) => {
    const result = await git.attempt(['-C', root, 'rev-parse', '--path-format=absolute', option]);
    if (result.code === 0) return result.stdout.slice(0, -1);
    const complaint = complaintOf(result);
    throw validationError(
      `A worktree needs a git checkout, and ${root} is not in one (${complaint}). ${await adviceFor(git, root, complaint)}, or do without a worktree.`,
    );
  };
  requireVersion((await git.attempt(['version'])).stdout);
  const top = await find('--show-toplevel');
  const [gitDir, prefix] = await Promise.all([find('--git-dir'), find('--show-prefix')]);
  return { top, gitDir, prefix, commonDir: site.hardened ? commonDirOf(gitDir) : await find('--git-common-dir') };
}

export async function uncommittedPaths(git: Git, prefix: string): Promise<string[]> {
  const options = ['--porcelain', '-z', '--no-renames', '--untracked-files=all', '--ignore-submodules=dirty'];
  const placeholders = git.site.placeholders.map((name) => `?? ${join(prefix, name)}`);
  return (await git.fields(['status', ...options]))
    .filter((entry) => !placeholders.includes(entry))
    .map((entry) => entry.slice('?? '.length))
    .filter((path) => !git.site.isLitter(path));
}

export async function describeFolder(site: GitSite, folder: string): Promise<string | null> {
  if ((await gitIn(site, '/').attempt(['-C', folder, 'rev-parse', '--verify', 'HEAD'])).code !== 0) return null;
  const { top, gitDir, prefix, commonDir } = await discover(site, folder);
  const { git } = await openCheckout(await openRepository(site, { repository: top, commonDir }), top, gitDir);
  const [branch, paths, commits] = await Promise.all([
    git.ask(['symbolic-ref', '-q', '--short', 'HEAD']),
    uncommittedPaths(git, prefix),
    git.line(['rev-list', '--no-commit-header', '--max-count=5', '--format=%h %<(80,trunc)%s', 'HEAD', '--']),
  ]);
  const uncommitted = paths.length > 0 ? `Not committed: ${named(paths)}.` : 'Everything is committed.';
  return `On ${branch ?? 'a detached HEAD'}. ${uncommitted}\nThe last commits:\n${commits.replaceAll(/ +$/gm, '')}`;
}

/** Settles where a worktree will be and what it starts from. It changes nothing. */
export async function planWorktree(
  site: GitSite,
  wish: WorktreeWish,
): Promise<{ worktree: Worktree; warnings: string[] }> {
  const { top, gitDir, prefix, commonDir } = await discover(site, wish.root);
  const { git } = await openCheckout(await openRepository(site, { repository: top, commonDir }), top, gitDir);
  const [branches, headRef, isValid, leftOut] = await Promise.all([
    readRefs(git, ['refs/heads']),
    git.ask(['symbolic-ref', '-q', 'HEAD']),
    isBranchName(git, wish.branch),
    uncommittedPaths(git, prefix),
  ]);
  if (!isValid) throw validationError(`Git does not allow the branch name "${wish.branch}". Choose another.`);
  const nameOf = (ref: string) => ref.slice(branchRef('').length);
  const base = wish.base ?? (headRef && nameOf(headRef));
  if (base === null)
    throw validationError(`${top} is on a detached HEAD. Check out a branch there, or name one as the base.`);
  const { remote } = wish;
  const baseCommit = remote
    ? await startOnRemote(git, { commonDir, remote, base })
    : branches.get(branchRef(base))?.commit;
  if (!baseCommit && (branchRef(base) === headRef || branches.size === 0))
    throw validationError(`${top} has no commit to start a worktree from. Make a first commit.`);
  if (!baseCommit)
    throw validationError(
      `${top} has no local branch "${base}". Choose the base from ${named([...branches.keys()].map(nameOf))}.`,
    );
  const path = resolve(wish.path);
  const branch = freeBranchName(wish.branch, branches.keys());
  const warning = `The worktree starts from ${remote ? `${remote}/` : ''}${base} at ${baseCommit.slice(0, 12)}, without ${counted(leftOut.length, 'uncommitted change')} in ${top}: ${named(leftOut)}.`;
  return {
    worktree: { repository: top, commonDir, path, directory: resolve(path, prefix), branch, base, baseCommit, remote },
    warnings: leftOut.length > 0 ? [warning] : [],
  };
}
