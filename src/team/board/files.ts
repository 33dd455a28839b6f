import { createHash } from 'node:crypto';
import { join, resolve } from 'node:path';
import { operationError, validationError } from '../../core/errors.ts';
import { nameKey, quoted, type SessionId } from '../../core/names.ts';
import type { Session } from '../../core/session.ts';
import { newTask, taskNumber, type Task, type TaskSheet } from '../../core/task/task.ts';
import { localHost } from '../../host/local-host.ts';
import { expandHome } from '../../settings/paths.ts';
import { exportTaskFiles } from '../../task-files/export.ts';
import { parseApart } from '../../task-files/parse-apart.ts';
import type { ImportedTask } from '../../task-files/parse.ts';
import { readTaskFiles } from '../../task-files/read.ts';
import { checkWithinRoots } from '../policy.ts';
import { findSession } from '../roster.ts';
import type { Records, Team } from '../team.ts';
import { putOnBoard, titleIndex, type Draft } from './adding.ts';
import { released } from './board.ts';

const FIELDS = ['title', 'description', 'status', 'priority', 'dependsOn', 'assignee'] as const;

const digestOf = (value: unknown): string =>
  createHash('sha256').update(JSON.stringify(value)).digest('base64').slice(0, 12);

export async function readImport(team: Team, session: Session, importPath: string) {
  const { host, home } = (await team.hosts.reach(session)).machine;
  const path = resolve(session.rootPath, expandHome(importPath, home));
  checkWithinRoots(
    team,
    session,
    session.host ? (await host.run(['realpath', '--', path])).stdout.slice(0, -1) || path : path,
  );
  return parseApart(await readTaskFiles(host, path));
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
    return draftOf(sessionId, sheet, board.get(sheet.id));
  });
  return putOnBoard(records, session, drafts);
}

/** The board is the record, so a repeated import applies only what the file has changed since the last. */
function draftOf(sessionId: SessionId, sheet: TaskSheet, known: Task | undefined): Draft {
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
  const isUntouched = !known.holder && known.imported?.status === digestOf(known.status);
  const isEnding = sheet.status === 'CANCELLED' || (sheet.status === 'COMPLETE' && !known.holder);
  const moves = known.imported && isNews('status') && (isUntouched || (isEnding && known.status !== 'COMPLETE'));
  const task = moves ? released(known, sheet.status) : known;
  const assignee = known.imported && isNews('assignee') && isUntouched ? sheet.assignee : task.assignee;
  return {
    task: {
      ...task,
      title: pick('title'),
      priority: pick('priority'),
      dependsOn: pick('dependsOn'),
      assignee,
      imported,
    },
    description: isNews('description') ? sheet.description : undefined,
  };
}

/** Writes on this machine, wherever the session is. Returns the number of tasks. */
export async function exportTasks(
  { store }: Records,
  session: Session,
  folder: string,
  force: boolean,
): Promise<number> {
  const sheets = store.tasks.all(session.id).map((task) => {
    const { id, title, status, priority, dependsOn, assignee } = task;
    return { id, title, status, priority, dependsOn, assignee, description: store.tasks.description(task) };
  });
  const files = Object.entries(exportTaskFiles(sheets)).map(([name, text]) => [join(folder, name), text] as const);
  for (const [path, text] of force ? [] : files) {
    const [present] = await localHost.readFiles([path]).catch(() => []);
    if (present && present.toString() !== text)
      throw operationError(`${path} exists and differs. Choose another folder, or pass force to overwrite.`);
  }
  for (const [path, text] of files) await localHost.writeFiles({ [path]: text });
  return sheets.length;
}
