import type { TaskId } from '../core/task/task.ts';
import type { Fields } from './fields.ts';
import type { Place } from './source.ts';

/** A task as found. Its fields are judged later, so a TODO entry that a task file overrides cannot fail an import. */
export interface Draft extends Place {
  id: TaskId | null;
  /** Null if none was written. */
  title: string | null;
  description: string;
  fields: Fields;
}
