import { isAbsolute, normalize, relative } from 'node:path/posix';
import { validationError } from '../domain/errors.ts';
import type { Worktree } from '../domain/worktree.ts';
import { compareWithBase } from './comparison.ts';
import { conflictsOf } from './conflicts.ts';
import { type Git, type GitSite, linesOf, literal } from './git.ts';
import { openRepository } from './repository.ts';
import { readWork } from './work.ts';

export interface Review {
  /** Newest first. `time` is in ISO 8601, in UTC. */
  commits: { commit: string; subject: string; author: string; time: string }[];
  /** A rename is a deletion and an addition. A binary file counts no lines. */
  files: { path: string; status: 'added' | 'modified' | 'deleted'; additions: number; deletions: number }[];
  diff: string;
  conflicts: string[];
  uncommitted: boolean;
}

const DIFF = ['diff-tree', '-r', '--no-ext-diff', '--no-textconv', '--ignore-submodules=none'];

/** What merging would bring to the base. Paths start at the top of the checkout. */
export async function reviewWork(
  site: GitSite,
  worktree: Worktree,
  { path }: { path?: string | undefined } = {},
): Promise<Review> {
  const filter = path ? [pathspecOf(worktree, path)] : [];
  const work = await readWork(await openRepository(site, worktree), worktree);
  const difference = await compareWithBase(work);
  if (!difference) return { commits: [], files: [], diff: '', conflicts: [], uncommitted: false };
  const { git } = work.repository;
  const range = [difference.mergeBase, work.tip.tree, '--', ...filter];
  const [commits, files, diff, conflicts] = await Promise.all([
    listCommits(git, work.head.commit, difference.known),
    listFiles(git, range),
    git.run([...DIFF, '--patch', '--find-renames', ...range]),
    conflictsOf(work, difference),
  ]);
  return { commits, files, diff, conflicts, uncommitted: work.tip !== work.head };
}

export async function changedFiles(site: GitSite, worktree: Worktree): Promise<string[]> {
  const work = await readWork(await openRepository(site, worktree), worktree);
  return (await compareWithBase(work))?.paths ?? [];
}

function pathspecOf(worktree: Worktree, path: string): string {
  const inside = normalize(isAbsolute(path) ? relative(worktree.path, path) : path);
  if (`${inside}/`.startsWith('../') || path.includes('\0'))
    throw validationError(`"${path}" is not in the worktree. Give a path from the top of the repository.`);
  return literal(inside);
}

async function listCommits(git: Git, head: string, known: readonly string[]): Promise<Review['commits']> {
  const format = '--format=%H%x00%at%x00%an%x00%s';
  const output = await git.run(['rev-list', '--no-commit-header', format, head, '--not', ...known, '--']);
  return linesOf(output).map((line) => {
    const [commit = '', seconds, author = '', subject = ''] = line.split('\0');
    return { commit, subject, author, time: new Date(Number(seconds) * 1000).toJSON() ?? '' };
  });
}

async function listFiles(git: Git, range: readonly string[]): Promise<Review['files']> {
  // Each file has two fields of raw output, and after all of those comes one field of counts for each.
  const fields = await git.fields([...DIFF, '-z', '--raw', '--numstat', ...range]);
  const count = fields.length / 3;
  return fields.slice(2 * count).map((counts, index) => {
    const [summary = '', path = ''] = fields.slice(2 * index, 2 * index + 2);
    const [additions = 0, deletions = 0] = counts.split('\t', 2).map((lines) => Number(lines) || 0);
    const status = summary.endsWith('A') ? 'added' : summary.endsWith('D') ? 'deleted' : 'modified';
    return { path, status, additions, deletions };
  });
}
