import type { Difference } from './comparison.ts';
import { changedPaths } from './tree-changes.ts';
import type { Work } from './work.ts';

/** The paths that stand in the way of a merge: real conflicts, and those that the agent has left unresolved. */
export async function conflictsOf(work: Work, { mergeBase, conflicts }: Difference): Promise<string[]> {
  const unresolved = work.files?.snapshot.unresolved ?? [];
  return [...new Set([...conflicts, ...unresolved, ...(await newlyMarked(work, mergeBase))])].toSorted();
}

async function newlyMarked({ repository, files, tip }: Work, mergeBase: string): Promise<string[]> {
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
