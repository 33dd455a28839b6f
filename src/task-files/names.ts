import { posix } from 'node:path';
import type { TaskId } from '../core/task/task.ts';

// Up to 15 digits are a safe integer.
const TASK_FILE = /^task[ _-]?(\d{1,15})(?:[ _-].*)?\.(?:md|markdown)$/i;
const LEADING_ID = /^[^\p{L}\p{N}]{0,12}task[ _\p{Pd}]?#?(\d{1,15})(?![\p{L}\p{N}]|\.\d)[ :：.)\]|\p{Pd}]*/iu;

export const FORMAT_NAMES =
  'ADDER+ task files, a Markdown checklist, spec-kit, Kiro, Backlog.md, Task Master, beads and the JSON of "gh issue list"';

export const isTodoFile = (path: string): boolean => /^todo\.(?:md|markdown)$/i.test(posix.basename(path));

export const numberInFileName = (path: string): string | undefined => TASK_FILE.exec(posix.basename(path))?.[1];

export const hasAdderName = (path: string): boolean => isTodoFile(path) || numberInFileName(path) !== undefined;

/** Backlog.md names a file "<id> - <title>.md". */
export const backlogName = (path: string): { id?: string; title?: string } | undefined =>
  /^(?<id>[a-z]+-\d+(?:\.\d+)*) - (?<title>.*)\.md$/i.exec(posix.basename(path))?.groups;

/** Both spec-kit and Kiro keep a feature's list in specs/<feature>/. */
export const featureOf = (path: string): string | null => /(?:^|\/)specs\/([^/]+)\/[^/]+$/i.exec(path)?.[1] ?? null;

export const taskId = (digits: string | number): TaskId => `TASK_${Number(digits)}`;

/** Splits "TASK-005: Title" and its other spellings. "Task 5.1" and "Task 5a" are not ids. */
export function leadingId(text: string): { digits: string; rest: string } | null {
  const match = LEADING_ID.exec(text);
  return match?.[1] ? { digits: match[1], rest: text.slice(match[0].length) } : null;
}
