import { resourceError, validationError } from '../core/errors.ts';
import { TASK_LIMITS, taskNumber, type TaskId } from '../core/task/task.ts';
import type { ImportedTask } from '../ports/task-lists.ts';
import { textOf } from './decode.ts';
import type { Draft } from './draft.ts';
import { checkSizes } from './limits.ts';
import { isTodoFile, numberInFileName } from './names.ts';
import { faultAt, placeName, type Place, type TaskFile, type Warn } from './source.ts';
import { documentOf, draftOfTaskFile, idHeadings, type Document } from './task-file.ts';
import { draftsOfTodo } from './todo-file.ts';
import { assigneeOf, idsOf, meansNothing, priorityOf, statusOf } from './values.ts';

const MOST_WARNINGS = 50;

/** Tasks come in the order of TODO.md, and then by number. */
export function parseTaskFiles(files: readonly TaskFile[]): { tasks: ImportedTask[]; warnings: string[] } {
  checkSizes(files.map(({ path, bytes }) => ({ path, size: bytes.length })));
  const warnings: string[] = [];
  const warn: Warn = (place, text) => void warnings.push(`${placeName(place)}: ${text}`);
  const ownFiles = new Map<TaskId | null, Draft>();
  const listed: Draft[][] = [];
  for (const file of files) {
    const document = documentOf(file.path, textOf(file, warn));
    if (holdsOneTask(document)) {
      addOnce(ownFiles, draftOfTaskFile(document, warn));
      continue;
    }
    const entries = draftsOfTodo(document, warn);
    if (entries.length === 0) warn({ path: file.path, line: 1 }, 'no list, table or heading in it names a task.');
    listed.push(entries);
  }
  const drafts = merge(listed.flat(), ownFiles);
  if (drafts.length > TASK_LIMITS.perSession) {
    throw resourceError(`There are ${drafts.length} tasks, and a board holds ${TASK_LIMITS.perSession}. Import fewer.`);
  }
  const found = drafts.map((draft) => ({ draft, task: taskOf(draft, warn) }));
  addReverseDependencies(found, warn);
  const leftOut = warnings.splice(MOST_WARNINGS).length;
  if (leftOut > 0) warnings.push(`There are ${leftOut} more warnings.`);
  return { tasks: found.map(({ task }) => task), warnings };
}

function holdsOneTask({ path, lines, exported }: Document): boolean {
  if (isTodoFile(path)) return false;
  return numberInFileName(path) !== undefined || exported !== null || idHeadings(lines).length === 1;
}

function addOnce(drafts: Map<TaskId | null, Draft>, draft: Draft): void {
  const first = drafts.get(draft.id);
  if (first) {
    const places = `in ${placeName(first)} and in ${placeName(draft)}`;
    throw validationError(`${draft.id} is given twice: ${places}. Remove or renumber one.`, {
      paths: [first.path, draft.path],
    });
  }
  drafts.set(draft.id, draft);
}

/** A task's own file wins, and its TODO entry gives only what the file leaves out. */
function merge(listed: readonly Draft[], ownFiles: ReadonlyMap<TaskId | null, Draft>): Draft[] {
  const placed = new Map<TaskId | null, Draft>();
  const inOrder = listed.flatMap((entry) => {
    const own = ownFiles.get(entry.id);
    if (own && placed.has(own.id)) return [];
    const draft = own ? { ...own, title: own.title ?? entry.title, fields: { ...entry.fields, ...own.fields } } : entry;
    if (draft.id) addOnce(placed, draft);
    return [draft];
  });
  const rank = ({ id }: Draft) => (id ? taskNumber(id) : 0);
  const unlisted = [...ownFiles.values()].filter(({ id }) => !placed.has(id));
  return [...inOrder, ...unlisted.toSorted((a, b) => rank(a) - rank(b))];
}

function taskOf(draft: Draft, warn: Warn): ImportedTask {
  const { id, description, fields } = draft;
  const title = draft.title ?? id;
  if (title === null) throw faultAt(draft, 'this task has neither an id nor a title. Give it one, or remove it.');
  if (title.length > TASK_LIMITS.titleCharacters && Array.from(title).length > TASK_LIMITS.titleCharacters) {
    throw faultAt(draft, `the title is over ${TASK_LIMITS.titleCharacters} characters. Move some to the next line.`);
  }
  if (Buffer.byteLength(description) > TASK_LIMITS.descriptionBytes) {
    throw faultAt(draft, `the task's text is over ${TASK_LIMITS.descriptionBytes} bytes. Move some to another file.`);
  }
  if (!fields.status && numberInFileName(draft.path)) warn(draft, 'it gives no Status, so the task is NOT_STARTED.');
  const dependsOn = fields.dependsOn ? idsOf(fields.dependsOn, warn) : [];
  if (fields.dependsOn && dependsOn.length === 0 && !meansNothing(fields.dependsOn.text)) {
    warn(fields.dependsOn, 'these dependencies name no TASK_<n>, so the task waits for nothing.');
  }
  checkDependencyCount(dependsOn, title, fields.dependsOn ?? draft);
  return {
    id,
    title,
    description,
    status: fields.status ? statusOf(fields.status) : 'NOT_STARTED',
    priority: fields.priority ? priorityOf(fields.priority) : 'MEDIUM',
    dependsOn,
    assignee: fields.assignee ? assigneeOf(fields.assignee.text) : null,
  };
}

function addReverseDependencies(found: readonly { draft: Draft; task: ImportedTask }[], warn: Warn): void {
  const byId = new Map(found.map(({ task }) => [task.id, task]));
  for (const { id, fields } of found.map(({ draft }) => draft)) {
    if (!fields.blocking) continue;
    for (const blockedId of idsOf(fields.blocking, warn)) {
      const blocked = byId.get(blockedId);
      if (!blocked) continue;
      if (!id) warn(fields.blocking, `a task without an id cannot block ${blockedId}. Give it an id.`);
      else if (!blocked.dependsOn.includes(id)) blocked.dependsOn.push(id);
      checkDependencyCount(blocked.dependsOn, blockedId, fields.blocking);
    }
  }
}

function checkDependencyCount(ids: readonly TaskId[], name: string, place: Place): void {
  if (ids.length <= TASK_LIMITS.dependencies) return;
  throw faultAt(place, `"${name}" would depend on over ${TASK_LIMITS.dependencies} tasks. Name fewer.`);
}
