import type { Conflict } from '../ports/landing.ts';
import type { Difference } from './comparison.ts';
import { linesOf, literal, type Git } from './git.ts';
import { changedPaths } from './tree-changes.ts';
import type { Work } from './work.ts';

/** The paths that stand in the way of a merge: real conflicts, and those that the agent has left unresolved. */
export async function conflictsOf(work: Work, { mergeBase, conflicts }: Difference): Promise<string[]> {
  const unresolved = work.files?.snapshot.unresolved ?? [];
  return [...new Set([...conflicts, ...unresolved, ...(await newlyMarked(work, mergeBase))])].toSorted();
}

const MOST = { paths: 200, searched: 1000, commits: 5 };

/** Finds what the other side of a conflict is. */
export async function describeConflict(git: Git, base: string, own: string, paths: string[]): Promise<Conflict> {
  // Given the paths, rev-list would leave out a merge whose first parent both sides have.
  const line = await git.run([
    'rev-list',
    '--first-parent',
    '--parents',
    `--max-count=${MOST.searched}`,
    base,
    `^${own}`,
    '--',
  ]);
  const pairs = linesOf(line).map((commits) => `${commits.split(' ').slice(0, 2).join(' ')}\n`);
  const filter = paths.slice(0, MOST.paths).map(literal);
  const log = await git.run(['diff-tree', '--stdin', '-r', '-s', '--format=%H %s', '--', ...filter], pairs.join(''));
  const commits = linesOf(log)
    .slice(0, MOST.commits)
    .map((entry) => {
      const [commit = '', ...words] = entry.split(' ');
      return { commit, subject: words.join(' ') };
    });
  return { paths, commits };
}

export async function newlyMarked({ repository, files, tip }: Work, mergeBase: string): Promise<string[]> {
  const git = files?.checkout.git ?? repository.git;
  const suspects = await changedPaths(git, mergeBase, tip.tree, '-M', '--pickaxe-regex', '-S^(<{7}|>{7}) ');
  const marked: string[] = [];
  for (const path of suspects) {
    const [before, after, size] = await Promise.all([
      git.attempt(['cat-file', 'blob', `${mergeBase}:${path}`]),
      git.attempt(['cat-file', 'blob', `${tip.tree}:${path}`]),
      git.fields(['check-attr', '-z', 'conflict-marker-size', '--', `./${path}`]),
    ]);
    // Giving a file another marker size is git's own way to say that such lines belong in it.
    const isExempt = Number(size[2]) > 7;
    if (!isExempt && countMarkers(after.stdout) > countMarkers(before.stdout)) marked.push(path);
  }
  return marked;
}

const countMarkers = (text: string): number => text.match(/^(<{7}|>{7}) /gm)?.length ?? 0;
