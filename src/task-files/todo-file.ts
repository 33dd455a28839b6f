import { counted } from '../core/text.ts';
import { sourceOf, warnOfCodeBlocks, type Document } from './document.ts';
import { holdsField } from './fields.ts';
import type { Line } from './markdown.ts';
import type { Warn } from './source.ts';
import { entryOf, type Entry } from './todo-entry.ts';
import { groupFields, hasId, isMarked, outlineOf } from './todo-outline.ts';
import { rowReader, type RowReader } from './todo-table.ts';

/** The tasks of a Markdown list, and the items and rows that were read as notes. */
export function readTodo(document: Document, isIndex: boolean, warn: Warn): { entries: Entry[]; notes: Line[] } {
  const { path, lines } = document;
  const outline = outlineOf(document, isIndex);
  const entries: Entry[] = [];
  const notes: Line[] = [];
  let above: Line[] = [];
  let open: { head: Line; entry: Entry }[] = [];
  let readRow: RowReader | null = null;
  const add = (entry: Entry) => {
    entry.fields = above.reduceRight((fields, heading) => ({ ...groupFields(path, heading), ...fields }), entry.fields);
    entries.push(Object.assign(entry, { section: above.at(-1)?.text }));
  };

  for (let index = 0, line; (line = lines[index]); index++) {
    const place = { path, line: line.number };
    const { kind, depth } = line;
    if (kind === 'heading') above = above.filter((heading) => heading.depth < depth);
    if (kind === 'heading' || kind === 'item')
      open = open.filter(({ head }) => head.kind === kind && head.depth < depth);
    const parent = open.at(-1)?.entry;
    if (kind === 'columns') {
      readRow = rowReader(path, line, warn);
      if (!readRow) warn(place, 'this table was skipped, since it has no column named ID, Task or Title.');
    } else if (kind === 'row') {
      const entry = readRow?.(line);
      if (entry && (entry.id || outline.startsTask(line, above))) add(entry);
      else if (entry) notes.push(line);
    } else if (parent && (kind === 'item' || kind === 'heading') && !hasId(line)) {
      const end = outline.endOf(line);
      parent.description += `\n${sourceOf(lines.slice(index, end))}`;
      index = end - 1;
    } else if (outline.startsTask(line, above)) {
      const end = outline.endOf(line);
      const isGroupLabel = kind === 'item' && !isMarked(line) && lines[end]?.kind === kind && lines[end].depth > depth;
      index = end - 1;
      if (isGroupLabel) {
        notes.push(line);
        continue;
      }
      const entry = entryOf(path, line, lines.slice(line.number, end), warn);
      add(entry);
      if (parent && entry.id && kind !== 'text') (parent.subtasks ??= []).push(entry.id);
      if (kind !== 'text') open.push({ head: line, entry });
    } else if (kind === 'heading') {
      above.push(line);
    } else if (kind === 'item' || isMarked(line)) {
      notes.push(line);
    } else if (kind === 'text' && line.text.startsWith('|')) {
      warn(place, 'this row is in no table, and was skipped. A table needs a header, then a |---| for each column.');
    } else if (kind === 'text' && holdsField(line)) {
      warn(place, 'this field was skipped, since it is part of no task.');
    }
  }
  warnOfNotes(path, notes, warn);
  warnOfCodeBlocks(document, warn);
  return { entries, notes };
}

/** One warning for a file, since a legend and a summary can hold hundreds of items. */
export function warnOfNotes(path: string, notes: readonly Line[], warn: Warn): void {
  const [first] = notes;
  if (!first) return;
  const starts = notes.filter(({ number }, index) => notes[index - 1]?.number !== number - 1).slice(1);
  const places =
    starts
      .slice(0, 10)
      .map(({ number }) => number)
      .join(', ') + (starts.length > 10 ? ' and further down' : '');
  const more = notes.length > 1 ? `, as were ${counted(notes.length - 1, 'other')}` : '';
  warn(
    { path, line: first.number },
    `this item was read as a note${more}${places && ` (see also line ${places})`}. If one is a task, give it an id, or a checkbox among the tasks.`,
  );
}
