import { validationError } from '../domain/errors.ts';
import { complaintOf, type Host } from './host.ts';

const sh = (script: string, ...args: string[]): string[] => ['/bin/sh', '-c', script, 'sh', ...args];

/** The folder's real path, or null if it is not a folder that can be entered. */
export async function realFolder(host: Host, path: string): Promise<string | null> {
  if (path.includes('\0')) return null;
  const { code, stdout } = await host.run(sh('cd -P -- "$1" && pwd -P', path));
  return code === 0 ? stdout.slice(0, -1) : null;
}

export async function hasContent(host: Host, path: string): Promise<boolean> {
  return (await host.run(sh('[ -s "$1" ]', path))).code === 0;
}

/** Empty if there is no such file. */
export async function readIfThere(host: Host, path: string): Promise<string> {
  const result = await host.run(sh('[ ! -f "$1" ] || cat -- "$1"', path));
  if (result.code === 0) return result.stdout;
  throw validationError(`${path} cannot be read (${complaintOf(result)}). Correct its permissions.`);
}

export async function firstExecutable(host: Host, paths: readonly string[]): Promise<string | null> {
  const script = 'for path; do if [ -f "$path" ] && [ -x "$path" ]; then printf %s "$path"; break; fi; done';
  return (await host.run(sh(script, ...paths))).stdout || null;
}

/** Highest version first. */
export async function versionFolders(host: Host, parent: string): Promise<string[]> {
  const { stdout } = await host.run(
    sh('for path in "$1"/*; do [ -d "$path" ] && printf "%s\\0" "$path"; done', parent),
  );
  return stdout
    .split('\0')
    .filter(Boolean)
    .toSorted((a, b) => b.localeCompare(a, 'en', { numeric: true }));
}
