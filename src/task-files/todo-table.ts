import { fieldNamed } from './fields.ts';
import { cellsOf, plainText, type Line } from './markdown.ts';
import { leadingId, taskId } from './names.ts';
import type { Warn } from './source.ts';
import { headOf, type Entry } from './todo-entry.ts';
import { DONE_MARK, lettersOf } from './values.ts';

export type RowReader = (row: Line) => Entry | null;

/** Reads the rows under this header, or is null if no column names a task. */
export function rowReader(path: string, header: Line, warn: Warn): RowReader | null {
  const labels = cellsOf(header).map(lettersOf);
  const columnOf = (pattern: RegExp) => labels.findIndex((label) => pattern.test(label));
  const namedId = columnOf(/^(?:id|taskid|no|number)$/);
  const idColumn = namedId < 0 && cellsOf(header)[0] === '#' ? 0 : namedId;
  const taskColumn = columnOf(/^(?:tasks?|item|todo)$/);
  const titleColumn = columnOf(/^(?:task)?(?:title|name|summary)$/);
  const textColumn = columnOf(/^(?:description|details)$/);
  const doneColumn = columnOf(/^(?:done|completed?)$/);
  const names = labels.map(fieldNamed);
  // "Status | Description" is a legend, and "Description | Status" is a list.
  if (Math.max(idColumn, taskColumn, titleColumn) < 0 && textColumn !== 0) return null;

  return (row) => {
    const place = { path, line: row.number };
    const cells = cellsOf(row);
    if (cells.every((cell) => cell === '')) return null;
    const cell = (column: number) => cells[column] ?? '';
    const idText = plainText(cell(idColumn));
    const digits = /^#?(\d{1,15})$/.exec(idText || plainText(cell(taskColumn)))?.[1];
    const task = headOf(digits && !idText ? '' : cell(taskColumn), place);
    const idCell = leadingId(idText);
    const number = idCell?.digits ?? digits;
    if (!number && !task.id && lettersOf(idText)) warn(place, 'this id was ignored. Write it as TASK_<n>.');
    const { fields } = task;
    if (/^(?:x|y|yes|true)$/.test(lettersOf(cell(doneColumn))) || DONE_MARK.test(cell(doneColumn))) {
      fields.status = { ...place, text: 'COMPLETE' };
    }
    cells.forEach((text, column) => {
      const name = names[column];
      if (name && !/^\p{Pd}*$/u.test(text)) fields[name] = { ...place, text };
    });
    if (cells.slice(labels.length).some(Boolean)) {
      warn(place, 'this row has more cells than the table has columns. Write a | inside a cell as \\|.');
      fields.status = { ...place, text: row.text };
    }
    return {
      ...place,
      id: task.id ?? (number ? taskId(number) : null),
      title: plainText(cell(titleColumn)) || task.title || idCell?.rest || plainText(cell(textColumn)) || null,
      description: cell(textColumn) || row.source,
      fields,
    };
  };
}
