import { resourceError } from '../core/errors.ts';
import { TASK_LIMITS } from '../core/task/task.ts';

export const IMPORT_LIMITS = {
  /** Room for a full board's TODO.md, and for the longest description with every character escaped. */
  fileBytes: 8_000_000,
  /** Lines that go through the Markdown parser, whose time they decide. */
  fileLines: 100_000,
  totalBytes: 50_000_000,
  files: TASK_LIMITS.perSession + 10,
} as const;

const megabytes = (bytes: number): string => `${bytes / 1_000_000} MB`;

export function checkFileCount(count: number): void {
  if (count <= IMPORT_LIMITS.files) return;
  throw resourceError(`There are ${count} task files, and one import takes ${IMPORT_LIMITS.files}. Import fewer.`);
}

export function checkTaskCount(count: number): void {
  if (count <= TASK_LIMITS.perSession) return;
  throw resourceError(`There are ${count} tasks, and a board holds ${TASK_LIMITS.perSession}. Import fewer.`);
}

export function checkSizes(files: readonly { path: string; size: number }[]): void {
  checkFileCount(files.length);
  const large = files.find(({ size }) => size > IMPORT_LIMITS.fileBytes);
  if (large) {
    const { path } = large;
    throw resourceError(`${path} is over ${megabytes(IMPORT_LIMITS.fileBytes)}. Split or shorten it.`, { path });
  }
  if (files.reduce((total, { size }) => total + size, 0) > IMPORT_LIMITS.totalBytes) {
    throw resourceError(`The task files come to over ${megabytes(IMPORT_LIMITS.totalBytes)}. Import them in parts.`);
  }
}
