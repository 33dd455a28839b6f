import { nameKey, quoted, type SessionId } from '../../core/names.ts';
import {
  cyclesIn,
  newTask,
  taskNumber,
  type Task,
  type TaskId,
  type TaskSheet,
  type TaskSource,
} from '../../core/task/task.ts';
import type { Records } from '../../engine/context.ts';
import { findSession } from '../../engine/lookups.ts';
import { taskAfter } from '../../engine/transitions.ts';
import type { ImportedTask } from '../../ports/task-lists.ts';
import { putOnBoard, type Draft } from './adding.ts';
import { digestOf, type ImportToMatch } from './known-lists.ts';
import { matcherFor } from './matching.ts';

const FIELDS = ['title', 'description', 'status', 'priority', 'dependsOn', 'assignee'] as const;

type Warn = (text: string) => void;

const isTaskId = (id: string | null): id is TaskId => /^TASK_\d+$/.test(id ?? '');

export function importTasks(records: Records, sessionId: SessionId, files: ImportToMatch, warn: Warn): Task[] {
  const { format, lists } = files;
  const session = findSession(records, sessionId);
  const board = records.store.tasks.all(sessionId);
  const taken = new Set(board.map(({ id }) => id));
  // The ids of ADDER+ are the board's own kind, so its tasks keep them, and may depend on any task here.
  const asBoardId = (id: string | null) =>
    (format === 'ADDER+' || format === 'checklist') && isTaskId(id) ? id : undefined;
  let last = lists
    .flatMap(({ tasks }) => tasks.flatMap(({ id, dependsOn }) => [id, ...dependsOn]))
    .reduce((most, id) => Math.max(most, taskNumber(asBoardId(id) ?? 'TASK_0')), session.lastTaskNumber);
  const newIdFor = ({ id, title }: ImportedTask): TaskId => {
    const wanted = asBoardId(id);
    if (wanted && !taken.has(wanted)) return wanted;
    if (wanted)
      warn(`The board's ${wanted} is another task, so the list's ${wanted}, ${quoted(title)}, is TASK_${last + 1}.`);
    return `TASK_${++last}`;
  };

  const match = matcherFor(board, files, warn);
  const drafts = lists.flatMap((list) => {
    const { known, earlier, isOwn } = match(list);
    const placed = list.tasks.map((entry) => ({ entry, id: known.get(entry)?.id ?? newIdFor(entry) }));
    const boardIds = new Map(placed.flatMap(({ entry, id }) => (entry.id === null ? [] : [[nameKey(entry.id), id]])));
    const knownById = new Map([...known].map(([entry, task]) => [entry.id, { entry, task }]));
    return placed.map(({ entry, id }): Draft => {
      const dependsOn = entry.dependsOn.flatMap((needed) => {
        const found = boardIds.get(nameKey(needed)) ?? earlier.get(nameKey(needed))?.[0]?.id ?? asBoardId(needed);
        if (!found) warn(`${id} depends on ${quoted(needed)}, which its list lacks. That dependency was skipped.`);
        return found ?? [];
      });
      const { title, description, status, priority, assignee, note = null } = entry;
      const sheet = { id, title, description, status, priority, assignee, dependsOn: [...new Set(dependsOn)] };
      const source: TaskSource = {
        format,
        path: list.path,
        file: list.file,
        name: list.name,
        id: entry.id,
        under: digestOf(entry.under ?? ''),
      };
      const before = known.get(entry);
      if (!before) {
        const task = { ...newTask(sessionId, sheet), imported: digestsOf(sheet), source, note };
        const outer = entry.partOf?.flatMap((each) => knownById.get(each) ?? []) ?? [];
        return { task: underParents(task, outer, warn), description };
      }
      // The user may have approved an issue as it was read from the forge.
      if (before.issue && format === 'gh') return { task: before };
      const draft = updated(records, before, sheet, entry, warn);
      // A task that another list made goes on following that list.
      const fields = isOwn(before) ? { imported: digestsOf(sheet), source } : {};
      return { ...draft, task: taskAfter(records, draft.task, { type: 'edited', fields }) };
    });
  });
  return putOnBoard(records, session, withoutCycles(board, drafts, warn));
}

/** The list cannot know that a parent was finished or stopped on the board. */
function underParents(task: Task, parents: readonly { entry: ImportedTask; task: Task }[], warn: Warn): Task {
  const over = parents.find(
    ({ entry, task: { status, imported } }) =>
      ['COMPLETE', 'CANCELLED', 'BLOCKED'].includes(status) && imported?.status === digestOf(entry.status),
  )?.task;
  if (!over || task.status !== 'NOT_STARTED') return task;
  const why = `part of ${over.id}, which is ${over.status}`;
  warn(`${task.id} is BLOCKED, since it is ${why}.`);
  return { ...task, status: 'BLOCKED', note: `It is ${why}. To have it done, set it to NOT_STARTED.` };
}

const digestsOf = (sheet: TaskSheet): Task['imported'] =>
  Object.fromEntries(FIELDS.map((field) => [field, digestOf(sheet[field])]));

/** The board is the record, so a repeated import applies only what the file has changed since the last. */
function updated(records: Records, known: Task, sheet: TaskSheet, entry: ImportedTask, warn: Warn): Draft {
  const { note: reason = null, formerTitle } = entry;
  const isRespelled = formerTitle === known.title;
  const isNews = (field: (typeof FIELDS)[number]) => known.imported?.[field] !== digestOf(sheet[field]);
  const pick = <Field extends 'title' | 'priority' | 'dependsOn'>(field: Field) =>
    isNews(field) ? sheet[field] : known[field];
  // A file's progress counts only where it was seen to change, and where the board has made none of its own.
  const isInHand =
    known.holder !== null || (known.submissionId !== undefined && ['IN_PROGRESS', 'REVIEW'].includes(known.status));
  const isUntouched = !isInHand && known.imported?.status === digestOf(known.status);
  const isEnding = sheet.status === 'CANCELLED' || (sheet.status === 'COMPLETE' && !isInHand);
  const moves = known.imported && isNews('status') && (isUntouched || (isEnding && known.status !== 'COMPLETE'));
  const task = moves ? taskAfter(records, known, { type: 'released', status: sheet.status }) : known;
  const assignee = known.imported && isNews('assignee') && isUntouched ? sheet.assignee : task.assignee;
  const note = moves && isUntouched && (reason || known.status === 'BLOCKED') ? reason : task.note;
  if (isNews('title') && nameKey(known.title) !== nameKey(sheet.title) && !isRespelled)
    warn(
      `${known.id} was ${quoted(known.title)} and is now ${quoted(sheet.title)}${task.status === sheet.status ? '' : `, but stays ${task.status}`}.`,
    );
  const fields = { title: pick('title'), priority: pick('priority'), dependsOn: pick('dependsOn'), assignee, note };
  return {
    task: taskAfter(records, task, { type: 'edited', fields }),
    description: isNews('description') ? sheet.description : undefined,
  };
}

/** The board has no cycle, so each holds a dependency of an imported task. The last such one is skipped. */
function withoutCycles(board: readonly Task[], drafts: readonly Draft[], warn: Warn): Draft[] {
  const imported = new Set(drafts.map(({ task }) => task.id));
  const graph = new Map([...board, ...drafts.map(({ task }) => task)].map(({ id, dependsOn }) => [id, dependsOn]));
  for (let isClear = false; !isClear;) {
    isClear = true;
    for (const { path, closing } of cyclesIn(new Map(graph))) {
      isClear = false;
      const index = path.findLastIndex((id) => imported.has(id));
      const [id = closing, needed = closing] = [path[index], path[index + 1]];
      const needs = graph.get(id) ?? [];
      if (!needs.includes(needed)) continue;
      graph.set(
        id,
        needs.filter((each) => each !== needed),
      );
      warn(`${id} depends on ${needed}, which closes a cycle. That dependency was skipped.`);
    }
  }
  return drafts.map(({ task, description }) => {
    const dependsOn = graph.get(task.id) ?? [];
    if (dependsOn === task.dependsOn) return { task, description };
    // With this digest, the next import tries the skipped dependency again.
    return {
      task: { ...task, dependsOn, imported: { ...task.imported, dependsOn: digestOf(dependsOn) } },
      description,
    };
  });
}
