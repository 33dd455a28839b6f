import type { TaskId } from '../core/task/task.ts';
import { sourceOf } from './document.ts';
import type { Draft } from './draft.ts';
import { CHECKBOX, fieldsOf, splitFields, withoutTrailing, type Fields } from './fields.ts';
import { plainText, type Line } from './markdown.ts';
import { leadingId, taskId } from './names.ts';
import type { Place, Warn } from './source.ts';
import { assigneeOf, DONE_MARK, idsOf, isPutOff, meansNothing, priorityNamed, statusNamed } from './values.ts';

/** A task in ADDER+ Markdown. Its fields are still text, since those of a task's own file may replace them. */
export interface Entry extends Place {
  id: TaskId | null;
  title: string | null;
  description: string;
  fields: Fields;
  hasBox?: boolean;
  section?: string | undefined;
  subtasks?: TaskId[] | undefined;
}

export function draftOf({ fields, hasBox: _, ...entry }: Entry, warn: Warn): Draft {
  const dependsOn = fields.dependsOn && idsOf(fields.dependsOn, warn);
  if (fields.dependsOn && dependsOn?.length === 0 && !meansNothing(fields.dependsOn.text))
    warn(fields.dependsOn, 'these dependencies name no TASK_<n>, so the task waits for nothing.');
  return {
    ...entry,
    status: fields.status,
    priority: fields.priority,
    assignee: fields.assignee && assigneeOf(fields.assignee.text),
    dependsOn,
    blocks: fields.blocking && idsOf(fields.blocking, warn),
  };
}

const BOX_STATUS: Record<string, string> = { x: 'COMPLETE', X: 'COMPLETE', '~': 'IN_PROGRESS', '/': 'IN_PROGRESS' };
const LAST_TAG = /(?:[([]([^()[\]]{1,30})[)\]]|(?: [|\p{Pd}]|,| \p{So}\ufe0f?) ((?:(?! - )[^,|()[\]–—]){1,30}))$/u;
const FIRST_TAG = /^[([]([^()[\]]{1,30})[)\]] /u;

/** What the first line of an entry says: a checkbox, an id, a title, tags such as "(HIGH)", and fields. */
export function headOf(markdown: string, place: Place): Pick<Entry, 'id' | 'title' | 'fields' | 'hasBox'> {
  const fields: Fields = {};
  const box = CHECKBOX.exec(markdown);
  const rest = markdown.slice(box?.[0].length);
  const split = splitFields(rest);
  // "Priority: fix the door" is a title, since nothing else on the line could be one.
  const { before, pairs } = split.before === '' ? { before: rest, pairs: [] } : split;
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
  let title = withoutFirstTag(id ? id.rest.replace(/(?<=[)\]]) ✅$/u, '') : shown);
  for (let tag; (tag = LAST_TAG.exec(title)) && takeTag(tag[1] ?? tag[2]);) {
    title = withoutTrailing(title.slice(0, tag.index), ' |-–—');
  }

  const mark = box?.[1]?.trim();
  if (mark) fields.status ??= { ...place, text: BOX_STATUS[mark] ?? `[${mark}]` };
  if (DONE_MARK.test(shown) || title.endsWith('✅') || id?.rest.endsWith('✅'))
    fields.status ??= { ...place, text: 'COMPLETE' };
  if (/^[🔄🚧]/u.test(shown)) fields.status ??= { ...place, text: 'IN_PROGRESS' };
  // Struck out may mean done or cancelled, so it is unreadable unless something else gives the status.
  if (before.startsWith('~~')) fields.status ??= { ...place, text: '~~' };
  const remark = (FIRST_TAG.exec(title) ?? LAST_TAG.exec(title))?.[1];
  if (remark && isPutOff(remark)) fields.status ??= { ...place, text: remark };
  title = withoutTrailing(title.replace(DONE_MARK, ''), ' ✅').trim();
  return { id: id && taskId(id.digits), title: title || null, fields, hasBox: box !== null };
}

/** A list item or a heading, with the lines that belong to it. */
export function entryOf(path: string, head: Line, body: readonly Line[], warn: Warn): Entry {
  const place = { path, line: head.number };
  const { fields, ...named } = headOf(head.text, place);
  const description = sourceOf([head, ...body]);
  return { ...place, ...named, description, fields: { ...fields, ...fieldsOf(path, body, warn) } };
}
