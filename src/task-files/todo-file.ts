import type { Draft } from './draft.ts';
import { CHECKBOX, holdsField, splitFields, type Fields } from './fields.ts';
import { isProse, plainText, type Line } from './markdown.ts';
import { leadingId } from './names.ts';
import { faultAt, type Warn } from './source.ts';
import type { Document } from './task-file.ts';
import { draftOfEntry, rowReader } from './todo-entry.ts';
import { priorityNamed, statusNamed } from './values.ts';

const ASIDE = /^\P{L}*(?:notes?|legend|key|links|references|statistics|progress|progress summary|summary)\P{L}*$/iu;

const hasId = (line: Line): boolean =>
  /task/i.test(line.text) && leadingId(plainText(line.text.replace(CHECKBOX, ''))) !== null;
const isPlainBullet = (line: Line): boolean => line.kind === 'item' && !CHECKBOX.test(line.text) && !hasId(line);

export function draftsOfTodo({ path, lines }: Document, warn: Warn): Draft[] {
  const drafts: Draft[] = [];
  const isTaskHeading = taskHeadingTest(lines);
  let groups: { depth: number; fields: Fields; aside: boolean }[] = [];
  let readRow: ReturnType<typeof rowReader> = null;
  const add = (draft: Draft | null) => {
    if (draft)
      drafts.push({ ...draft, fields: [...groups, draft].reduce((all, { fields }) => ({ ...all, ...fields }), {}) });
  };

  for (let index = 0, line; (line = lines[index]); index++) {
    const place = { path, line: line.number };
    const { kind, depth } = line;
    if (kind === 'heading') groups = groups.filter((group) => group.depth < depth);
    if (kind === 'columns') {
      readRow = rowReader(path, line);
      if (!readRow) warn(place, 'this table was skipped, since it has no column named ID, Task or Title.');
    } else if (kind === 'row') {
      add(readRow?.(line) ?? null);
    } else if (kind === 'heading' && !isTaskHeading(line)) {
      groups.push({ depth, fields: groupFields(path, line), aside: ASIDE.test(line.text) });
    } else if (isPlainBullet(line) && (groups.at(-1)?.aside || splitFields(line.text).before === '')) {
      warn(place, 'this item was read as a note. If it is a task, give it a checkbox or an id.');
    } else if (kind === 'heading' || kind === 'item' || (kind === 'text' && startsEntry(line))) {
      const end = endOfEntry(lines, line, isTaskHeading);
      const isGroupLabel = isPlainBullet(line) && (lines[end]?.depth ?? 0) > depth && lines[end]?.kind === 'item';
      if (isGroupLabel) warn(place, 'this item was read as the name of a group. If it is a task, give it a checkbox.');
      else add(draftOfEntry(path, line, lines.slice(index + 1, end), warn));
      index = end - 1;
    } else if (kind === 'text' && line.text.startsWith('|')) {
      throw faultAt(
        place,
        'this row is in no table. A table needs a header, then a |---| for each column, and no blank lines.',
      );
    } else if (kind === 'text' && holdsField(line)) {
      warn(place, 'this field was skipped, since it is part of no task.');
    }
  }
  const hidden = lines.find((line) => line.kind === 'code' && /^[\s#|*-]{1,20}(?:\[.\]|task.?\d)/i.test(line.source));
  if (hidden) warn({ path, line: hidden.number }, 'this is in a code block, so it was not read as a task.');
  return drafts;
}

/** A line outside any list, such as "TASK_3: Title" or "[ ] Title". */
const startsEntry = ({ text }: Line): boolean =>
  CHECKBOX.test(text.replace(/^[-*]/, '')) || /^\W{0,4}task[ _-]?\d+\W{0,3}[:\p{Pd}]/iu.test(text);

/** A heading such as "Done" or "High priority" speaks for the entries under it. */
function groupFields(path: string, { number, text }: Line): Fields {
  const words = text.replace(/\(\d+\)$/, '').replace(/\btasks\b/i, '');
  const value = { path, line: number, text: words };
  if (statusNamed(words)) return { status: value };
  return priorityNamed(words) ? { priority: value } : {};
}

/** A heading without an id is a task if a field follows it, or if it is innermost in a file of headings alone. */
function taskHeadingTest(lines: readonly Line[]): (line: Line) => boolean {
  const prose = lines.filter(isProse);
  const headings = prose.filter((line) => line.kind === 'heading');
  const onlyHeadings = !prose.some((line) => ['item', 'columns'].includes(line.kind) || startsEntry(line));
  const tasks = new Set(headings.filter((line) => hasId(line) || CHECKBOX.test(line.text)));
  const taskDepths = new Set([...tasks].map(({ depth }) => depth));
  const mayBeTask = (line: Line) =>
    !(line === headings[0] && line.depth === 1) &&
    !holdsField(line) &&
    !ASIDE.test(line.text) &&
    Object.keys(groupFields('', line)).length === 0;
  prose.forEach((line, index) => {
    const next = prose[index + 1];
    const fieldFollows = next && (next.kind === 'text' || next.kind === 'item') && holdsField(next) && !hasId(next);
    if (line.kind === 'heading' && fieldFollows && mayBeTask(line)) tasks.add(line);
  });
  headings.forEach((line, index) => {
    const innermost = (headings[index + 1]?.depth ?? 0) <= line.depth;
    if (innermost && (onlyHeadings || taskDepths.has(line.depth)) && mayBeTask(line)) tasks.add(line);
  });
  return (line) => tasks.has(line);
}

/** The index of the first line that is not the entry's own. */
function endOfEntry(lines: readonly Line[], head: Line, isTaskHeading: (line: Line) => boolean): number {
  let fieldDepth = Infinity;
  let index = head.number;
  for (let line; (line = lines[index]); index++) {
    if (line.kind === 'blank') continue;
    if (head.kind === 'heading') {
      if (line.kind === 'heading' && (line.depth <= head.depth || (isTaskHeading(line) && hasId(line)))) break;
      continue;
    }
    if (line.kind === 'heading' || line.depth < head.depth) break;
    if (line.kind === 'text' && startsEntry(line) && fieldDepth === Infinity) break;
    if (head.kind === 'text' && (line.kind === 'columns' || startsEntry(line))) break;
    if (line.kind === 'item' && line.depth <= head.depth) break;
    // An id nested under a field is its value; anywhere else it is a task of its own.
    if (line.kind === 'item' && line.depth <= fieldDepth && hasId(line)) break;
    if (line.depth <= fieldDepth) fieldDepth = holdsField(line) ? line.depth : Infinity;
  }
  return index;
}
