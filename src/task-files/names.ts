import { posix } from 'node:path';
import type { TaskId } from '../core/task/task.ts';
import { faultAt, type Place } from './source.ts';

const TASK_FILE = /^task[ _-]?(\d+)(?:[ _-].*)?\.(?:md|markdown)$/i;

export const isTodoFile = (path: string): boolean => /^todo\.(?:md|markdown)$/i.test(posix.basename(path));

export const numberInFileName = (path: string): string | undefined => TASK_FILE.exec(posix.basename(path))?.[1];

export function taskId(digits: string | number, place: Place): TaskId {
  const number = Number(digits);
  if (!Number.isSafeInteger(number)) throw faultAt(place, 'this task number is too large. Use a smaller one.');
  return `TASK_${number}`;
}

/** Splits "TASK-005: Title" and its other spellings. "Task 5.1" and "Task 5a" are not ids. */
export function leadingId(text: string): { digits: string; rest: string } | null {
  const match = /^[^\p{L}\p{N}]{0,12}task[ _\p{Pd}]?#?(\d+)(?![\p{L}\p{N}]|\.\d)[ :：.)\]|\p{Pd}]*/iu.exec(text);
  return match?.[1] ? { digits: match[1], rest: text.slice(match[0].length) } : null;
}
