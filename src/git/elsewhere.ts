// An agent whose worktree shows no change may have done its task somewhere else.
import { basename, dirname } from 'node:path/posix';
import { operationError } from '../domain/errors.ts';
import { isWithin } from '../domain/security.ts';
import { compareWithBase } from './comparison.ts';
import { branchRef, fieldsOf, linesOf } from './git.ts';
import { named } from './phrases.ts';
import { uncommittedPaths } from './plan.ts';
import { locate, openCheckout } from './repository.ts';
import { untidy, type Work } from './work.ts';

/** Something that appeared while the agent had its task. Unless `isOwn`, it may as well be the user's. */
interface Trace {
  what: string;
  isOwn: boolean;
}

const MOST_BRANCHES = 20;
const MOST_FILES = 200;

const PRINT_NEW_WORKTREES = `
for entry in "$1"/worktrees/*; do
  if [ -f "$entry/gitdir" ] && [ "$(date -r "$entry/gitdir" +%s)" -ge "$2" ]; then printf '%s\\0' "$(cat "$entry/gitdir")"; fi
done`;

const PRINT_CHANGED_SINCE = `
for path; do if [ -f "./$path" ] && [ "$(date -r "./$path" +%s)" -ge "$SINCE" ]; then printf '%s\\0' "$path"; fi; done`;

export async function requireNoWorkElsewhere(
  work: Work,
  task: { takenAt: number; isUnattended: boolean; wasAskedIfEmpty: boolean },
): Promise<void> {
  const since = Math.floor(task.takenAt / 1000);
  const finders = [newBranches, newStashes, newWorktrees, newEdits];
  const traces = (await Promise.all(finders.map((find) => find(work, since)))).flat();
  const list = (some: Trace[]) => named(some.map(({ what }) => what));
  const nothing = `Nothing has changed in ${work.worktree.path}`;
  const own = traces.filter(({ isOwn }) => isOwn);
  if (own.length > 0)
    throw untidy(`${nothing}, but there is work in ${list(own)}. Bring it to ${work.worktree.branch}, or remove it.`);
  if (traces.length === 0 || !task.isUnattended || task.wasAskedIfEmpty) return;
  throw operationError(
    `${nothing}, but something has in ${list(traces)}. If that is your work, move it into your worktree. If it is not, leave it alone.`,
    { untidy: true, asksIfEmpty: true },
  );
}

async function newBranches(work: Work, since: number): Promise<Trace[]> {
  const { git } = work.repository;
  const format = '--format=%(committerdate:unix) %(objectname) %(tree) %(refname)';
  const [branches, visited] = await Promise.all([
    git.run(['for-each-ref', '--sort=-committerdate', format, 'refs/heads']),
    work.files?.checkout.git.run(['rev-list', '--walk-reflogs', 'HEAD', '--']) ?? '',
  ]);
  const recent = linesOf(branches)
    .map((line) => line.split(' '))
    .filter(([time, , , ref = '']) => Number(time) >= since && !/^refs\/heads\/muster[/-]/.test(ref))
    .slice(0, MOST_BRANCHES);
  const traces: Trace[] = [];
  for (const [, commit = '', tree = '', ref = ''] of recent) {
    if (await compareWithBase(work, { commit, tree, parents: [] }))
      traces.push({ what: `the branch ${ref.slice(branchRef('').length)}`, isOwn: visited.includes(commit) });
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
    return Number(time) >= since && line.includes(` ${worktree.branch}:`) ? { what: name, isOwn: true } : [];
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
