// Fetching and pushing, with the user's own git credentials.
import { operationError, validationError } from '../core/errors.ts';
import { endOf, oneLine } from '../core/text.ts';
import type { Worktree } from '../core/worktree.ts';
import { complaintOf, type RunResult } from '../host/host.ts';
import { gitIn } from './environment.ts';
import { baseRef, branchRef, linesOf, type Git, type GitSite } from './git.ts';
import { named } from './phrases.ts';
import { inRemoteQueue } from './queues.ts';
import { isBranchName, readTip } from './refs.ts';

interface RemoteBranch {
  commonDir: string;
  remote: string;
  base: string;
}

/** A connection that has dropped would otherwise hang until git's own time limit. */
const GIVE_UP_WHEN_STALLED = ['-c', 'http.lowSpeedLimit=1', '-c', 'http.lowSpeedTime=60'];
const NO_ACCESS =
  /Authentication failed|could not read (Username|Password)|Permission denied|Host key verification|error: 40[13]/i;
const NO_SUCH_BRANCH = /couldn't find remote ref/;

/** A remote's URL may hold a token. */
function complaint(result: RunResult): string {
  const words = oneLine(complaintOf(result)).replaceAll(/(?<=:\/\/)[^\s/]*@/g, '');
  const advice = NO_ACCESS.test(words)
    ? ' Git needs credentials that work without a prompt, such as an ssh agent or a credential helper.'
    : '';
  return endOf(words, 1000) + advice;
}

export async function findRemote(site: GitSite, root: string): Promise<{ remote: string; url: string }> {
  const git = gitIn(site, root);
  const listing = await git.attempt(['remote']);
  if (listing.code !== 0) throw validationError(`${root} is not in a git repository (${complaint(listing)}).`);
  const remotes = linesOf(listing.stdout);
  if (remotes.length === 0)
    throw validationError(`The repository in ${root} has no remote. Add one with "git remote add origin <url>".`);
  const branch = await git.ask(['symbolic-ref', '-q', '--short', 'HEAD']);
  const followed = branch && (await git.ask(['config', `branch.${branch}.remote`]));
  const remote =
    [followed, 'origin'].find((name) => name && remotes.includes(name)) ?? (remotes.length === 1 && remotes[0]);
  if (!remote)
    throw validationError(
      `The repository in ${root} has the remotes ${named(remotes)}, and its branch follows none. Choose one with "git branch --set-upstream-to".`,
    );
  return { remote, url: await git.line(['remote', 'get-url', '--', remote]) };
}

/** Null if the remote has no such branch. */
function fetchBranch(git: Git, from: RemoteBranch): Promise<string | null> {
  const { remote, base } = from;
  const options = ['--quiet', '--no-tags', '--no-write-fetch-head', '--no-recurse-submodules', '--no-auto-maintenance'];
  return inRemoteQueue(git.site, from, async () => {
    const refspec = `+${branchRef(base)}:${baseRef(from)}`;
    const result = await git.attempt([...GIVE_UP_WHEN_STALLED, 'fetch', ...options, '--', remote, refspec]);
    if (result.code === 0) return git.line(['rev-parse', baseRef(from)]);
    if (NO_SUCH_BRANCH.test(result.stderr)) return null;
    throw operationError(`Could not fetch ${base} from ${remote}: ${complaint(result)}`);
  });
}

/** While the remote cannot be reached, what was last fetched will do. */
export async function startOnRemote(git: Git, from: RemoteBranch): Promise<string> {
  const commit =
    (await isBranchName(git, from.base)) &&
    (await fetchBranch(git, from).catch(async (error: unknown) => {
      const last = await readTip(git, baseRef(from));
      if (!last) throw error;
      return last.commit;
    }));
  if (commit) return commit;
  throw validationError(
    `${from.remote} has no branch "${from.base}" for pull requests to go to. Name another as the base, or push it.`,
  );
}

function remoteOf({ remote, commonDir, base }: Worktree): RemoteBranch {
  if (!remote) throw new Error('This worktree lands on a local branch');
  return { remote, commonDir, base };
}

/** As the user's own would, this git finds its repository from the folder, so that hooks can too. */
const usersGit = (site: GitSite, { repository }: Worktree): Git => gitIn(site, repository);

export async function fetchBranches(site: GitSite, worktree: Worktree, branch?: string): Promise<string | null> {
  const [git, from] = [usersGit(site, worktree), remoteOf(worktree)];
  if (!(await fetchBranch(git, from))) throw operationError(`${from.remote} no longer has the branch ${from.base}.`);
  return branch ? fetchBranch(git, { ...from, base: branch }) : null;
}

/** False if the remote's branch has commits that this one lacks. */
export async function push(site: GitSite, worktree: Worktree, commit: string, branch: string): Promise<boolean> {
  const { remote, base } = remoteOf(worktree);
  if (branch === base) throw new Error('Muster never pushes to the base');
  return inRemoteQueue(site, worktree, () => pushWith(usersGit(site, worktree), { remote, commit, branch }));
}

export async function rehearsePush(site: GitSite, root: string, remote: string): Promise<void> {
  await pushWith(gitIn(site, root), { remote, commit: 'HEAD', branch: 'muster/doctor' }, '--dry-run', '--no-verify');
}

async function pushWith(
  git: Git,
  { remote, commit, branch }: Record<'remote' | 'commit' | 'branch', string>,
  ...more: string[]
) {
  const options = ['--porcelain', '--no-follow-tags', '--recurse-submodules=no', ...more];
  const result = await git.attempt([
    ...GIVE_UP_WHEN_STALLED,
    'push',
    ...options,
    '--',
    remote,
    `${commit}:${branchRef(branch)}`,
  ]);
  if (result.code === 0) return true;
  if (/\[rejected\] \((fetch first|non-fast-forward)\)/.test(result.stdout)) return false;
  const isRefused = result.stdout.includes('[remote rejected]') || result.stderr.includes('failed to push some refs');
  const what = isRefused ? `The push of ${branch} to ${remote} was refused` : `Could not push to ${remote}`;
  const reason = /\[remote rejected\] (.*)/.exec(result.stdout)?.[1] ?? '';
  throw operationError(`${what}: ${complaint({ ...result, stderr: `${complaintOf(result)} ${reason}` })}`);
}
