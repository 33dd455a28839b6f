import { operationError, validationError } from '../core/errors.ts';
import { complaintOf, type Host } from './host.ts';
import { responsibleProgram } from './identity.ts';
import { localHost } from './local-host.ts';

const sh = (script: string, ...args: string[]): string[] => ['/bin/sh', '-c', script, 'sh', ...args];

/**
 * macOS may let a process enter a protected folder and then refuse to open it, so that is tried too. The shell's own
 * pwd keeps the letter case that was typed, and `exec` takes the program, which gives the case on the disk.
 */
const REAL_FOLDER = 'cd -P -- "$1" || exit; (: < .); exec pwd -P';

/** The folder's real path, or null if it is not a folder that can be entered. */
export async function realFolder(host: Host, path: string): Promise<string | null> {
  if (path.includes('\0')) return null;
  const { code, stdout, stderr, timedOut } = await host.run(sh(REAL_FOLDER, path));
  if (timedOut)
    throw operationError(
      `${path} did not open in time. If macOS is asking about access to it, answer that and try again.`,
    );
  // A folder's own mode gives "Permission denied" instead.
  if (stderr.trimEnd().endsWith('Operation not permitted')) throw protectedFolderError(host, path);
  return code === 0 ? stdout.slice(0, -1) : null;
}

function protectedFolderError(host: Host, path: string): Error {
  const program = host === localHost ? responsibleProgram() : 'sshd on that host';
  return validationError(
    `The system does not let Muster open ${path}. macOS protects Documents, Desktop, Downloads and other volumes: ` +
      `in System Settings > Privacy & Security, allow ${program} under Files & Folders or Full Disk Access, or keep the project elsewhere.`,
  );
}

export async function hasContent(host: Host, path: string): Promise<boolean> {
  return (await host.filesAmong([path], 'filled')).length > 0;
}

/** Empty if there is no such file. */
export async function readIfThere(host: Host, path: string): Promise<string> {
  const result = await host.run(sh('[ ! -f "$1" ] || cat -- "$1"', path));
  if (result.code === 0) return result.stdout;
  throw validationError(`${path} cannot be read (${complaintOf(result)}). Correct its permissions.`);
}

export async function firstExecutable(host: Host, paths: readonly string[]): Promise<string | null> {
  return (await host.filesAmong(paths, 'executable'))[0] ?? null;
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
