import { shellWord } from '../core/shell-words.ts';
// macOS hides the environment of Apple's own programs, such as sh and sleep, and shows no other process's limits.
// It does show open files, and a shell's children inherit those however far they detach.
import type { Host } from './host.ts';
import { pidsFrom } from './processes.ts';

/** Scripts tend to take 3, 4 and 9 for themselves, and a plain shell can name none above 9. */
const DESCRIPTOR = 7;

/** The text of the file at `path`. A shell that runs it holds that file open, and so does all that it starts. */
export const descriptorMark = (path: string): string =>
  `if [ -r ${shellWord(path)} ]; then exec ${DESCRIPTOR}<${shellWord(path)}; fi\n`;

/**
 * A line for the launch script. Claude Code passes none of its own descriptors on, but runs CLAUDE_ENV_FILE in
 * the shell of each command. Where there is /proc the other marks are enough, and a user's own file is left in place.
 */
export const markCommandsWith = (path: string): string =>
  `[ -d /proc/self ] || [ -n "$CLAUDE_ENV_FILE" ] || export CLAUDE_ENV_FILE=${shellWord(path)}`;

/** lsof exits with 1 when it finds nothing. */
const LIST_HOLDERS = `[ -e "$1" ] || exit 0
PATH=/usr/sbin:$PATH lsof -w -t -a -u "$(id -u)" -d ${DESCRIPTOR} -- "$1" || [ $? = 1 ]`;

/**
 * The user's processes that hold the file on our descriptor, so not an editor or a backup that is reading it.
 * Where there is /proc it finds none, unless `anywhere` is set.
 */
export function findMarkedByDescriptor(host: Host, path: string, { anywhere = false } = {}): Promise<number[]> {
  return pidsFrom(host, anywhere ? LIST_HOLDERS : `[ ! -d /proc/self ] || exit 0\n${LIST_HOLDERS}`, path);
}
