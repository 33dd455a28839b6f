import { counted } from '../core/text.ts';
import type { Remains, Worktree } from '../core/worktree.ts';
import type { RemovalOptions } from '../ports/landing.ts';
import { compareWithBase, strandedWork } from './comparison.ts';
import { branchRef, type GitSite } from './git.ts';
import { reclaimHooks } from './hooks.ts';
import { joined, named } from './phrases.ts';
import { inChangeQueue } from './queues.ts';
import { holdersOf, isAncestor, ownRefs, saveOnBranch, updateRefs, type Tip } from './refs.ts';
import { dismantle, findRepository, locate, type Place } from './repository.ts';
import { copyFolder, rescueFiles } from './rescue.ts';
import { repositoriesWithWork } from './submodules.ts';
import { changedPaths } from './tree-changes.ts';
import { readWork, type Work } from './work.ts';

/** Our folder, which git no longer knows, so that nothing in it can be told from work. */
const isOrphan = ({ exists, gitDir, hasLink, linksBack }: Place): boolean => exists && (gitDir ? !hasLink : linksBack);
const ORPHAN = 'files that git no longer tracks';

/** A phrase for what the base lacks, or null if removing the worktree and its branch would lose nothing. */
export async function unmergedWork(site: GitSite, worktree: Worktree): Promise<string | null> {
  const repository = await findRepository(site, worktree);
  if (!repository) return isOrphan(await locate(site, worktree.commonDir, worktree.path)) ? ORPHAN : null;
  const { git } = repository;
  const work = await inChangeQueue(site, worktree, () => readWork(repository, worktree));
  const { head, tip, branch } = work;
  const [difference, stranded, repositories] = await Promise.all([
    compareWithBase(work),
    strandedWork(work),
    repositoriesWithWork(work),
  ]);
  const committed = difference && tip !== head ? await compareWithBase(work, head) : difference;
  const tips = [...(committed ? [head.commit] : []), ...(stranded && branch ? [branch.commit] : [])];
  const known = [...(committed?.known ?? []), ...(stranded?.known ?? [])];
  const commits =
    tips.length > 0 ? Number(await git.line(['rev-list', '--count', ...tips, '--not', ...known, '--'])) : 0;
  const files = difference ? (await changedPaths(git, head.tree, tip.tree)).length : 0;
  const parts = [
    commits > 0 && counted(commits, 'unmerged commit'),
    files > 0 && counted(files, 'uncommitted file'),
    difference !== null && commits + files === 0 && 'unmerged changes',
    repositories.length > 0 && `work inside ${named(repositories)}`,
    isOrphan(work.place) && ORPHAN,
  ];
  return joined(parts.filter((part) => part !== false)) || null;
}

/** Saves whatever would be lost, and only then removes the folder and, if it has nothing unmerged, the branch. */
export function removeWorktree(site: GitSite, worktree: Worktree, options: RemovalOptions): Promise<Remains> {
  const { rescueDir, readyAt, discard } = options;
  return inChangeQueue(site, worktree, async () => {
    const place = await locate(site, worktree.commonDir, worktree.path);
    const repository = await findRepository(site, worktree);
    const kept: string[] = [];
    if (!discard && isOrphan(place) && (await copyFolder(site, place.path, rescueDir)))
      kept.push(`Git no longer knew the worktree, so all its files are kept in ${rescueDir}.`);
    if (discard || !repository) await dismantle(site, place);
    if (!repository) return { keptBranch: null, kept };
    kept.push(...(await reclaimHooks(repository, worktree)));
    const work = await readWork(repository, worktree);
    let { branch } = work;
    if (!discard) {
      const saved = await saveCommits(work);
      branch = saved.branch;
      kept.push(...saved.kept, ...(await rescueFiles(work, rescueDir, readyAt)));
      await dismantle(site, place);
    }
    const isKept = await settleBranch(work, branch);
    return { keptBranch: isKept && (work.madeByUs || !discard) ? worktree.branch : null, kept };
  });
}

/** Returns where the agent's branch then stands. */
async function saveCommits(work: Work): Promise<{ branch: Tip | null; kept: string[] }> {
  const { repository, worktree, files, branch, head, tip } = work;
  if (!work.place.gitDir || !(await compareWithBase(work))) return { branch, kept: [] };
  const { git } = repository;
  const ref = branchRef(worktree.branch);
  const headRef = files?.snapshot.headRef ?? null;
  const isOwn = headRef === ref || (!files && head.commit === branch?.commit);
  const source = headRef ? `the branch ${headRef.slice(branchRef('').length)}` : 'a detached HEAD';
  const note = (name: string) => (isOwn ? [] : [`The work on ${source} is kept on the branch ${name}.`]);
  const isSaved = branch?.tree === tip.tree && (await isAncestor(git, head.commit, branch.commit));
  if (isSaved) return { branch, kept: note(worktree.branch) };
  if (await strandedWork(work))
    return { branch, kept: note(await saveOnBranch(git, `${worktree.branch}-rescued`, tip)) };
  await updateRefs(git, 'save work', [
    branch ? `update ${ref} ${tip.commit} ${branch.commit}` : `create ${ref} ${tip.commit}`,
  ]);
  return { branch: tip, kept: note(worktree.branch) };
}

/** Deletes the branch if it is ours, merged and unused. True if it stays for its unmerged work. */
async function settleBranch(work: Work, branch: Tip | null): Promise<boolean> {
  const { repository, worktree, madeByUs } = work;
  const isUnmerged = branch !== null && (await compareWithBase(work, branch)) !== null;
  const commands = Object.values(ownRefs(worktree)).map((ref) => `delete ${ref}`);
  if (branch && madeByUs && !isUnmerged && (await holdersOf(repository.git, worktree.branch)).length === 0)
    commands.push(`delete ${branchRef(worktree.branch)} ${branch.commit}`);
  if (madeByUs) await updateRefs(repository.git, 'remove', commands);
  return isUnmerged;
}
