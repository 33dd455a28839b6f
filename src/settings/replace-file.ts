import { randomUUID } from 'node:crypto';
import { chmod, mkdir, readlink, realpath, rename, rm, writeFile } from 'node:fs/promises';
import { dirname, resolve } from 'node:path';

/** A file of settings often holds secrets. */
export const PRIVATE_MODE = 0o600;

/** Unlike `realpath`, this also follows a link to a file that does not exist yet. */
async function followLinks(path: string): Promise<string> {
  const target = await readlink(path).catch(() => null);
  return target === null ? path : followLinks(resolve(await realpath(dirname(path)), target));
}

/** All or nothing. A link, as to a file among the user's dotfiles, stays a link. */
export async function replaceFile(link: string, content: string, mode: number): Promise<void> {
  const path = await followLinks(link);
  await mkdir(dirname(path), { recursive: true });
  const draft = `${path}.${randomUUID()}.tmp`;
  try {
    await writeFile(draft, content, { mode: PRIVATE_MODE, flush: true });
    await chmod(draft, mode);
    await rename(draft, path);
  } finally {
    await rm(draft, { force: true });
  }
}
