import { MusterError, operationError, validationError } from '../core/errors.ts';
import { mayBeHalfDone } from '../core/passing-errors.ts';
import { baseName, type Worktree } from '../core/worktree.ts';
import type { Refreshed, RefreshOptions } from '../ports/landing.ts';
import { compareWithBase, strandedWork, type Difference } from './comparison.ts';
import { maySign } from './environment.ts';
import { branchRef, type GitSite } from './git.ts';
import { moveCheckout } from './moving.ts';
import { named } from './phrases.ts';
import { populate } from './populate.ts';
import { inChangeQueue } from './queues.ts';
import {
  commitTree,
  isAncestor,
  isBranchName,
  ownRefs,
  readRefs,
  readTip,
  saveOnBranch,
  updateRefs,
  type Tip,
} from './refs.ts';
import { openRepository, type Repository } from './repository.ts';
import { undoInterrupted } from './undoing.ts';
import { readRecords, type UpdateRecord } from './update-records.ts';
import { missingBase, missingCheckout, readWork, committedTip, type Work } from './work.ts';

/** Makes the branch and the folder. Returns warnings. */
export function createWorktree(site: GitSite, worktree: Worktree): Promise<string[]> {
  return inChangeQueue(site, worktree, async () => {
    const repository = await openRepository(site, worktree);
    await claimBranch(repository, worktree);
    return (await populate(repository, worktree, worktree.path, { branch: worktree.branch })).warnings;
  });
}

/** Call it in the change queue. */
export async function claimBranch({ git }: Repository, worktree: Worktree): Promise<void> {
  const { branch, baseCommit } = worktree;
  const { made } = ownRefs(worktree);
  const ref = branchRef(branch);
  const refs = await readRefs(git, [ref, made]);
  if (!refs.has(ref)) await updateRefs(git, 'create', [`update ${made} ${baseCommit}`, `create ${ref} ${baseCommit}`]);
  else if (!refs.has(made))
    throw operationError(`Something else has just created the branch ${branch}. Create the agent again.`);
}

/** Puts back whatever Muster left half written for this agent, before the agent can meet it. */
export async function mendWorktree(site: GitSite, worktree: Worktree): Promise<void> {
  const isOwn = ({ author }: UpdateRecord) => author === worktree.path;
  if (!(await readRecords(site)).some(isOwn)) return;
  await inChangeQueue(site, worktree, async () => undoInterrupted(await openRepository(site, worktree), isOwn));
}

/** Brings an idle agent's checkout up to its base. */
export function refreshWorktree(
  site: GitSite,
  worktree: Worktree,
  { shelveAs, start }: RefreshOptions = {},
): Promise<Refreshed> {
  return inChangeQueue(site, worktree, async () => {
    const work = await readWork(await openRepository(site, worktree), worktree);
    if (!work.files) throw missingCheckout(worktree);
    if (!work.baseExists) return { shelvedOn: null, warning: missingBase(worktree).message };
    const [difference, stranded] = await Promise.all([compareWithBase(work), strandedWork(work)]);
    const { git } = work.repository;
    const target = start ? await readTip(git, start) : work.base;
    if (!target) throw operationError(`The repository no longer has the commit ${start}.`);
    const leavesReview = work.tip.commit === worktree.spare && shelveAs !== undefined;
    const move = (shelvedOn: string | null, notes: string[] = []) =>
      // After a mere warning, work that has not landed would go along with the next, or the wrong commit be reviewed.
      start || shelvedOn || leavesReview
        ? moveOrFail(work, target, shelvedOn, notes)
        : moveTo(work, target, null, notes);
    if (!stranded && (!difference || (start && work.tip.tree === target.tree))) return move(null);
    if (shelveAs === undefined) return mergeBaseIn(work, stranded ? null : difference);
    if (!(await isBranchName(git, shelveAs)))
      throw validationError(`Git does not allow the branch name "${shelveAs}". Choose another.`);
    const shelves: string[] = [];
    if (difference) shelves.push(await saveOnBranch(git, shelveAs, await shelfTip(work)));
    if (stranded && work.branch) shelves.push(await saveOnBranch(git, shelveAs, work.branch));
    const [shelvedOn = null, second] = shelves;
    return move(shelvedOn, second ? [`The commits of ${worktree.branch} are on ${second}.`] : []);
  });
}

/** A merge that is under way keeps its other parent, or whoever goes on would meet the same conflicts again. */
async function shelfTip(work: Work): Promise<Tip> {
  const { files, head, tip } = work;
  const other = files?.snapshot.unfinished === 'merge' && (await readTip(files.checkout.git, 'MERGE_HEAD'));
  if (!other) return committedTip(work, null);
  const { unresolved } = files.snapshot;
  const message = `Begin a merge${unresolved.length > 0 ? `, with conflicts left in ${named(unresolved)}` : ''}`;
  return commitTree(files.checkout.git, tip.tree, [head.commit, other.commit], message);
}

/** Work that has landed stays landed even if the checkout cannot follow, so that gives only a warning. */
export function followBase(site: GitSite, worktree: Worktree): Promise<string | null> {
  return inChangeQueue(site, worktree, async () => {
    const work = await readWork(await openRepository(site, worktree), worktree);
    if (!work.files || !work.baseExists || work.files.snapshot.unfinished) return null;
    if ((await compareWithBase(work)) ?? (await strandedWork(work))) return null;
    const warnings = await moveCheckout(work, work.base).catch((error: unknown) => {
      if (!(error instanceof MusterError) || mayBeHalfDone(error)) throw error;
      return error.details.changed ? [] : [leftBehind(work, error.message)];
    });
    return warnings.join(' ') || null;
  });
}

const leftBehind = ({ worktree }: Work, reason: string): string =>
  `The worktree was not brought up to ${baseName(worktree)}. ${reason}`;

async function moveOrFail(work: Work, target: Tip, shelvedOn: string | null, notes: string[]): Promise<Refreshed> {
  return { shelvedOn, warning: [...notes, ...(await moveCheckout(work, target))].join(' ') || null };
}

const moveTo = (work: Work, target: Tip, shelvedOn: string | null, notes: string[] = []): Promise<Refreshed> =>
  moveOrFail(work, target, shelvedOn, notes).catch((error: unknown) => {
    if (!(error instanceof MusterError && 'paths' in error.details)) throw error;
    return { shelvedOn, warning: [...notes, leftBehind(work, error.message)].join(' ') };
  });

async function mergeBaseIn(work: Work, difference: Difference | null): Promise<Refreshed> {
  const { repository, worktree, files, base, tip } = work;
  const leave = (reason: string) => ({ shelvedOn: null, warning: leftBehind(work, reason) });
  if (files?.snapshot.unfinished) return leave(`Finish or abort its ${files.snapshot.unfinished} first.`);
  if (!difference || files?.snapshot.headRef !== branchRef(worktree.branch))
    return leave(`It has unmerged work and is not on ${worktree.branch}. Bring the work to that branch.`);
  if (await isAncestor(repository.git, base.commit, tip.commit)) return { shelvedOn: null, warning: null };
  const conflicts = [...new Set([...files.snapshot.unresolved, ...difference.conflicts])];
  if (conflicts.length > 0)
    return leave(`Its work conflicts in ${named(conflicts)}. Merge ${baseName(worktree)} there and resolve that.`);
  // Both commits land with the agent's next work.
  const { git } = repository;
  const sign = await maySign(git);
  const saved = await committedTip(work, null);
  const message = `Merge ${worktree.base} into ${worktree.branch}`;
  return moveTo(
    work,
    await commitTree(git, difference.mergedTree, [saved.commit, base.commit], message, { sign }),
    null,
  );
}
