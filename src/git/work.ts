import { operationError } from '../core/errors.ts';
import { subjectFor } from '../core/submission/messages.ts';
import { baseName, type Worktree } from '../core/worktree.ts';
import { maySign } from './environment.ts';
import { baseRef, branchRef, type Git, type GitSite } from './git.ts';
import { inChangeQueue } from './queues.ts';
import { commitTree, ownRefs, readRefs, readTip, type Tip } from './refs.ts';
import { type Checkout, locate, openCheckout, openRepository, type Place, type Repository } from './repository.ts';
import { type Snapshot, withSnapshot } from './snapshot.ts';
import { changedPaths } from './tree-changes.ts';
import { undoInterrupted } from './undoing.ts';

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

/** For a caller that is not in the change queue, and so could meet a checkout in the middle of an update. */
export const readWorkInTurn = (site: GitSite, worktree: Worktree): Promise<Work> =>
  inChangeQueue(site, worktree, async () => readWork(await openRepository(site, worktree), worktree));

/** Call it in the change queue. It first undoes whatever Muster left half written for this agent. */
export async function readWork(repository: Repository, worktree: Worktree): Promise<Work> {
  await undoInterrupted(repository, ({ author }) => author === worktree.path);
  const { site, git, commonDir } = repository;
  const { made, landed } = ownRefs(worktree);
  const [place, refs] = await Promise.all([
    locate(site, commonDir, worktree.path),
    readRefs(git, [baseRef(worktree), branchRef(worktree.branch), made, landed]),
  ]);
  const base = refs.get(baseRef(worktree)) ?? (await readTip(git, worktree.baseCommit));
  if (!base) throw missingBase(worktree);
  const branch = refs.get(branchRef(worktree.branch)) ?? null;
  // Without its link, a folder with a file or two would read as work that deletes all the others.
  const checkout =
    place.exists && place.hasLink && place.gitDir ? await openCheckout(repository, place.path, place.gitDir) : null;
  const head = (await readHead(git, place)) ?? branch ?? base;
  const files = checkout && { checkout, snapshot: await withSnapshot(checkout, worktree, async (taken) => taken) };
  const tree = files?.snapshot.tree ?? head.tree;
  return {
    repository,
    worktree,
    place,
    files,
    base,
    baseExists: refs.has(baseRef(worktree)),
    branch,
    madeByUs: refs.has(made),
    landed: refs.get(landed) ?? null,
    head,
    tip: tree === head.tree ? head : await commitTree(git, tree, [head.commit], saveMessage(worktree)),
  };
}

const readHead = async (git: Git, { gitDir }: Place): Promise<Tip | null> =>
  gitDir ? readTip(git, `worktrees/${gitDir.split('/').at(-1)}/HEAD`) : null;

const saveMessage = ({ branch }: Worktree): string => `Save uncommitted work from ${branch}`;

/** The tip, with the commit that holds uncommitted work made again as the user would make it, fit for the base. */
export async function committedTip({ repository: { git }, head, tip }: Work, message: string | null): Promise<Tip> {
  if (tip === head) return tip;
  const [words, sign] = await Promise.all([
    message ?? changedPaths(git, head.tree, tip.tree).then(subjectFor),
    maySign(git),
  ]);
  return commitTree(git, tip.tree, [head.commit], words, { sign });
}

/** A fault in the agent's checkout, which the agent can mend. */
export const untidy = (message: string) => operationError(message, { untidy: true });

export const missingBase = (worktree: Worktree) =>
  operationError(
    `The base branch ${baseName(worktree)} no longer exists. Create it again; it was at ${worktree.baseCommit}.`,
  );

export const missingCheckout = ({ path, branch }: Worktree) =>
  operationError(
    `The worktree ${path} has been deleted or moved, and with it any uncommitted work. Its commits are on ${branch}. Put it back, or delete the agent and create another.`,
  );
