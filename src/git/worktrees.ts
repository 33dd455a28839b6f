import { MusterError, operationError, validationError } from '../core/errors.ts';
import type { Worktree } from '../core/worktree.ts';
import type { Refreshed } from '../ports/landing.ts';
import { compareWithBase, strandedWork, type Difference } from './comparison.ts';
import { maySign } from './environment.ts';
import { branchRef, type GitSite } from './git.ts';
import { moveCheckout } from './moving.ts';
import { named } from './phrases.ts';
import { populate } from './populate.ts';
import { inChangeQueue } from './queues.ts';
import { commitTree, isAncestor, isBranchName, ownRefs, readRefs, saveOnBranch, updateRefs, type Tip } from './refs.ts';
import { openRepository } from './repository.ts';
import { undoInterrupted } from './undoing.ts';
import { readRecords, type UpdateRecord } from './update-records.ts';
import { missingBase, missingCheckout, readWork, signedTip, type Work } from './work.ts';

/** Makes the branch and the folder. Returns warnings. */
export function createWorktree(site: GitSite, worktree: Worktree): Promise<string[]> {
  return inChangeQueue(site, worktree, async () => {
    const repository = await openRepository(site, worktree);
    const { branch, baseCommit, path } = worktree;
    const { made } = ownRefs(worktree);
    const ref = branchRef(branch);
    const refs = await readRefs(repository.git, [ref, made]);
    if (!refs.has(ref))
      await updateRefs(repository.git, 'create', [`update ${made} ${baseCommit}`, `create ${ref} ${baseCommit}`]);
    else if (!refs.has(made))
      throw operationError(`Something else has just created the branch ${branch}. Create the agent again.`);
    return populate(repository, worktree, path, { branch });
  });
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
  { shelveAs }: { shelveAs?: string | undefined } = {},
): Promise<Refreshed> {
  return inChangeQueue(site, worktree, async () => {
    const work = await readWork(await openRepository(site, worktree), worktree);
    if (!work.files) throw missingCheckout(worktree);
    if (!work.baseExists) return { shelvedOn: null, warning: missingBase(worktree).message };
    const [difference, stranded] = await Promise.all([compareWithBase(work), strandedWork(work)]);
    if (!difference && !stranded) return moveTo(work, work.base, null);
    if (shelveAs === undefined) return mergeBaseIn(work, stranded ? null : difference);
    const { git } = work.repository;
    if (!(await isBranchName(git, shelveAs)))
      throw validationError(`Git does not allow the branch name "${shelveAs}". Choose another.`);
    const shelves: string[] = [];
    if (difference) shelves.push(await saveOnBranch(git, shelveAs, work.tip));
    if (stranded && work.branch) shelves.push(await saveOnBranch(git, shelveAs, work.branch));
    const [shelvedOn = null, second] = shelves;
    return moveTo(work, work.base, shelvedOn, second ? [`The commits of ${worktree.branch} are on ${second}.`] : []);
  });
}

const leftBehind = ({ worktree }: Work, reason: string): string =>
  `The worktree was not brought up to ${worktree.base}. ${reason}`;

async function moveTo(work: Work, target: Tip, shelvedOn: string | null, notes: string[] = []): Promise<Refreshed> {
  const warnings = await moveCheckout(work, target).catch((error: unknown) => {
    if (error instanceof MusterError && 'paths' in error.details) return [leftBehind(work, error.message)];
    throw error;
  });
  return { shelvedOn, warning: [...notes, ...warnings].join(' ') || null };
}

async function mergeBaseIn(work: Work, difference: Difference | null): Promise<Refreshed> {
  const { repository, worktree, files, base, tip } = work;
  const leave = (reason: string) => ({ shelvedOn: null, warning: leftBehind(work, reason) });
  if (files?.snapshot.unfinished) return leave(`Finish or abort its ${files.snapshot.unfinished} first.`);
  if (!difference || files?.snapshot.headRef !== branchRef(worktree.branch))
    return leave(`It has unmerged work and is not on ${worktree.branch}. Bring the work to that branch.`);
  if (await isAncestor(repository.git, base.commit, tip.commit)) return { shelvedOn: null, warning: null };
  const conflicts = [...new Set([...files.snapshot.unresolved, ...difference.conflicts])];
  if (conflicts.length > 0)
    return leave(`Its work conflicts in ${named(conflicts)}. Merge ${worktree.base} there and resolve that.`);
  // Both commits land with the agent's next work.
  const { git } = repository;
  const sign = await maySign(git);
  const saved = sign ? await signedTip(work) : tip;
  const message = `Merge ${worktree.base} into ${worktree.branch}`;
  return moveTo(
    work,
    await commitTree(git, difference.mergedTree, [saved.commit, base.commit], message, { sign }),
    null,
  );
}
