import { failure, fieldsOf, linesOf, type Git } from './git.ts';
import { commitTree, isAncestor, type Tip } from './refs.ts';
import { changedPaths } from './tree-changes.ts';
import type { Work } from './work.ts';

/** Work that the base lacks. */
export interface Difference {
  /** What the work is measured from. */
  mergeBase: string;
  /** An earlier commit of the agent's that the base has in substance, if not by ancestry. */
  shared: string | null;
  /** That one, and the base. */
  known: string[];
  paths: string[];
  mergedTree: string;
  conflicts: string[];
}

const MAX_SQUASH_CANDIDATES = 20;

export async function mergeTrees(
  git: Git,
  ours: string,
  theirs: string,
): Promise<{ tree: string; conflicts: string[] }> {
  const options = ['--write-tree', '-z', '--name-only', '--no-messages', '--allow-unrelated-histories'];
  const result = await git.attempt(['merge-tree', ...options, ours, theirs]);
  const [tree, ...paths] = fieldsOf(result.stdout);
  if (result.code > 1 || !tree) throw failure('work out the merge', result);
  const conflicts = paths.filter(Boolean);
  // Some conflicts, such as a folder that was split by renames, belong to no one path.
  return { tree, conflicts: result.code === 1 && conflicts.length === 0 ? ['.'] : conflicts };
}

/**
 * What we merged last time, if the agent has gone on from there without taking the result. After a squash, or a merge
 * of uncommitted files, git cannot see that both sides have it.
 */
async function sharedWork({ repository: { git }, landed, base }: Work, tip: Tip): Promise<string | null> {
  const [result, merged, head = merged] = landed?.parents ?? [];
  if (!result || !merged || !head) return null;
  const [inBase, continued, taken] = await Promise.all([
    isAncestor(git, result, base.commit),
    isAncestor(git, head, tip.commit),
    isAncestor(git, result, tip.commit),
  ]);
  return inBase && continued && !taken ? merged : null;
}

/** Null if the base has all of it, however it got there. */
export async function compareWithBase(work: Work, tip: Tip = work.tip): Promise<Difference | null> {
  if (tip.commit === work.base.commit || tip.commit === work.worktree.spare) return null;
  return compare(work.repository.git, work.base, tip, await sharedWork(work, tip));
}

export async function compare(git: Git, base: Tip, tip: Tip, shared: string | null): Promise<Difference | null> {
  const including = async ({ commit, tree }: Tip) =>
    shared ? (await commitTree(git, tree, [commit, shared], 'Compare')).commit : commit;
  const [ours, theirs] = await Promise.all([including(base), including(tip)]);
  const mergeBase =
    (await git.ask(['merge-base', ours, theirs])) ?? (await git.line(['hash-object', '-t', 'tree', '--stdin'], ''));
  if (mergeBase === theirs) return null;
  const [paths, { tree, conflicts }] = await Promise.all([
    changedPaths(git, mergeBase, tip.tree),
    mergeTrees(git, ours, theirs),
  ]);
  if (conflicts.length === 0 && tree === base.tree) return null;
  if (mergeBase !== base.commit && (await wasSquashed(git, base.commit, theirs, paths))) return null;
  return {
    mergeBase,
    shared,
    known: shared ? [base.commit, shared] : [base.commit],
    paths,
    mergedTree: tree,
    conflicts,
  };
}

export const EMPTY_REVISION = 'no-change';

/** Names a change by what it starts from and what it leads to. */
export const revisionOf = (mergeBase: string, tree: string): string => mergeBase.slice(0, 8) + tree.slice(0, 12);

/** Looks for a commit on the base that had all the work, since later ones may have changed the same lines. */
async function wasSquashed(git: Git, base: string, tip: string, paths: readonly string[]): Promise<boolean> {
  const commits = await git.run(['rev-list', '--reverse', base, `^${tip}`, '--']);
  if (!commits) return false;
  const log = await git.fields(['diff-tree', '--stdin', '-r', '-z', '--raw', '--ignore-submodules=none'], commits);
  const untouched = new Set(paths);
  const ours = new Set(paths);
  const candidates = new Set<string>();
  let commit = '';
  for (let at = 0; at < log.length; at++) {
    const field = log[at] ?? '';
    if (field.startsWith(':')) {
      const path = log[++at] ?? '';
      untouched.delete(path);
      if (ours.has(path) && untouched.size === 0) candidates.add(commit);
    } else commit = field;
  }
  const tried = [...candidates].slice(0, MAX_SQUASH_CANDIDATES);
  if (tried.length === 0) return false;
  const trees = linesOf(await git.run(['rev-parse', ...tried.map((candidate) => `${candidate}^{tree}`)]));
  for (const [index, candidate] of tried.entries()) {
    const { tree, conflicts } = await mergeTrees(git, candidate, tip);
    if (conflicts.length === 0 && tree === trees[index]) return true;
  }
  return false;
}

/** Unmerged work on the agent's branch that its checkout, being on something else, does not have. */
export async function strandedWork(work: Work): Promise<Difference | null> {
  const { branch, head, repository } = work;
  if (!branch || (await isAncestor(repository.git, branch.commit, head.commit))) return null;
  return compareWithBase(work, branch);
}
