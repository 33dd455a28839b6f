// Judges the drafts of one list. Whatever is odd about one is a warning, and refuses no other.
import { nameKey } from '../core/names.ts';
import { TASK_LIMITS } from '../core/task/task.ts';
import { startOf } from '../core/text.ts';
import type { ImportedTask } from '../ports/task-lists.ts';
import type { Draft } from './draft.ts';
import { linkTasks, type Pair } from './links.ts';
import type { Warn } from './source.ts';
import { priorityIn, quote, statusIn } from './values.ts';

export function assemble(drafts: readonly Draft[], warn: Warn): ImportedTask[] {
  const pairs = distinct(drafts, warn).map((draft): Pair => ({ draft, task: taskOf(draft, warn) }));
  linkTasks(pairs, warn);
  return pairs.map(({ task }) => task);
}

function distinct(drafts: readonly Draft[], warn: Warn): Draft[] {
  const titles = new Map<string, string>();
  return drafts.flatMap((draft) => {
    const { id, title } = draft;
    if (id === null) {
      if (title === null) warn(draft, 'an entry with neither an id nor a title was skipped.');
      return title === null ? [] : draft;
    }
    const first = titles.get(nameKey(id));
    if (first === undefined) {
      titles.set(nameKey(id), nameKey(title ?? ''));
      return draft;
    }
    const isCopy = title === null || nameKey(title) === first;
    warn(draft, `${id} is given twice, so the second ${isCopy ? 'was skipped' : `(${quote(title)}) has no id`}.`);
    return isCopy ? [] : { ...draft, id: null };
  });
}

function taskOf(draft: Draft, warn: Warn): ImportedTask {
  const { id, priority: written, formerTitle } = draft;
  const name = id ?? quote(draft.title ?? '');
  if (draft.title === null) warn(draft, `${name} has no title.`);
  const priority = written && priorityIn(written.text);
  if (written && !priority) warn(written, `${quote(written.text)} is not a priority, so ${name} is MEDIUM.`);
  return {
    id,
    ...textsOf(draft, name, warn),
    ...statusOf(draft, name, warn),
    priority: priority ?? 'MEDIUM',
    dependsOn: [],
    assignee: draft.assignee ?? null,
    formerTitle,
    under: draft.section,
  };
}

function statusOf({ status: written }: Draft, name: string, warn: Warn): Pick<ImportedTask, 'status' | 'note'> {
  if (!written) return { status: 'NOT_STARTED' };
  const status = statusIn(written.text);
  if (status && status !== 'put off') return { status };
  const text = quote(written.text);
  if (!status) warn(written, `${text} is not a status, so ${name} is BLOCKED.`);
  const why = status ? `Its list has it as ${text}` : `Its list gives the status ${text}, which cannot be read`;
  return { status: 'BLOCKED', note: `${why}. To have it done, set it to NOT_STARTED.` };
}

function textsOf(draft: Draft, name: string, warn: Warn): Pick<ImportedTask, 'title' | 'description'> {
  let { description } = draft;
  let title = draft.title ?? name;
  if (title.length > TASK_LIMITS.titleCharacters && Array.from(title).length > TASK_LIMITS.titleCharacters) {
    warn(
      draft,
      `the title of ${name} is over ${TASK_LIMITS.titleCharacters} characters. Its description has all of it.`,
    );
    if (!description.includes(title)) description = `${title}\n\n${description}`.trim();
    title = startOf(title, TASK_LIMITS.titleCharacters);
  }
  if (Buffer.byteLength(description) > TASK_LIMITS.descriptionBytes) {
    warn(draft, `the text of ${name} is over ${TASK_LIMITS.descriptionBytes} bytes, and its end was cut off.`);
    const { read } = new TextEncoder().encodeInto(description, new Uint8Array(TASK_LIMITS.descriptionBytes));
    description = description.slice(0, read);
  }
  return { title, description };
}
