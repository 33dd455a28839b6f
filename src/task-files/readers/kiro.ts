// The tasks.md of a Kiro spec: "- [ ] 2. Title", with "- [ ] 2.1 Title" for a sub-task.
import type { Document } from '../document.ts';
import type { DraftList } from '../draft.ts';
import { featureOf } from '../names.ts';
import { isNumberedBy, numberedTasks, type Splitter } from '../numbered-list.ts';
import type { Warn } from '../source.ts';

const HEAD = /^\*{0,2}(\d{1,9}(?:(?:\.\d{1,9}){1,9}[a-z]?|[a-z]?(?=\.)))\.?\*{0,2} /;

const split: Splitter = (text, { kind }) => {
  const [head, id] = HEAD.exec(text) ?? [];
  return head && id && kind === 'item' ? { id, title: text.slice(head.length) } : null;
};

export const isKiro = (document: Document): boolean => isNumberedBy(document, split);

export function readKiro(document: Document, warn: Warn): DraftList {
  const drafts = numberedTasks(document, split, warn).map(({ draft }) => draft);
  const ids = new Set(drafts.map(({ id }) => id));
  for (const draft of drafts) {
    // Kiro often writes 2.1 beside 2, and not under it.
    const outer = /^(.+)\.[^.]+$/.exec(draft.id ?? '')?.[1];
    if (outer && ids.has(outer)) draft.parent ??= outer;
  }
  return { path: document.path, name: featureOf(document.path), drafts };
}
