import { posix } from 'node:path';
import { messageOf, validationError } from '../core/errors.ts';
import { complaintOf, type Host } from '../host/host.ts';
import { checkFileCount, checkSizes } from './limits.ts';
import { isTodoFile, numberInFileName } from './names.ts';
import type { TaskFile } from './source.ts';

const KIND =
  'if [ -d "$1" ]; then echo folder; elif [ -f "$1" ]; then echo file; elif [ -e "$1" ]; then echo other; fi';

const TASKS = '[Tt][Aa][Ss][Kk][Ss]';
const DEVELOPMENT = '[Dd][Ee][Vv][Ee][Ll][Oo][Pp][Mm][Ee][Nn][Tt]';

// The shell's own patterns and tests behave alike on Linux and macOS, which find and stat do not.
const LIST = `
cd -P -- "$1" || exit
own() { [ -d "$1" ] && [ ! -L "$1" ]; }
files() {
  [ -r "$1" ] && [ -x "$1" ] || { echo "$1 is closed to this user" >&2; exit 1; }
  for file in "$1"/[Tt][Aa][Ss][Kk]* "$1"/[Tt][Oo][Dd][Oo].*; do
    if [ -f "$file" ] && [ ! -L "$file" ]; then printf '%s\\0' "$file"; fi
  done
}
with_tasks() {
  files "$1"
  for inner in "$1"/${TASKS}; do if own "$inner"; then files "$inner"; fi; done
}
with_tasks .
if [ "$2" = folder ]; then
  for outer in ./${DEVELOPMENT}; do if own "$outer"; then with_tasks "$outer"; fi; done
fi`;

const SIZES = 'for file; do wc -c < "$file" || exit; done';
const PATHS_PER_CALL = 200;

/** The task files at an absolute path. A link is followed only if it is that path. */
export async function readTaskFiles(host: Host, path: string): Promise<TaskFile[]> {
  const paths = await pathsAt(host, path);
  if (paths.length === 0) {
    const looked =
      'There is no TODO.md or TASK_<n>.md in it, or under tasks/ or development/, and links are not followed';
    throw validationError(`${path} holds no task file. ${looked}.`, { path });
  }
  checkFileCount(paths.length);
  const sizes: { path: string; size: number }[] = [];
  for (let start = 0; start < paths.length; start += PATHS_PER_CALL) {
    sizes.push(...(await sizesOf(host, path, paths.slice(start, start + PATHS_PER_CALL))));
    checkSizes(sizes);
  }
  const contents = await host.readFiles(paths).catch((error: unknown) => {
    throw unreadable(path, messageOf(error));
  });
  return paths.map((file, index) => ({ path: file, bytes: contents[index] ?? Buffer.alloc(0) }));
}

const unreadable = (path: string, cause: string) => validationError(`${path} cannot be read: ${cause}.`, { path });

async function shell(host: Host, path: string, script: string, args: readonly string[]): Promise<string> {
  const result = await host.run(['/bin/sh', '-c', script, 'sh', ...args]);
  if (result.code !== 0) throw unreadable(path, complaintOf(result));
  return result.stdout;
}

async function pathsAt(host: Host, path: string): Promise<string[]> {
  const kind = path.includes('\0') || path.length > 4096 ? '' : (await shell(host, path, KIND, [path])).trim();
  if (kind === '') throw validationError(`${path} does not exist. Give a task file, a TODO.md or a folder.`, { path });
  if (kind === 'other') throw validationError(`${path} is neither a regular file nor a folder.`, { path });
  if (kind === 'file' && !isTodoFile(path)) return [path];

  const folder = kind === 'file' ? posix.dirname(path) : path;
  const found = (await shell(host, path, LIST, [folder, kind]))
    .split('\0')
    .filter((name) => numberInFileName(name) !== undefined || (kind === 'folder' && isTodoFile(name)))
    // Not `join`, which would resolve a ".." that follows a link differently from the system.
    .map((name) => folder.replace(/\/$/, '') + name.slice('.'.length))
    .toSorted(new Intl.Collator('en', { numeric: true }).compare);
  return kind === 'file' ? [path, ...found] : found;
}

async function sizesOf(host: Host, path: string, paths: readonly string[]) {
  const listing = await shell(host, path, 'wc -c -- "$@"', paths);
  // A line break in a name would shift the lines of a listing, so such files are measured one by one.
  const lines = (paths.some((file) => file.includes('\n')) ? await shell(host, path, SIZES, paths) : listing).split(
    '\n',
  );
  return paths.map((file, index) => ({ path: file, size: Number.parseInt(lines[index] ?? '', 10) }));
}
