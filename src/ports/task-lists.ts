import type { TaskId, TaskSheet } from '../core/task/task.ts';

export type ImportedTask = Omit<TaskSheet, 'id'> & { id: TaskId | null };

/** The task files in one place. */
export interface TaskLists {
  /** The path with its links resolved, as far as it exists. */
  locate(path: string): Promise<string>;
  read(path: string): Promise<{ tasks: ImportedTask[]; warnings: string[] }>;
  /** Without `force`, it refuses to replace a file that differs. */
  write(folder: string, sheets: TaskSheet[], options: { force: boolean }): Promise<void>;
}
