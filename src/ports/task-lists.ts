import type { ListFormat, TaskSheet } from '../core/task/task.ts';

/** Its ids are those of its own list, which need not be the board's. */
export interface ImportedTask extends Omit<TaskSheet, 'id' | 'dependsOn'> {
  id: string | null;
  dependsOn: string[];
  /** Why the import made it BLOCKED. */
  note?: string | undefined;
  /** The title under which release 0.1.0 put it on a board, where that differs. */
  formerTitle?: string | undefined;
}

export interface ImportedList {
  path: string;
  /** What the list is called wherever it lies: a feature, a tag or a repository. */
  name: string | null;
  tasks: ImportedTask[];
}

export interface Import {
  format: ListFormat;
  lists: ImportedList[];
  warnings: string[];
}

/** The task files in one place. */
export interface TaskLists {
  /** The path with its links resolved, as far as it exists. */
  locate(path: string): Promise<string>;
  read(path: string): Promise<Import>;
  /** Without `force`, it refuses to replace a file that differs. */
  write(folder: string, sheets: TaskSheet[], options: { force: boolean }): Promise<void>;
}
