import { operationError } from '../core/errors.ts';
import { type Git, linesOf } from './git.ts';

/** What a file takes beyond its bytes, at most. */
const BLOCK_BYTES = 4096;

export async function blobSizes(git: Git, blobs: readonly string[]): Promise<number[]> {
  if (blobs.length === 0) return [];
  const sizes = await git.run(['cat-file', '--batch-check=%(objectsize)'], `${blobs.join('\n')}\n`);
  // The side of a change that has no file is "missing".
  return linesOf(sizes).map((size) => (/^\d+$/.test(size) ? Number(size) : 0));
}

/** Refuses before any file is touched. The disk can still fill later, and then the update is undone. */
export async function requireRoom(git: Git, blobs: readonly string[]): Promise<void> {
  const [sizes, report] = await Promise.all([
    blobSizes(git, blobs),
    git.script(`measure the disk of ${git.folder}`, 'df -Pk . || :'),
  ]);
  const [, totalKb, freeKb] = /(\d+) +\d+ +(\d+) +\d+% /.exec(report) ?? [];
  const neededKb = Math.ceil(sizes.reduce((sum, size) => sum + size + BLOCK_BYTES, 0) / 1024);
  // Some network file systems report no size at all.
  if (!Number(totalKb) || Number(freeKb) >= neededKb) return;
  throw operationError(
    `The disk that holds ${git.folder} is full: its files need ${neededKb} kB, and ${freeKb} kB are free. Free some space.`,
  );
}

const FLUSH = `
for path; do shift; if [ -f "./$path" ] && [ ! -L "./$path" ]; then set -- "$@" "./$path"; fi; done
if [ $# -gt 0 ]; then sync "$@"; fi`;

/** Git does not flush the files that it checks out, and a power cut can leave them empty. */
export async function flushFiles(git: Git, paths: readonly string[]): Promise<void> {
  await git.scriptOver(`flush the files of ${git.folder}`, FLUSH, paths);
}
