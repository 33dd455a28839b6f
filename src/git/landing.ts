// Moving a local base, and the files of any checkout that has it.
import { resolve } from 'node:path/posix';
import { setTimeout as sleep } from 'node:timers/promises';
import { MusterError, operationError } from '../core/errors.ts';
import { UnfinishedUpdate } from '../core/passing-errors.ts';
import { isWithin } from '../core/security.ts';
import type { Offer } from '../core/submission/submission.ts';
import type { Worktree } from '../core/worktree.ts';
import type { Layer } from '../ports/landing.ts';
import { maySign } from './environment.ts';
import { baseRef, branchRef, type Git, type GitSite } from './git.ts';
import { inChangeQueue } from './queues.ts';
import { commitTree, holdersOf, isAncestor, ownRefs, readTip, updateRefs, type Tip } from './refs.ts';
import { findRepository, locate, openCheckout, openRepository, type Checkout, type Repository } from './repository.ts';
import { COPY_INDEX, PRINT_UNFINISHED, withPrivateIndex } from './snapshot.ts';
import { undoInterrupted } from './undoing.ts';
import { requireNoEdits, updateCheckout } from './updating.ts';

/** A base as it was read, and the worktree for whose sake it is to move. */
export interface Target {
  repository: Repository;
  worktree: Worktree;
  base: Tip;
}

/** The pauses while the user's own git, such as a commit with its hooks, has their checkout. */
const BUSY_PAUSES_MS = [100, 200, 400, 800, 1500, 3000, 4000];

const PRINT_REBASED = `cat "$1"/rebase-*/head-name "$1"/worktrees/*/rebase-*/head-name 2>/dev/null || :`;

async function checkoutsOfBase({ repository, worktree }: Target): Promise<Checkout[]> {
  const { site, git, commonDir } = repository;
  const checkouts: Checkout[] = [];
  for (const { path, isMain } of await holdersOf(git, worktree.base)) {
    if (isMain) {
      // Where the git folder lies apart from its checkout, as in a submodule, git lists the former.
      const configured = path === commonDir ? await git.ask(['config', 'core.worktree']) : path;
      checkouts.push(await openCheckout(repository, resolve(commonDir, configured ?? worktree.repository), commonDir));
      continue;
    }
    const { exists, gitDir, linksBack } = await locate(site, commonDir, path);
    // An agent can write a record that names any folder, so the folder must agree.
    if (exists && gitDir && linksBack) checkouts.push(await openCheckout(repository, path, gitDir));
  }
  return checkouts;
}

async function requireCalm({ repository, worktree: { base } }: Target, checkouts: readonly Checkout[]): Promise<void> {
  const rebased = await repository.git.script('look for a rebase', PRINT_REBASED, [repository.commonDir]);
  if (rebased.split('\n').includes(branchRef(base)))
    throw operationError(`${base} is being rebased. Finish or abort the rebase.`);
  for (const { git, gitDir } of checkouts) {
    const command = await git.script(`inspect ${git.folder}`, PRINT_UNFINISHED, [gitDir]);
    if (command) throw operationError(`A ${command} is under way in ${git.folder}. Finish or abort it.`);
  }
}

const copyIndex = (git: Git, { gitDir }: Checkout) => git.script(`read ${git.folder}`, COPY_INDEX, [gitDir]);

/** Call it in the change queue. */
export const undoInterruptedLanding = (repository: Repository): Promise<void> =>
  undoInterrupted(repository, ({ path, author, gitDir }) => path !== author && isWithin(gitDir, repository.commonDir));

export const isOnBase = async (git: Git, worktree: Worktree, commit: string): Promise<boolean> =>
  (await git.attempt(['cat-file', '-e', commit])).code === 0 &&
  (await git.line(['rev-list', '-1', '--ignore-missing', commit, `^${baseRef(worktree)}`, '--'])) === '';

export function hasLanded(site: GitSite, worktree: Worktree, commit: string): Promise<boolean> {
  return inChangeQueue(site, worktree, async () => {
    const repository = await findRepository(site, worktree);
    if (repository) await undoInterruptedLanding(repository);
    return repository !== null && isOnBase(repository.git, worktree, commit);
  });
}

/** Throws what a landing would throw now, and changes nothing. */
export async function requireLandable(target: Target, result: Tip): Promise<void> {
  const checkouts = await checkoutsOfBase(target);
  await requireCalm(target, checkouts);
  for (const checkout of checkouts) {
    await withPrivateIndex(checkout, async (git) => {
      await copyIndex(git, checkout);
      await requireNoEdits(git, target.base.tree, result.tree);
    });
  }
  const move = `update ${branchRef(target.worktree.base)} ${result.commit}`;
  await (checkouts[0] ?? target.repository).git.run(['update-ref', '--stdin'], `start\n${move}\nprepare\nabort\n`);
}

export const commitOnto = (
  git: Git,
  below: string,
  layer: Omit<Layer, 'commit'>,
  { sign = false } = {},
): Promise<Tip> =>
  commitTree(git, layer.tree, layer.strategy === 'merge' ? [below, layer.offer.commit] : [below], layer.message, {
    sign,
  });

const squashRecord = async (git: Git, result: string, offer: Offer): Promise<string> =>
  (await commitTree(git, `${result}^{tree}`, [result, offer.commit], 'Merged')).commit;

export function recordSquash(site: GitSite, worktree: Worktree, offer: Offer, commit: string): Promise<void> {
  return inChangeQueue(site, worktree, async () => {
    const { git } = await openRepository(site, worktree);
    if (await isAncestor(git, offer.commit, commit)) return;
    await updateRefs(git, 'squash', [`update ${ownRefs(worktree).landed} ${await squashRecord(git, commit, offer)}`]);
  });
}

export async function land(
  site: GitSite,
  baseCommit: string,
  layers: readonly [Layer, ...Layer[]],
  beforeMove: (commits: string[]) => void,
): Promise<string[] | null> {
  const { worktree } = layers[0];
  const repository = await openRepository(site, worktree);
  const { git } = repository;
  const [base, sign] = await Promise.all([readTip(git, baseCommit), maySign(git)]);
  if (!base) return null;
  const commits: string[] = [];
  const records = new Map<string, string>();
  let top = base;
  for (const layer of layers) {
    // Signing comes after the check, since a key may ask for a touch.
    top = sign
      ? await commitOnto(git, top.commit, layer, { sign })
      : { ...top, commit: layer.commit, tree: layer.tree };
    commits.push(top.commit);
    if (layer.strategy === 'merge') continue;
    records.set(ownRefs(layer.worktree).landed, await squashRecord(git, top.commit, layer.offer));
  }
  const attempt = () =>
    inChangeQueue(site, worktree, () => {
      beforeMove(commits);
      return moveBase({ repository, worktree, base }, top, records);
    });
  return (await whenFree(attempt)) ? commits : null;
}

async function whenFree<Result>(attempt: () => Promise<Result>): Promise<Result> {
  for (const pauseMs of BUSY_PAUSES_MS) {
    try {
      return await attempt();
    } catch (error) {
      if (!(error instanceof MusterError && error.details.busy)) throw error;
    }
    await sleep(pauseMs);
  }
  return attempt();
}

/** False, with nothing changed, if the base has moved since it was read. The refs in `records` move with it. */
async function moveBase(target: Target, result: Tip, records: ReadonlyMap<string, string>): Promise<boolean> {
  const { repository, worktree, base } = target;
  const ref = branchRef(worktree.base);
  const baseNow = async () => (await readTip(repository.git, ref))?.commit;
  if ((await baseNow()) !== base.commit) return false;
  const checkouts = await checkoutsOfBase(target);
  await requireCalm(target, checkouts);
  // Files first, as git does: the other order, if interrupted, leaves a checkout whose next commit undoes the merge.
  const updateFrom = ([checkout, ...rest]: readonly Checkout[]): Promise<void> =>
    checkout
      ? updateCheckout(repository, checkout, {
          author: worktree.path,
          head: base.commit,
          from: base.tree,
          to: result.tree,
          locksIndex: true,
          async prepare(git) {
            const [headRef, now] = await Promise.all([git.ask(['symbolic-ref', '-q', 'HEAD']), baseNow()]);
            if (headRef !== ref || now !== base.commit)
              throw operationError(`${git.folder} changed as the merge was landing.`, { busy: true });
            await copyIndex(git, checkout);
          },
          refs: [ref, ...records.keys()],
          commit: () => updateFrom(rest),
        })
      : updateRefs(checkouts[0]?.git ?? repository.git, `merge ${worktree.branch}`, [
          `update ${ref} ${result.commit} ${base.commit}`,
          ...[...records].map(([name, commit]) => `update ${name} ${commit}`),
        ]);
  try {
    await updateFrom(checkouts);
    return true;
  } catch (error) {
    if (error instanceof UnfinishedUpdate) throw error;
    const now = await baseNow();
    if (now === base.commit) throw error;
    return now === result.commit;
  }
}
