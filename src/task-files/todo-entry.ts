import type { Draft } from './draft.ts';
import { CHECKBOX, fieldNamed, fieldsOf, splitFields, withoutTrailing, type Fields } from './fields.ts';
import { cellsOf, plainText, type Line } from './markdown.ts';
import { leadingId, taskId } from './names.ts';
import { faultAt, type Place, type Warn } from './source.ts';
import { DONE_MARK, lettersOf, priorityNamed, statusNamed } from './values.ts';

const BOX_STATUS: Record<string, string> = { x: 'COMPLETE', X: 'COMPLETE', '~': 'IN_PROGRESS', '/': 'IN_PROGRESS' };
const LAST_TAG = /(?:[([]([^()[\]]{1,30})[)\]]|(?: [|\p{Pd}]|,| \p{So}\ufe0f?) ((?:(?! - )[^,|()[\]–—]){1,30}))$/u;
const FIRST_TAG = /^[([]([^()[\]]{1,30})[)\]] /u;

/** What the first line of an entry says: a checkbox, an id, a title, tags such as "(HIGH)", and fields. */
function headOf(markdown: string, place: Place): Pick<Draft, 'id' | 'title' | 'fields'> {
  const fields: Fields = {};
  const box = CHECKBOX.exec(markdown);
  const { before, pairs } = splitFields(markdown.slice(box?.[0].length));
  for (const [name, text] of pairs) if (text) fields[name] ??= { ...place, text };

  const takeTag = (text = ''): boolean => {
    const name = statusNamed(text) ? 'status' : priorityNamed(text) ? 'priority' : null;
    if (!name || fields[name]) return false;
    fields[name] = { ...place, text };
    return true;
  };
  const withoutFirstTag = (text: string) => (takeTag(FIRST_TAG.exec(text)?.[1]) ? text.replace(FIRST_TAG, '') : text);
  const shown = withoutFirstTag(plainText(before));
  const id = leadingId(shown);
  let title = withoutFirstTag(id?.rest ?? shown);
  for (let tag; (tag = LAST_TAG.exec(title)) && takeTag(tag[1] ?? tag[2]);) {
    title = withoutTrailing(title.slice(0, tag.index), ' |-–—');
  }

  const mark = box?.[1]?.trim();
  if (mark) fields.status ??= { ...place, text: BOX_STATUS[mark] ?? `[${mark}]` };
  if (DONE_MARK.test(shown) || title.endsWith('✅')) fields.status ??= { ...place, text: 'COMPLETE' };
  if (/^[🔄🚧]/u.test(shown)) fields.status ??= { ...place, text: 'IN_PROGRESS' };
  // Struck out may mean done or cancelled, so this is refused unless something else gives the status.
  if (before.startsWith('~~')) fields.status ??= { ...place, text: '~~' };
  title = withoutTrailing(title.replace(DONE_MARK, ''), ' ✅').trim();
  return { id: id && taskId(id.digits, place), title: title || null, fields };
}

/** A list item or a heading, with the lines that belong to it. */
export function draftOfEntry(path: string, head: Line, body: readonly Line[], warn: Warn): Draft {
  const place = { path, line: head.number };
  const { id, title, fields } = headOf(head.text, place);
  const own = [head, ...body.slice(0, body.findLastIndex((line) => line.source.trim() !== '') + 1)];
  const description = own.map((line) => line.source).join('\n');
  return { ...place, id, title, description, fields: { ...fields, ...fieldsOf(path, body, warn) } };
}

/** Reads the rows under this header, or is null if no column names a task. */
export function rowReader(path: string, header: Line): ((row: Line) => Draft | null) | null {
  const labels = cellsOf(header).map(lettersOf);
  const columns = (pattern: RegExp) => labels.flatMap((label, index) => (pattern.test(label) ? [index] : []));
  const [idColumn] = [...columns(/^(?:id|taskid|no|number)$/), ...(cellsOf(header)[0] === '#' ? [0] : [])];
  const [taskColumn] = columns(/^(?:tasks?|item|todo)$/);
  const [titleColumn] = columns(/^(?:task)?(?:title|name|summary)$/);
  const [textColumn] = columns(/^(?:description|details)$/);
  const [doneColumn] = columns(/^(?:done|completed?)$/);
  if ((idColumn ?? taskColumn ?? titleColumn ?? textColumn) === undefined) return null;
  const names = labels.map(fieldNamed);

  return (row) => {
    const place = { path, line: row.number };
    const cells = cellsOf(row);
    if (cells.every((cell) => cell === '')) return null;
    if (cells.slice(labels.length).some(Boolean)) {
      throw faultAt(place, 'this row has more cells than the table has columns. Write a | inside a cell as \\|.');
    }
    const cell = (column: number | undefined) => (column === undefined ? '' : (cells[column] ?? ''));
    const idText = plainText(cell(idColumn));
    const digits = /^#?(\d+)$/.exec(idText || plainText(cell(taskColumn)))?.[1];
    const task = headOf(digits && !idText ? '' : cell(taskColumn), place);
    const idCell = leadingId(idText);
    const number = idCell?.digits ?? digits;
    if (!number && !task.id && lettersOf(idText)) throw faultAt(place, 'this id is not valid. Write it as TASK_<n>.');
    const { fields } = task;
    if (/^(?:x|y|yes|true)$/.test(lettersOf(cell(doneColumn))) || DONE_MARK.test(cell(doneColumn))) {
      fields.status = { ...place, text: 'COMPLETE' };
    }
    cells.forEach((text, column) => {
      const name = names[column];
      if (name && !/^\p{Pd}*$/u.test(text)) fields[name] = { ...place, text };
    });
    return {
      ...place,
      id: task.id ?? (number ? taskId(number, place) : null),
      title: plainText(cell(titleColumn)) || task.title || idCell?.rest || plainText(cell(textColumn)) || null,
      description: cell(textColumn) || row.source,
      fields,
    };
  };
}
