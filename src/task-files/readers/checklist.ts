import { posix } from 'node:path';
import type { Document } from '../document.ts';
import type { DraftList } from '../draft.ts';
import { hasAdderName } from '../names.ts';
import type { Warn } from '../source.ts';
import { draftOf, type Entry } from '../todo-entry.ts';

/** A TODO.md and the task files near it are one list, whichever of them is imported. */
export const todoPathOf = (path: string): string =>
  hasAdderName(path) ? `${posix.dirname(path).replace(/(?:\/development)?(?:\/tasks)?$/i, '')}/TODO.md` : path;

/** A Markdown list in which no entry has an id. */
export const readChecklist = ({ path }: Document, entries: readonly Entry[], warn: Warn): DraftList => ({
  path: todoPathOf(path),
  name: null,
  drafts: entries.map((entry) => draftOf(entry, warn)),
});
