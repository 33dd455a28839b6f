// What the base would become with several offers merged into it.
import { MusterError } from '../core/errors.ts';
import { mayBeHalfDone } from '../core/passing-errors.ts';
import type { Entry, Placing, Stack } from '../ports/landing.ts';
import { compare } from './comparison.ts';
import { describeConflict } from './conflicts.ts';
import { baseRef, type GitSite } from './git.ts';
import { commitOnto, isOnBase, requireLandable, undoInterruptedLanding, type Target } from './landing.ts';
import { inChangeQueue } from './queues.ts';
import { readTip, tipOf, type Tip } from './refs.ts';
import { openRepository } from './repository.ts';
import { missingBase } from './work.ts';

export async function stackOffers(site: GitSite, entries: readonly [Entry, ...Entry[]]): Promise<Stack> {
  const { worktree } = entries[0];
  const repository = await openRepository(site, worktree);
  await inChangeQueue(site, worktree, () => undoInterruptedLanding(repository));
  const base = await readTip(repository.git, baseRef(worktree));
  if (!base) throw missingBase(worktree);
  const placings: Placing[] = [];
  let top = base;
  for (const entry of entries) {
    const placing = await place({ repository, worktree, base }, top, entry).catch((error: unknown): Placing => {
      if (!(error instanceof MusterError) || mayBeHalfDone(error)) throw error;
      return { type: 'obstructed', error: error.message };
    });
    if (placing.type === 'stacked') top = tipOf(placing);
    placings.push(placing);
  }
  return { base: base.commit, placings };
}

async function place(target: Target, top: Tip, entry: Entry): Promise<Placing> {
  const { repository, base } = target;
  const { git } = repository;
  const { offer, landingAs } = entry;
  if (landingAs && (await isOnBase(git, entry.worktree, landingAs))) return { type: 'landed', commit: landingAs };
  const against = (tip: Tip) => compare(git, tip, tipOf(offer), offer.shared);
  const difference = await against(top);
  if (difference?.conflicts.length === 0) {
    const result = await commitOnto(git, top.commit, { ...entry, tree: difference.mergedTree });
    if (entry.looksAhead) await requireLandable(target, result);
    return { type: 'stacked', commit: result.commit, tree: result.tree };
  }
  const alone = top === base ? difference : await against(base);
  if (!alone) return { type: 'empty' };
  if (alone.conflicts.length === 0) return { type: 'later' };
  return { type: 'conflict', conflict: await describeConflict(git, base.commit, offer.commit, alone.conflicts) };
}
