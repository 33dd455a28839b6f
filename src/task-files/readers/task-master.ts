// Task Master's tasks.json: {"<tag>": {"tasks": […]}}, or {"tasks": […]} from before it had tags.
import { isRecord } from '../../core/checked-input.ts';
import type { Draft, DraftList } from '../draft.ts';
import { describe, lineIn, linesIn, listIn, rowOf, valueIn, type Row } from '../records.ts';
import { someOf, type Warn } from '../source.ts';

function tagsOf(data: unknown): [string, unknown][] {
  if (!isRecord(data)) return [];
  const tags = Object.entries(data).map(([tag, value]): [string, unknown] => [tag, rowOf(value).tasks]);
  const untagged = rowOf(data).tasks;
  return Array.isArray(untagged) ? [['master', untagged]] : tags;
}

export const isTaskMaster = (data: unknown): boolean =>
  tagsOf(data).some(([, tasks]) => Array.isArray(tasks) && tasks.some((task) => 'title' in rowOf(task)));

export function readTaskMaster(path: string, data: unknown, warn: Warn): DraftList[] {
  const lists = tagsOf(data).flatMap(([name, tasks]) => {
    if (Array.isArray(tasks)) return { path, name, drafts: tasks.flatMap((task) => draftsOf(path, rowOf(task))) };
    warn({ path }, `"${name}" has no list of tasks, so it was skipped.`);
    return [];
  });
  const filled = lists.filter(({ drafts }) => drafts.length > 0).map(({ name }) => name);
  if (filled.length > 1) warn({ path }, `the tasks of all its tags were read: ${someOf(filled)}.`);
  return lists;
}

function draftsOf(path: string, task: Row): Draft[] {
  const parent = draftOf(path, task);
  const subtasks = listIn(task.subtasks).map((each) =>
    draftOf(path, typeof each === 'string' ? { title: each } : rowOf(each)),
  );
  const siblings = new Set(subtasks.map(({ id }) => id));
  const inFull = (id: string) => (id.startsWith(`${parent.id}.`) ? id : `${parent.id}.${id}`);
  const steps = subtasks
    .filter(({ id }) => !id || !parent.id)
    .map(({ title, status }) => `- ${title ?? ''} (${status?.text ?? 'pending'})`);
  return [
    { ...parent, description: describe(parent.description, { Steps: steps }) },
    ...subtasks.flatMap(({ id, dependsOn, description, ...draft }) =>
      id && parent.id
        ? {
            ...draft,
            id: inFull(id),
            description: describe(description, { 'Part of': parent.title }),
            parent: parent.id,
            // A bare id is a sibling's if there is such a sibling, and otherwise a task's.
            dependsOn: dependsOn?.map((needed) =>
              needed !== id && siblings.has(needed) && !needed.includes('.') ? inFull(needed) : needed,
            ),
          }
        : [],
    ),
  ];
}

const draftOf = (path: string, task: Row): Draft => ({
  path,
  id: lineIn(task.id),
  title: lineIn(task.title),
  description: describe(task.description, {
    Details: task.details,
    'Acceptance criteria': task.acceptancecriteria,
    'Test strategy': task.teststrategy,
  }),
  status: valueIn({ path }, task.status),
  priority: valueIn({ path }, task.priority),
  assignee: lineIn(task.assignee),
  dependsOn: linesIn(task.dependencies),
});
