// A clone's machine may be about to go, so all that would be kept there is brought to the session's.
import { basename, join } from 'node:path/posix';
import { Unreachable } from '../core/passing-errors.ts';
import type { Worktree } from '../core/worktree.ts';
import type { RemovalOptions } from '../ports/landing.ts';
import { Clone, inClone } from './clone.ts';
import { gitIn } from './environment.ts';
import { branchRef, linesOf, type GitSite } from './git.ts';
import { checkoutsIn, dropShelf, readRefs, readTip } from './refs.ts';
import { removeWorktree } from './removal.ts';
import { findRepository } from './repository.ts';
import { copyFile } from './transfer.ts';
import { readWorkInTurn } from './work.ts';

/** Gives a sentence for each thing that is kept apart from the agent's own branch. */
export async function removeFromClone(home: GitSite, away: GitSite, worktree: Worktree, options: RemovalOptions) {
  const theirs = inClone(worktree);
  const clone = (await findRepository(away, theirs)) && (await Clone.open(home, away, worktree));
  const rescueDir = join(theirs.path, '../kept', basename(options.rescueDir));
  const remove = () => removeWorktree(away, theirs, { ...options, rescueDir });
  // In one turn, so that another agent that leaves does not take this one's branch for nobody's.
  const leave = async (own: Clone) => {
    // With an older base more is kept, and nothing is lost.
    await own.update().catch((error: unknown) => {
      if (error instanceof Unreachable) throw error;
    });
    await remove();
    return bringBranches(own);
  };
  const branches = clone ? await clone.inTurn(() => leave(clone)) : await remove().then((): string[] => []);
  const files = await bringFolder(home, away, rescueDir, `${options.rescueDir}.tar`);
  return [...files, ...branches.map((branch) => `More of its work is kept on the branch ${branch}.`)];
}

/** It stays an archive, since another machine's paths and links are not to be trusted. */
async function bringFolder(home: GitSite, away: GitSite, folder: string, archive: string): Promise<string[]> {
  const [here, there] = [gitIn(home, '/'), gitIn(away, '/')];
  const pack = 'if [ -d "$1" ]; then tar -cf "$1.tar" -C "$1" .; printf y; fi';
  if (await there.script(`pack ${folder}`, pack, [folder])) {
    await copyFile({ git: there, path: `${folder}.tar` }, { git: here, path: archive }, { isTrusted: false });
    await here.script(`flush ${archive}`, 'sync -f "$1"', [archive]);
    await there.script(`remove ${folder}`, 'mv "$1" "$1.sent"; rm -rf "$1.sent" "$1.tar"', [folder]);
  }
  const isKept = (await home.host.filesAmong([archive])).length > 0;
  return isKept ? [`The files that no branch can hold, such as changed ignored ones, are kept in ${archive}.`] : [];
}

async function bringBranches(clone: Clone): Promise<string[]> {
  const { home, away, worktree, theirs } = clone;
  const kept = [...(await clone.bringShelves()).values()];
  const own = await readTip(away.git, branchRef(worktree.branch));
  if (own) {
    const branch = await clone.moveOwnBranch(await clone.fetch(own.commit));
    if (branch !== worktree.branch) kept.push(branch);
    await dropShelf(away.git, worktree.branch, own.commit);
  }
  if ((await readRefs(away.git, ['refs/muster/*/made'])).size > 0) return kept;

  // The last agent takes the clone with it, and so first all that any agent has left there.
  const extra = [];
  for (const { path, isMain } of checkoutsIn(await away.git.run(['worktree', 'list', '--porcelain', '-z']))) {
    if (isMain) continue;
    const { tip } = await readWorkInTurn(away.site, { ...theirs, path, directory: path });
    extra.push({ name: basename(path), commit: tip.commit });
  }
  const heads = [...(await readRefs(away.git, ['refs/heads']))];
  const stashes =
    (await readTip(away.git, 'refs/stash')) && (await away.git.run(['rev-list', '-g', 'refs/stash', '--']));
  const left = [
    ...extra,
    ...heads.map(([ref, { commit }]) => ({ name: ref.slice(branchRef('').length), commit })),
    ...linesOf(stashes ?? '').map((commit) => ({ name: 'stash', commit })),
  ];
  for (const { name, commit } of left) {
    const tip = await clone.fetch(commit);
    if (await home.git.line(['rev-list', '-1', tip.commit, '--not', '--all', '--']))
      kept.push(await clone.keep(name, tip));
  }
  await gitIn(away.site, '/').script(
    `remove ${theirs.repository}`,
    'rm -rf "$1.gone"; mv "$1" "$1.gone"; rm -rf "$1.gone"',
    [theirs.repository],
  );
  return kept;
}
