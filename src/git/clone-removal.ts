// A clone's machine may be about to go, so all that would be kept there is brought to the session's.
import { basename, join } from 'node:path/posix';
import { unlessUnreachable } from '../core/passing-errors.ts';
import type { Worktree } from '../core/worktree.ts';
import type { RemovalOptions } from '../ports/landing.ts';
import { Clone, inClone } from './clone.ts';
import { gitIn } from './environment.ts';
import { baseRef, branchRef, linesOf, type GitSite } from './git.ts';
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
    await own.update().catch(unlessUnreachable);
    await remove();
    return bringBranches(own, rescueDir);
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
  return isKept
    ? [`What no branch can hold, such as changed ignored files or commits that git refuses, is kept in ${archive}.`]
    : [];
}

const BUNDLE =
  'mkdir -p "$1"; git update-ref refs/muster/refused "$2"; git bundle create -q "$1/$2.bundle" refs/muster/refused "^$3"';
const SAVE_FILES = `for path in "$1"/* "$1"/.[!.]*; do
  if [ -e "$path" ] && [ "$path" != "$1/.git" ]; then mkdir -p "$2"; cp -RPp "$path" "$2"; fi
done`;

async function bringBranches(clone: Clone, rescueDir: string): Promise<string[]> {
  const { home, away, worktree, theirs } = clone;
  // What git refuses to take in goes into the archive, so that it is neither lost nor in the way of the delete.
  const fetch = async (commit: string) => {
    const tip = await clone.fetch(commit).catch(unlessUnreachable);
    if (!tip) await away.git.script(`save ${commit} as a bundle`, BUNDLE, [rescueDir, commit, baseRef(theirs)]);
    return tip;
  };
  const kept = [...((await clone.bringShelves().catch(unlessUnreachable))?.values() ?? [])];
  const own = await readTip(away.git, branchRef(worktree.branch));
  if (own) {
    const tip = await fetch(own.commit);
    const branch = tip && (await clone.moveOwnBranch(tip));
    if (branch && branch !== worktree.branch) kept.push(branch);
    await dropShelf(away.git, worktree.branch, own.commit);
  }
  if ((await readRefs(away.git, ['refs/muster/*/made'])).size > 0) return kept;

  // The last agent takes the clone with it, and so first all that any agent has left there.
  const extra = [];
  for (const { path, isMain } of checkoutsIn(await away.git.run(['worktree', 'list', '--porcelain', '-z']))) {
    if (isMain) await away.git.script(`save ${path}`, SAVE_FILES, [path, join(rescueDir, 'clone')]);
    const tip = isMain
      ? await readTip(away.git, 'HEAD')
      : (await readWorkInTurn(away.site, { ...theirs, path, directory: path })).tip;
    if (tip) extra.push({ name: basename(path), commit: tip.commit });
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
    const tip = await fetch(commit);
    if (tip && (await home.git.line(['rev-list', '-1', tip.commit, '--not', '--all', '--'])))
      kept.push(await clone.keep(name, tip));
  }
  await gitIn(away.site, '/').script(
    `remove ${theirs.repository}`,
    'rm -rf "$1.gone"; mv "$1" "$1.gone"; rm -rf "$1.gone"',
    [theirs.repository],
  );
  return kept;
}
