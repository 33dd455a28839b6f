import type { Place } from './source.ts';
import type { Value } from './values.ts';

/** A task as a reader found it. Ids are the list's own, and `assemble.ts` judges the rest. */
export interface Draft extends Place {
  id: string | null;
  /** Null if none was written. */
  title: string | null;
  description: string;
  status?: Value | undefined;
  priority?: Value | undefined;
  assignee?: string | null | undefined;
  dependsOn?: readonly string[] | undefined;
  blocks?: readonly string[] | undefined;
  parent?: string | undefined;
  section?: string | undefined;
  subtasks?: readonly string[] | undefined;
  formerTitle?: string | undefined;
}

export interface DraftList {
  /** The same whichever of the list's files were read. */
  path: string;
  name: string | null;
  isExport?: boolean;
  drafts: Draft[];
}
