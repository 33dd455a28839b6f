import { posix } from 'node:path';
import { messageOf, validationError } from '../core/errors.ts';
import { complaintOf, type Host } from '../host/host.ts';
import { filesBeside, listIn, type Found, type Listing } from './find.ts';
import { checkFileCount, checkSizes } from './limits.ts';
import { isTodoFile } from './names.ts';
import type { TaskFile } from './source.ts';

const KIND =
  'if [ -d "$1" ]; then echo folder; elif [ -f "$1" ]; then echo file; elif [ -e "$1" ]; then echo other; fi';

const anyCase = (word: string): string => word.replaceAll(/[a-z]/g, (letter) => `[${letter.toUpperCase()}${letter}]`);

// The shell's own patterns and tests behave alike on Linux and macOS, which find and stat do not.
const LIST = `
cd -P -- "$1" || exit
own() { [ -d "$1" ] && [ ! -L "$1" ]; }
files() {
  [ -r "$1" ] && [ -x "$1" ] || { printf 'closed:%s\\0' "$1"; return; }
  for file in "$1"/*.${anyCase('md')} "$1"/*.${anyCase('markdown')} "$1"/*.${anyCase('json')}*; do
    if [ -L "$file" ]; then printf 'link:%s\\0' "$file"; elif [ -f "$file" ]; then printf 'file:%s\\0' "$file"; fi
  done
}
each() {
  action=$1; shift
  for folder; do
    if own "$folder"; then ("$action" "$folder"); elif [ -d "$folder" ]; then printf 'link:%s\\0' "$folder"; fi
  done
}
with_tasks() { files "$1"; each files "$1"/${anyCase('tasks')}; }
archive() { each files "$1"/tasks; }
backlog() { with_tasks "$1"; each files "$1"/drafts "$1"/completed; each archive "$1"/archive; }
features() { each files "$1"/*; }
with_specs() { each features "$1"/${anyCase('specs')}; }
if [ "$2" = file ]; then with_tasks .; exit; fi
backlog .
each with_tasks ./${anyCase('development')} ./.taskmaster
each backlog ./${anyCase('backlog')} ./.backlog
each files ./.beads
each with_specs . ./.kiro ./.specify
case $PWD in */${anyCase('specs')}) features . ;; esac`;

const SIZES = 'for file; do wc -c < "$file" || exit; done';
const PATHS_PER_CALL = 200;

/** The task files at an absolute path. A link is followed only if it is that path. */
export async function readTaskFiles(host: Host, path: string): Promise<{ files: TaskFile[]; warnings: string[] }> {
  const { paths, warnings } = await pathsAt(host, path);
  checkFileCount(paths.length);
  const sizes: { path: string; size: number }[] = [];
  for (let start = 0; start < paths.length; start += PATHS_PER_CALL) {
    sizes.push(...(await sizesOf(host, path, paths.slice(start, start + PATHS_PER_CALL))));
    checkSizes(sizes);
  }
  const contents = await host.readFiles(paths).catch((error: unknown) => {
    throw unreadable(path, messageOf(error));
  });
  return { files: paths.map((file, index) => ({ path: file, bytes: contents[index] ?? Buffer.alloc(0) })), warnings };
}

const unreadable = (path: string, cause: string) => validationError(`${path} cannot be read: ${cause}.`, { path });

async function shell(host: Host, path: string, script: string, args: readonly string[]): Promise<string> {
  const result = await host.run(['/bin/sh', '-c', script, 'sh', ...args]);
  if (result.code !== 0) throw unreadable(path, complaintOf(result));
  return result.stdout;
}

async function pathsAt(host: Host, path: string): Promise<Found> {
  const kind = path.includes('\0') || path.length > 4096 ? '' : (await shell(host, path, KIND, [path])).trim();
  if (kind === '') throw validationError(`${path} does not exist. Give a task list or a project's folder.`, { path });
  if (kind === 'other') throw validationError(`${path} is neither a regular file nor a folder.`, { path });
  if (kind === 'file' && !isTodoFile(path)) return { paths: [path], warnings: [] };

  const folder = kind === 'file' ? posix.dirname(path) : path;
  const entries = (await shell(host, path, LIST, [folder, kind])).split('\0');
  const namesOf = (tag: string) =>
    [
      ...new Set(entries.filter((entry) => entry.startsWith(tag)).map((entry) => entry.slice(`${tag}./`.length))),
    ].toSorted(new Intl.Collator('en', { numeric: true }).compare);
  const closed = namesOf('closed:');
  if (closed.includes('')) throw unreadable(path, 'the folder is closed to this user');
  const listing: Listing = { folder, files: namesOf('file:'), links: namesOf('link:'), closed };
  return kind === 'file' ? filesBeside(path, listing) : listIn(listing);
}

async function sizesOf(host: Host, path: string, paths: readonly string[]) {
  const listing = await shell(host, path, 'wc -c -- "$@"', paths);
  // A line break in a name would shift the lines of a listing, so such files are measured one by one.
  const lines = (paths.some((file) => file.includes('\n')) ? await shell(host, path, SIZES, paths) : listing).split(
    '\n',
  );
  return paths.map((file, index) => ({ path: file, size: Number.parseInt(lines[index] ?? '', 10) }));
}
