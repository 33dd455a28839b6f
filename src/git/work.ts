import { operationError } from '../domain/errors.ts';
import type { Worktree } from '../domain/worktree.ts';
import { branchRef, type Git } from './git.ts';
import { commitTree, ownRefs, readRefs, readTip, type Tip } from './refs.ts';
import { type Checkout, locate, openCheckout, type Place, type Repository } from './repository.ts';
import { type Snapshot, withSnapshot } from './snapshot.ts';

/** Where an agent's checkout, its branch and its base stand. */
export interface Work {
  repository: Repository;
  worktree: Worktree;
  place: Place;
  /** Null if the folder is gone. */
  files: { checkout: Checkout; snapshot: Snapshot } | null;
  /** The base's tip, or the commit that the agent started from if the base has been deleted. */
  base: Tip;
  baseExists: boolean;
  branch: Tip | null;
  madeByUs: boolean;
  landed: Tip | null;
  head: Tip;
  /** The head, with whatever is uncommitted in a commit on top that no ref points to. */
  tip: Tip;
}

export async function readWork(repository: Repository, worktree: Worktree): Promise<Work> {
  const { site, git, commonDir } = repository;
  const { made, landed } = ownRefs(worktree);
  const [place, refs] = await Promise.all([
    locate(site, commonDir, worktree.path),
    readRefs(git, [branchRef(worktree.base), branchRef(worktree.branch), made, landed]),
  ]);
  const base = refs.get(branchRef(worktree.base)) ?? (await readTip(git, worktree.baseCommit));
  if (!base) throw missingBase(worktree);
  const branch = refs.get(branchRef(worktree.branch)) ?? null;
  const checkout = place.exists && place.gitDir ? await openCheckout(repository, place.path, place.gitDir) : null;
  const head = (await readHead(git, place)) ?? branch ?? base;
  const files = checkout && { checkout, snapshot: await withSnapshot(checkout, worktree, async (taken) => taken) };
  const tree = files?.snapshot.tree ?? head.tree;
  const message = `Save uncommitted work from ${worktree.branch}`;
  return {
    repository,
    worktree,
    place,
    files,
    base,
    baseExists: refs.has(branchRef(worktree.base)),
    branch,
    madeByUs: refs.has(made),
    landed: refs.get(landed) ?? null,
    head,
    tip: tree === head.tree ? head : await commitTree(git, tree, [head.commit], message),
  };
}

const readHead = async (git: Git, { gitDir }: Place): Promise<Tip | null> =>
  gitDir ? readTip(git, `worktrees/${gitDir.split('/').at(-1)}/HEAD`) : null;

export const missingBase = ({ base, baseCommit }: Worktree) =>
  operationError(`The base branch ${base} no longer exists. Create it again; it was at ${baseCommit}.`);

export const missingCheckout = ({ path, branch }: Worktree) =>
  operationError(`${path} is no longer a worktree. Its commits are on ${branch}. Delete the agent and create another.`);
