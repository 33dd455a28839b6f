// Tells the format from what the files hold, and calls its reader.
import { MusterError } from '../core/errors.ts';
import type { ListFormat } from '../core/task/task.ts';
import { parseHandEditedJson } from '../settings/json-file.ts';
import { textOf } from './decode.ts';
import { documentOf, type Document } from './document.ts';
import type { DraftList } from './draft.ts';
import { isJsonLines, jsonLinesOf } from './json-lines.ts';
import { hasAdderName, numberInFileName, taskId } from './names.ts';
import { assignmentsIn, readAdder } from './readers/adder.ts';
import { isBacklogTask, readBacklog } from './readers/backlog.ts';
import { isBead, readBeads } from './readers/beads.ts';
import { readChecklist } from './readers/checklist.ts';
import { isIssue, readIssueList } from './readers/gh.ts';
import { isKiro, readKiro } from './readers/kiro.ts';
import { isSpecKit, readSpecKit } from './readers/spec-kit.ts';
import { isTaskMaster, readTaskMaster } from './readers/task-master.ts';
import { faultAt, type TaskFile, type TextFile, type Warn } from './source.ts';
import { entryOfTaskFile, holdsOneTask } from './task-file.ts';
import { readTodo } from './todo-file.ts';

export interface Reading {
  format: ListFormat;
  lists: DraftList[];
}

/** `skip` is told of each file that cannot be read. The result is null for JSON of no known shape. */
export function readLists(files: readonly TaskFile[], warn: Warn, skip: (fault: MusterError) => void): Reading | null {
  const unread: string[] = [];
  const attempt = <Result>({ path }: { path: string }, read: () => Result): Result[] => {
    try {
      return [read()];
    } catch (error) {
      if (!(error instanceof MusterError) || error.type !== 'ValidationError') throw error;
      unread.push(path);
      skip(error);
      return [];
    }
  };
  const texts = files.flatMap((file) => attempt(file, () => ({ path: file.path, text: textOf(file, warn) })));
  const only = files.length === 1 ? texts[0] : undefined;
  if (only && isJson(only)) return readJson(only, warn);
  if (texts.some(isBacklogTask)) return { format: 'Backlog.md', lists: [readBacklog(texts, warn)] };

  const documents = texts.flatMap((file) => {
    if (only || hasAdderName(file.path)) return attempt(file, () => documentOf(file));
    warn(file, 'it has no front matter with an id, so it was skipped.');
    return [];
  });
  const [first] = documents;
  if (first && !hasAdderName(first.path) && !holdsOneTask(first)) {
    if (isSpecKit(first)) return { format: 'spec-kit', lists: [readSpecKit(first, warn)] };
    if (isKiro(first)) return { format: 'Kiro', lists: [readKiro(first, warn)] };
  }
  return readMarkdown(documents, unread, warn);
}

const isJson = ({ path, text }: TextFile): boolean =>
  /\.(?:jsonl?|ndjson)$/i.test(path) || /^(?:\[\s*)?\{\s*"/.test(text.trimStart());

function readJson(file: TextFile, warn: Warn): Reading | null {
  const { path, text } = file;
  try {
    const lines = isJsonLines(file) ? jsonLinesOf(file, warn) : null;
    const data = lines?.map(({ value }) => value) ?? parseHandEditedJson(Buffer.from(text), path);
    if (isTaskMaster(data)) return { format: 'Task Master', lists: readTaskMaster(path, data, warn) };
    const items: unknown[] = [data].flat();
    if (items.some(isIssue)) return { format: 'gh', lists: [readIssueList(path, items, warn)] };
    if (!lines && !items.some(isBead)) return null;
    const issues = lines ?? items.map((value) => ({ place: { path }, value }));
    return { format: 'beads', lists: [readBeads(path, issues, warn)] };
  } catch (error) {
    throw error instanceof RangeError ? faultAt(file, 'its JSON is nested too deeply to be a task list.') : error;
  }
}

function readMarkdown(documents: readonly Document[], unread: readonly string[], warn: Warn): Reading | null {
  const [first] = documents;
  if (!first) return null;
  // A result shows only the first warnings, and remarks on a hundred files would hide those on the list.
  const remarks: Parameters<Warn>[] = [];
  const warnLater: Warn = (...remark) => void remarks.push(remark);
  const ownFiles = documents.filter(holdsOneTask).map((document) => entryOfTaskFile(document, warnLater));
  const todos = documents
    .filter((document) => !holdsOneTask(document))
    .map((document) => ({ path: document.path, ...readTodo(document, ownFiles.length > 0, warn) }));
  // Its line in TODO.md would give an agent the task without its instructions.
  const lost = new Set(unread.flatMap((path) => numberInFileName(path) ?? []).map(taskId));
  const listed = todos.flatMap(({ entries }) => entries).filter(({ id }) => !id || !lost.has(id));
  if (ownFiles.length === 0 && !listed.some(({ id }) => id))
    return { format: 'checklist', lists: [readChecklist(first, listed, warn)] };
  const assignments = todos.flatMap(({ path, notes }) => assignmentsIn(path, notes));
  const list = readAdder({ path: first.path, ownFiles, listed, assignments }, warn);
  for (const remark of remarks) warn(...remark);
  return { format: 'ADDER+', lists: [{ ...list, isExport: documents.some(({ exported }) => exported !== null) }] };
}
