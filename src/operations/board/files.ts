import { createHash } from 'node:crypto';
import { resolve } from 'node:path';
import { validationError } from '../../core/errors.ts';
import { nameKey, quoted, type SessionId } from '../../core/names.ts';
import type { Session } from '../../core/session.ts';
import { newTask, taskNumber, type Task, type TaskSheet } from '../../core/task/task.ts';
import type { Records } from '../../engine/context.ts';
import { findSession } from '../../engine/lookups.ts';
import { taskAfter } from '../../engine/transitions.ts';
import type { ImportedTask } from '../../ports/task-lists.ts';
import { expandHome } from '../../settings/paths.ts';
import { checkWithinRoots } from '../actions/policy.ts';
import type { Team } from '../team.ts';
import { putOnBoard, titleIndex, type Draft } from './adding.ts';

const FIELDS = ['title', 'description', 'status', 'priority', 'dependsOn', 'assignee'] as const;

const digestOf = (value: unknown): string =>
  createHash('sha256').update(JSON.stringify(value)).digest('base64').slice(0, 12);

export async function readImport(team: Team, session: Session, importPath: string) {
  const { place, taskLists } = await team.engine.links.reach(session);
  const path = resolve(session.rootPath, expandHome(importPath, place.home));
  checkWithinRoots(team, session, await taskLists.locate(path));
  return taskLists.read(path);
}

export function importTasks(records: Records, sessionId: SessionId, imported: readonly ImportedTask[]): Task[] {
  const session = findSession(records, sessionId);
  const board = new Map(records.store.tasks.all(sessionId).map((task) => [task.id, task]));
  const mentioned = imported.flatMap(({ id, dependsOn }) => (id ? [id, ...dependsOn] : dependsOn));
  let last = mentioned.reduce((most, id) => Math.max(most, taskNumber(id)), session.lastTaskNumber);
  const numbered = new Set(imported.map(({ id }) => id));
  // Last first, so that tasks of one title are taken from the end of their list in the board's order.
  const byTitle = titleIndex([...board.values()].filter(({ id }) => !numbered.has(id)).toReversed());
  const idFor = (title: string) => byTitle.get(nameKey(title))?.pop() ?? (`TASK_${++last}` as const);
  const drafts = imported.map((entry) => {
    const sheet = { ...entry, id: entry.id ?? idFor(entry.title) };
    return draftOf(records, sessionId, sheet, board.get(sheet.id));
  });
  return putOnBoard(records, session, drafts);
}

/** The board is the record, so a repeated import applies only what the file has changed since the last. */
function draftOf(records: Records, sessionId: SessionId, sheet: TaskSheet, known: Task | undefined): Draft {
  const imported = Object.fromEntries(FIELDS.map((field) => [field, digestOf(sheet[field])]));
  if (!known) return { task: { ...newTask(sessionId, sheet), imported }, description: sheet.description };
  if (!known.imported && nameKey(known.title) !== nameKey(sheet.title)) {
    throw validationError(
      `The board's ${known.id} is ${quoted(known.title)}, and the file's is ${quoted(sheet.title)}. Renumber the file, or import into another session. Nothing was imported.`,
    );
  }
  const isNews = (field: (typeof FIELDS)[number]) => known.imported?.[field] !== imported[field];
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
  const fields = { title: pick('title'), priority: pick('priority'), dependsOn: pick('dependsOn'), assignee, imported };
  return {
    task: taskAfter(records, task, { type: 'edited', fields }),
    description: isNews('description') ? sheet.description : undefined,
  };
}

/** Writes on this machine, wherever the session is. Returns the number of tasks. */
export async function exportTasks(
  { store, sites }: Team,
  session: Session,
  folder: string,
  force: boolean,
): Promise<number> {
  const sheets = store.tasks.all(session.id).map((task) => {
    const { id, title, status, priority, dependsOn, assignee } = task;
    return { id, title, status, priority, dependsOn, assignee, description: store.tasks.description(task) };
  });
  await sites.local.taskLists.write(folder, sheets, { force });
  return sheets.length;
}
