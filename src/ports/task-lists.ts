import type { ListFormat, TaskSheet } from '../core/task/task.ts';

/** Its ids are those of its own list, which need not be the board's. */
export interface ImportedTask extends Omit<TaskSheet, 'id' | 'dependsOn'> {
  id: string | null;
  dependsOn: string[];
  /** The tasks that it is a sub-task of, nearest first. */
  partOf?: string[] | undefined;
  /** The title of the task or heading that it stands under. */
  under?: string | undefined;
  /** Why the import made it BLOCKED. */
  note?: string | undefined;
  /** The title under which release 0.1.0 put it on a board, where that differs. */
  formerTitle?: string | undefined;
}

export interface ImportedList {
  /** The same whichever of the list's files were read, so there may be no such file. */
  path: string;
  /** One of those files. */
  file: string;
  /** Muster wrote it, so its ids are a board's. */
  isExport?: boolean | undefined;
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
  has(path: string): Promise<boolean>;
  read(path: string): Promise<Import>;
  /** Without `force`, it refuses to replace a file that differs. */
  write(folder: string, sheets: TaskSheet[], options: { force: boolean }): Promise<void>;
}
