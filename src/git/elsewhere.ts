// An agent may have done its task, or part of it, somewhere other than on its branch.
import { basename, dirname } from 'node:path/posix';
import { operationError } from '../core/errors.ts';
import { isWithin } from '../core/security.ts';
import { compareWithBase, mergeTrees } from './comparison.ts';
import { fieldsOf, linesOf } from './git.ts';
import { named } from './phrases.ts';
import { uncommittedPaths } from './plan.ts';
import { isAncestor, readTip } from './refs.ts';
import { locate, openCheckout } from './repository.ts';
import { untidy, type Work } from './work.ts';

/** Something that appeared while the agent had its task. Unless `isOwn`, it may as well be the user's. */
interface Trace {
  what: string;
  isOwn: boolean;
  /** Only the reflog has it, so the agent cannot remove it. */
  isAbandoned?: boolean;
}

const MAKES_COMMIT =
  /^(\w+) \S+ (commit|cherry-pick|revert|am|rebase.*\((pick|continue|squash|fixup|reword)\)|.*: Merge made)/;
const MOST_BRANCHES = 20;
const MOST_FILES = 200;

const PRINT_NEW_WORKTREES = `
for entry in "$1"/worktrees/*; do
  if [ -f "$entry/gitdir" ] && [ "$(date -r "$entry/gitdir" +%s)" -ge "$2" ]; then printf '%s\\0' "$(cat "$entry/gitdir")"; fi
done`;

const PRINT_CHANGED_SINCE = `
for path; do if [ -f "./$path" ] && [ "$(date -r "./$path" +%s)" -ge "$SINCE" ]; then printf '%s\\0' "$path"; fi; done`;

/**
 * If its worktree shows no change, the agent's own work elsewhere stops the merge. In every other case it is only asked
 * once, since what was found may be the user's, or a draft that it has given up.
 */
export async function requireNoWorkElsewhere(
  work: Work,
  task: { takenAt: number; isUnattended: boolean; wasAsked: boolean },
  { isEmpty }: { isEmpty: boolean },
): Promise<void> {
  const since = Math.floor(task.takenAt / 1000);
  const finders = [newCommits, newStashes, newWorktrees, ...(isEmpty ? [newEdits] : [])];
  const traces = (await Promise.all(finders.map((find) => find(work, since)))).flat();
  const list = (some: Trace[]) => named(some.map(({ what }) => what));
  const { path, branch } = work.worktree;
  const own = traces.filter(({ isOwn }) => isOwn);
  const lasting = own.filter(({ isAbandoned }) => !isAbandoned || !task.isUnattended);
  if (isEmpty && lasting.length > 0)
    throw untidy(
      `Nothing has changed in ${path}, but there is work in ${list(lasting)}. Bring it to ${branch}, or else remove it or have the task set to COMPLETE.`,
    );
  if ((isEmpty ? traces : own).length === 0 || !task.isUnattended || task.wasAsked) return;
  throw operationError(
    isEmpty
      ? `Nothing has changed in ${path}, but something has in ${list(traces)}. If that is your work, move it into your worktree. If it is not, leave it alone.`
      : `There is also work in ${list(own)}, which may not be on ${branch}. If the task needs it and it is not, bring it there.`,
    { untidy: true, asks: true },
  );
}

/** The commits that were made in the agent's checkout, and those among them that it left on a detached HEAD. */
async function madeHere({ files }: Work, since: number): Promise<{ made: Set<string>; left: string[] }> {
  const format = ['--no-show-signature', '--date=unix', '--format=%H %gd %gs'];
  const log = (await files?.checkout.git.run(['log', '--walk-reflogs', ...format, 'HEAD', '--'])) ?? '';
  const recent = linesOf(log).filter((line) => Number(/@\{(\d+)\}/.exec(line)?.[1]) >= since);
  const made = new Set(recent.flatMap((line) => MAKES_COMMIT.exec(line)?.[1] ?? []));
  const left = recent.flatMap((line) => /\} checkout: moving from ([\da-f]{40,}) /.exec(line)?.[1] ?? []);
  return { made, left: left.filter((commit) => made.has(commit)) };
}

async function newCommits(work: Work, since: number): Promise<Trace[]> {
  const { repository, worktree, tip } = work;
  const { git } = repository;
  const format = '--format=%(committerdate:unix) %(objectname) %(refname:lstrip=2)';
  const [listing, { made, left }] = await Promise.all([
    git.run(['for-each-ref', '--sort=-committerdate', format, 'refs/heads']),
    madeHere(work, since),
  ]);
  const branches = linesOf(listing).flatMap((line) => {
    const [time, commit = '', name = ''] = line.split(' ');
    const isOwn = made.has(commit);
    // Muster's own branches are the agents', and those on which it keeps what is left of earlier tasks.
    const isMusters = /^muster[/-]/.test(name) && (!isOwn || /-task_\d+(-\d+)?$/.test(name));
    const counts = Number(time) >= since && !isMusters && name !== worktree.base && name !== worktree.branch;
    return counts ? { commit, what: `the branch ${name}`, isOwn } : [];
  });
  const detached = left
    .filter((commit) => !listing.includes(commit))
    .map((commit) => ({ commit, what: `the commit ${commit.slice(0, 12)}`, isOwn: true, isAbandoned: true }));
  const traces: Trace[] = [];
  for (const trace of [...detached, ...branches].slice(0, MOST_BRANCHES)) {
    const theirs = (await isAncestor(git, trace.commit, tip.commit)) ? null : await readTip(git, trace.commit);
    if (!theirs || !(await compareWithBase(work, theirs))) continue;
    const { tree, conflicts } = await mergeTrees(git, tip.commit, theirs.commit);
    if (conflicts.length > 0 || tree !== tip.tree) traces.push(trace);
  }
  return traces;
}

async function newStashes({ repository: { git }, worktree }: Work, since: number): Promise<Trace[]> {
  if ((await git.ask(['rev-parse', '-q', '--verify', 'refs/stash'])) === null) return [];
  const log = await git.run([
    'log',
    '--walk-reflogs',
    '--no-show-signature',
    '--format=%ct %gd %gs',
    'refs/stash',
    '--',
  ]);
  return linesOf(log).flatMap((line) => {
    const [time, name = ''] = line.split(' ');
    const isOwn = line.includes(` ${worktree.branch}:`);
    const isAnothers = !isOwn && / muster[/-]agent_\d+(-\d+)?:/.test(line);
    return Number(time) >= since && !isAnothers ? { what: name, isOwn } : [];
  });
}

async function newWorktrees({ repository, worktree }: Work, since: number): Promise<Trace[]> {
  const args = [repository.commonDir, String(since)];
  const links = fieldsOf(await repository.git.script('list the worktrees', PRINT_NEW_WORKTREES, args));
  const isAnAgents = (path: string) => path === worktree.path || /-[\da-f]{12}(-check)?$/.test(basename(path));
  return links
    .map((link) => dirname(link))
    .filter((path) => !isAnAgents(path))
    .map((path) => ({ what: `the worktree ${path}`, isOwn: isWithin(path, worktree.path) }));
}

async function newEdits({ repository, worktree }: Work, since: number): Promise<Trace[]> {
  const place = await locate(repository.site, repository.commonDir, worktree.repository);
  if (!place.exists) return [];
  const { git } = await openCheckout(repository, place.path, place.gitDir ?? repository.commonDir);
  const edited = (await uncommittedPaths(git, '')).slice(0, MOST_FILES);
  const recent = await git.with({ SINCE: String(since) }).scriptOver('look for edits', PRINT_CHANGED_SINCE, edited);
  return recent.map((path) => ({ what: `${place.path}/${path}`, isOwn: false }));
}
