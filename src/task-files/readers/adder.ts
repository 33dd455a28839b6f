// A TODO.md whose entries have ids, and a TASK_<n>.md for some or all of them.
import { nameKey } from '../../core/names.ts';
import { taskNumber, type TaskId } from '../../core/task/task.ts';
import type { DraftList } from '../draft.ts';
import { plainText, type Line } from '../markdown.ts';
import { numberInFileName, taskId } from '../names.ts';
import { someOf, type Warn } from '../source.ts';
import { draftOf, type Entry } from '../todo-entry.ts';
import { statusIn } from '../values.ts';
import { todoPathOf } from './checklist.ts';

/** As in "Agent_1: TASK_4 (rye) - COMPLETED". */
const ASSIGNMENT = /^[^:]{1,60}: task_(\d{1,15})(?: \([^()]*\))? \p{Pd} (.*)$/iu;

/** Notes that give a task's status. They make no task, but are a second opinion on one. */
export function assignmentsIn(path: string, notes: readonly Line[]): Entry[] {
  return notes.flatMap(({ number: line, text }) => {
    const [, digits, status = ''] = ASSIGNMENT.exec(plainText(text.slice(0, 300))) ?? [];
    if (!digits || !statusIn(status)) return [];
    return {
      path,
      line,
      id: taskId(digits),
      title: null,
      description: '',
      fields: { status: { path, line, text: status } },
    };
  });
}

export interface AdderParts {
  path: string;
  ownFiles: Entry[];
  listed: Entry[];
  assignments: Entry[];
}

/** Tasks come in the order of TODO.md, and then by number. */
export function readAdder({ path, ownFiles, listed, assignments }: AdderParts, warn: Warn): DraftList {
  const fileOf = new Map(ownFiles.toReversed().map((entry) => [entry.id, entry]));
  const byId = new Map<TaskId | null, Entry>();
  const inOrder = new Set<Entry>();
  const repeated: Entry[] = [];
  for (const entry of listed) {
    const first = byId.get(entry.id);
    const isOther = first?.hasBox && entry.hasBox && nameKey(first.title ?? '') !== nameKey(entry.title ?? '');
    if (first && !isOther) repeated.push(entry);
    else if (first || !entry.id) inOrder.add(entry);
    else {
      const task = Object.assign(fileOf.get(entry.id) ?? entry, { subtasks: entry.subtasks });
      byId.set(entry.id, task);
      inOrder.add(task);
    }
  }
  const rank = ({ id }: Entry) => (id ? taskNumber(id) : 0);
  for (const entry of ownFiles.toSorted((a, b) => rank(a) - rank(b))) {
    if (entry.id && !byId.has(entry.id)) byId.set(entry.id, entry);
    inOrder.add(entry);
  }

  const others = [...listed.filter((entry) => !inOrder.has(entry)), ...assignments];
  for (const other of others) {
    const task = byId.get(other.id);
    if (task) Object.assign(task, { title: task.title ?? other.title, fields: { ...other.fields, ...task.fields } });
  }
  const overruled = others.flatMap(({ id, fields: { status } }) => {
    const task = byId.get(id);
    const isOpen = task?.fields.status && !fileOf.has(id) && statusIn(task.fields.status.text) === 'NOT_STARTED';
    if (!isOpen || !status || !['COMPLETE', 'CANCELLED'].includes(statusIn(status.text) ?? '')) return [];
    // Of two entries in one list, the one that says that the work is over is likely to be the newer.
    const before = { ...task, fields: { ...task.fields } };
    task.fields.status = status;
    return before;
  });
  warnOfDisagreements([...others, ...overruled], byId, warn);
  if (repeated[0])
    warn(repeated[0], `an id that is listed again was read as the same task: ${someOf(idsOf(repeated))}.`);
  const unlisted = assignments.filter(({ id }) => !byId.has(id));
  if (unlisted[0]) warn(unlisted[0], `only a note names these, so they are not tasks: ${someOf(idsOf(unlisted))}.`);
  for (const entry of ownFiles)
    if (!entry.fields.status && numberInFileName(entry.path))
      warn(entry, 'it gives no Status, so the task is NOT_STARTED.');
  return { path: todoPathOf(path), name: null, drafts: [...inOrder].map((entry) => draftOf(entry, warn)) };
}

const idsOf = (entries: readonly Entry[]): string[] => [...new Set(entries.flatMap(({ id }) => id ?? []))];

function warnOfDisagreements(others: readonly Entry[], byId: ReadonlyMap<TaskId | null, Entry>, warn: Warn): void {
  const byClaim = new Map<string, Entry[]>();
  for (const other of others) {
    const task = byId.get(other.id);
    const counts = task?.fields.status && statusIn(task.fields.status.text);
    const unticked = other.hasBox && counts === 'COMPLETE' ? 'NOT_STARTED' : undefined;
    const said = other.fields.status ? statusIn(other.fields.status.text) : unticked;
    if (!task || !counts || !said || said === counts) continue;
    const claim = `this list says ${said}, but ${task.path === other.path ? 'another entry' : "the task's own file"} says ${counts}`;
    byClaim
      .set(claim, byClaim.get(claim) ?? [])
      .get(claim)
      ?.push(other);
  }
  for (const [claim, entries] of byClaim)
    if (entries[0]) warn(entries[0], `${claim}, which counts: ${someOf(idsOf(entries))}.`);
}
