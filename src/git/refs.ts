import { createHash } from 'node:crypto';
import type { Worktree } from '../core/worktree.ts';
import { branchRef, type Git, linesOf } from './git.ts';

export interface Tip {
  commit: string;
  tree: string;
  parents: string[];
}

export const tipOf = ({ commit, tree }: Omit<Tip, 'parents'>): Tip => ({ commit, tree, parents: [] });

/** Refs of our own: `made` proves that we made the branch, and `landed` records its latest squash. */
export function ownRefs({ path, branch }: Worktree): { made: string; landed: string } {
  const id = createHash('sha256').update(`${path}\0${branch}`).digest('hex').slice(0, 16);
  return { made: `refs/muster/${id}/made`, landed: `refs/muster/${id}/landed` };
}

export async function readRefs(git: Git, patterns: readonly string[]): Promise<Map<string, Tip>> {
  const output = await git.run(['for-each-ref', '--format=%(refname) %(objectname) %(tree) %(parent)', ...patterns]);
  return new Map(
    linesOf(output).map((line) => {
      const [name = '', commit = '', tree = '', ...parents] = line.split(' ');
      return [name, { commit, tree, parents: parents.filter(Boolean) }];
    }),
  );
}

export async function readTip(git: Git, revision: string): Promise<Tip | null> {
  const args = ['rev-list', '-1', '--ignore-missing', '--no-commit-header', '--format=%H %T %P', revision, '--'];
  const [commit, tree, ...parents] = (await git.line(args)).split(' ').filter(Boolean);
  return commit && tree ? { commit, tree, parents } : null;
}

/** Applies all of these `git update-ref --stdin` commands, or none. */
export async function updateRefs(git: Git, reason: string, commands: readonly string[]): Promise<void> {
  const input = ['start', ...commands, 'commit', ''].join('\n');
  await git.run(['update-ref', '-m', `muster: ${reason}`, '--stdin'], input);
}

export const isAncestor = async (git: Git, older: string, newer: string): Promise<boolean> =>
  older === newer || (await git.ask(['merge-base', '--is-ancestor', older, newer])) !== null;

export async function commitTree(
  git: Git,
  tree: string,
  parents: readonly string[],
  message: string,
  { sign = false } = {},
): Promise<Tip> {
  const distinct = [...new Set(parents)];
  const args = [
    'commit-tree',
    sign ? '--gpg-sign' : '--no-gpg-sign',
    ...distinct.flatMap((parent) => ['-p', parent]),
    tree,
  ];
  return { commit: await git.line(args, `${message.replaceAll('\0', '').trim()}\n`), tree, parents: distinct };
}

/** A name is also taken by one that differs in case, as on macOS, or that needs it as a folder. */
export function freeBranchName(wish: string, refs: Iterable<string>): string {
  const taken = [...refs].map((ref) => ref.toLowerCase());
  const refOf = (name: string) => branchRef(name).toLowerCase();
  const stem = taken.some((ref) => refOf(wish).startsWith(`${ref}/`)) ? wish.replaceAll('/', '-') : wish;
  for (let number = 1; ; number++) {
    const name = number === 1 ? stem : `${stem}-${number}`;
    if (!taken.some((ref) => `${ref}/`.startsWith(`${refOf(name)}/`))) return name;
  }
}

export async function isBranchName(git: Git, name: string): Promise<boolean> {
  if (/^-|^(HEAD|@)$/.test(name) || name.includes('\0')) return false;
  return (await git.ask(['check-ref-format', branchRef(name)])) !== null;
}

/** Puts the commit on a new branch, unless an interrupted attempt has already saved the same. */
export async function saveOnBranch(git: Git, wish: string, work: Tip): Promise<string> {
  const branches = await readRefs(git, ['refs/heads']);
  const flat = (name: string) => name.replaceAll('/', '-');
  for (const [ref, { tree, parents }] of branches) {
    const name = ref.slice(branchRef('').length);
    const isVariant = [name, name.replace(/-\d+$/, '')].map(flat).includes(flat(wish));
    if (isVariant && tree === work.tree && parents.join() === work.parents.join()) return name;
  }
  const name = freeBranchName(wish, branches.keys());
  await updateRefs(git, 'save work', [`create ${branchRef(name)} ${work.commit}`]);
  return name;
}

export async function dropShelf(git: Git, branch: string, commit: string): Promise<boolean> {
  const ref = branchRef(branch);
  const tip = await readTip(git, ref);
  if (!tip) return true;
  if (!(await isAncestor(git, tip.commit, commit)) || (await holdersOf(git, branch)).length > 0) return false;
  await updateRefs(git, 'drop a shelf', [`delete ${ref} ${tip.commit}`]);
  return true;
}

/** From the output of `git worktree list --porcelain -z`. */
export const checkoutsIn = (listing: string) =>
  listing
    .split('\0\0')
    .filter(Boolean)
    .map((record, index) => {
      const [first = '', ...rest] = record.split('\0');
      const ref = rest.find((line) => line.startsWith('branch '))?.slice('branch '.length);
      return { path: first.slice('worktree '.length), ref, isMain: index === 0, isBare: rest.includes('bare') };
    });

/** The folders in which the branch is checked out, and whether each is the repository's main checkout. */
export async function holdersOf(git: Git, branch: string): Promise<{ path: string; isMain: boolean }[]> {
  const listing = await git.run(['worktree', 'list', '--porcelain', '-z']);
  return checkoutsIn(listing).filter(({ ref }) => ref === branchRef(branch));
}
