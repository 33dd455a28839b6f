// The tasks.md of a Kiro spec: "- [ ] 2. Title", with "- [ ] 2.1 Title" for a sub-task.
import { sourceOf, type Document } from '../document.ts';
import type { DraftList } from '../draft.ts';
import type { Line } from '../markdown.ts';
import { featureOf } from '../names.ts';
import { isNumberedBy, numberedTasks, type Splitter } from '../numbered-list.ts';
import { linesIn, listIn, rowOf } from '../records.ts';
import type { Warn } from '../source.ts';
import { MOST_REFERENCES } from '../values.ts';

const HEAD = /^\*{0,2}(\d{1,9}(?:(?:\.\d{1,9}){1,9}[a-z]?|[a-z]?(?=\.)))\.?\*{0,2} /;

const NEEDED = /(\d{1,9}(?:\.\d{1,9}){0,9})(?: ?\p{Pd} ?(\d{1,9}(?:\.\d{1,9}){0,9}))?/gu;

const split: Splitter = (text, { kind }) => {
  const [head, id] = HEAD.exec(text) ?? [];
  return head && id && kind === 'item' ? { id, title: text.slice(head.length) } : null;
};

export const isKiro = (document: Document): boolean => isNumberedBy(document, split);

export function readKiro(document: Document, warn: Warn): DraftList {
  const tasks = numberedTasks(document, split, warn);
  const drafts = tasks.map(({ draft }) => draft);
  const order = drafts.flatMap(({ id }) => id ?? []);
  const ids = new Map(order.map((id, index) => [id, index]));
  const namedIn = (field = '') =>
    [...field.replaceAll(/\([^()]*\)/g, '').matchAll(NEEDED)]
      .slice(0, MOST_REFERENCES)
      .flatMap(([, first = '', last]) => {
        const [from, to] = [ids.get(first), ids.get(last ?? first)];
        if (from === undefined || to === undefined || to < from) return [first, last ?? first];
        return order.slice(from, Math.min(to + 1, from + MOST_REFERENCES));
      });
  const waves = wavesOf(document, warn);
  const waveOf = new Map(waves.flatMap((wave, index) => wave.map((id) => [id, index])));
  for (const { draft, needs } of tasks) {
    // Kiro often writes 2.1 beside 2, and not under it.
    const outer = /^(.+)\.[^.]+$/.exec(draft.id ?? '')?.[1];
    if (outer && ids.has(outer)) draft.parent ??= outer;
    const waveBefore = waves[(waveOf.get(draft.id ?? '') ?? 0) - 1]?.slice(0, MOST_REFERENCES) ?? [];
    draft.dependsOn = [...waveBefore, ...namedIn(needs?.text)];
  }
  return { path: document.path, name: featureOf(document.path), drafts };
}

/** A newer spec ends with a block of JSON that puts its tasks in waves, each of which waits for the one before. */
function wavesOf({ path, lines }: Document, warn: Warn): string[][] {
  const key = lines.find(({ kind, source }) => kind === 'code' && source.includes('"waves"'));
  if (!key) return [];
  const isFence = ({ source }: Line) => /^\s*(?:```|~~~)/.test(source);
  const start = lines.slice(0, key.number).findLastIndex(isFence) + 1;
  const end = lines.findIndex((line) => line.number > key.number && isFence(line));
  try {
    const { waves } = rowOf(JSON.parse(sourceOf(lines.slice(start, end))));
    return listIn(waves)
      .map((wave) => linesIn(rowOf(wave).tasks))
      .filter((wave) => wave.length > 0);
  } catch {
    warn({ path, line: key.number }, 'these waves are not valid JSON, so their order was skipped.');
    return [];
  }
}
