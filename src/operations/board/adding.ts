import { byteLength } from '../../core/agent/message-text.ts';
import { resourceError, validationError } from '../../core/errors.ts';
import { nameKey, quoted } from '../../core/names.ts';
import type { Session } from '../../core/session.ts';
import { isOpen } from '../../core/submission/submission.ts';
import {
  awaitsRepair,
  findCycle,
  newTask,
  TASK_LIMITS,
  taskIdIn,
  taskNumber,
  type Priority,
  type Task,
  type TaskId,
} from '../../core/task/task.ts';
import { counted } from '../../core/text.ts';
import type { Records } from '../../engine/context.ts';
import { findSession } from '../../engine/lookups.ts';
import { saveTasks } from '../../engine/transitions.ts';

export interface TaskOrder {
  title: string;
  description?: string;
  priority?: Priority;
  depends_on?: string[];
}

export interface Draft {
  task: Task;
  /** Left out where it stays as it is. */
  description?: string;
}

export function addTasks(records: Records, sessionId: string, orders: readonly TaskOrder[]): Task[] {
  const session = findSession(records, sessionId);
  const numbered = orders.map((order, index) => ({
    ...order,
    id: `TASK_${session.lastTaskNumber + 1 + index}` as const,
  }));
  const resolveDependencies = dependencyResolver(records, session, titleIndex(numbered));
  const drafts = numbered.map(({ id, title, description = '', priority = 'MEDIUM', depends_on: needs = [] }) => {
    const dependsOn = resolveDependencies(needs);
    const sheet = { id, title, description, priority, dependsOn, status: 'NOT_STARTED' as const, assignee: null };
    return { task: newTask(session.id, sheet), description };
  });
  return putOnBoard(records, session, drafts);
}

export function titleIndex(tasks: readonly { id: TaskId; title: string }[]): Map<string, TaskId[]> {
  const index = new Map<string, TaskId[]>();
  for (const { id, title } of tasks) {
    const key = nameKey(title);
    const namesakes = index.get(key);
    if (namesakes) namesakes.push(id);
    else index.set(key, [id]);
  }
  return index;
}

/** Gives a function from ids and titles to ids. It reads the board's titles once at most. */
export function dependencyResolver({ store }: Records, session: Session, sameCall = titleIndex([])) {
  let onBoard: ReturnType<typeof titleIndex> | undefined;
  const idOf = (text: string): TaskId => {
    // A bare number may be a title, but TASK_7 is always an id.
    const id = taskIdIn(text);
    if (id && (/^task/i.test(text.trim()) || !sameCall.has(nameKey(text)))) return id;
    const [found, second] =
      sameCall.get(nameKey(text)) ?? (onBoard ??= titleIndex(store.tasks.titles(session.id))).get(nameKey(text)) ?? [];
    if (found && !second) return found;
    throw validationError(
      `depends_on has ${quoted(text)}, which is the title of ${found ? 'several tasks' : 'no task'}. Give a task's id or its exact title.`,
    );
  };
  return (needs: readonly string[]): TaskId[] => [...new Set(needs.map(idOf))];
}

/** Stores new and changed tasks, all or none. */
export function putOnBoard(records: Records, session: Session, drafts: readonly Draft[]): Task[] {
  const { store } = records;
  const tasks = drafts.map(({ task }) => task);
  const graph = new Map(
    [...store.tasks.dependencies(session.id), ...tasks].map(({ id, dependsOn }) => [id, dependsOn]),
  );
  if (graph.size > TASK_LIMITS.perSession) {
    throw resourceError(
      `A session holds at most ${counted(TASK_LIMITS.perSession, 'task')}. Put these in another session.`,
    );
  }
  const cycle = findCycle(graph);
  if (cycle) {
    const titles = new Map(tasks.map(({ id, title }) => [id, ` ${quoted(title)}`]));
    const names = cycle.slice(0, 20).map((id) => id + (titles.get(id) ?? ''));
    throw validationError(
      `These tasks would wait for each other for ever: ${names.join(' → ')}. Remove one of those dependencies. Nothing was changed.`,
    );
  }
  const unfit = drafts.find(
    ({ description = '' }) => byteLength(description) > TASK_LIMITS.descriptionBytes || /\p{Cs}/u.test(description),
  );
  if (unfit) {
    throw validationError(
      `The description of ${quoted(unfit.task.title)} must be whole Unicode text of at most ${counted(TASK_LIMITS.descriptionBytes, 'byte')}.`,
    );
  }
  let lastTaskNumber = session.lastTaskNumber;
  for (const { id, dependsOn } of tasks)
    lastTaskNumber = Math.max(lastTaskNumber, taskNumber(id), ...dependsOn.map(taskNumber));
  store.transaction(() => {
    saveTasks(records, session.id, tasks);
    for (const { task, description } of drafts)
      if (description !== undefined) store.tasks.setDescription(task, description);
    store.sessions.save({ ...session, tasksByAgents: 0, lastTaskNumber });
  });
  return tasks;
}

export function dependencyWarnings({ store }: Records, tasks: readonly Task[]): string[] {
  const statuses = tasks[0] ? store.tasks.statuses(tasks[0].sessionId) : {};
  return tasks
    .filter(({ status }) => status !== 'COMPLETE' && status !== 'CANCELLED')
    .flatMap(({ id, dependsOn }) =>
      dependsOn.flatMap((needed) => {
        const status = statuses[needed];
        if (status && status !== 'CANCELLED') return [];
        return `${id} depends on ${needed}, which is ${status ? 'cancelled' : 'not on the board'}, so it waits. If it should not, change its depends_on with update_task.`;
      }),
    );
}

/** A file can say that a task is under way when no agent here has it, and then none ever will. */
export function strandedWarnings({ store }: Records, tasks: readonly Task[]): string[] {
  const hasOpenSubmission = ({ submissionId }: Task) =>
    [store.submissions.get(submissionId) ?? []].flat().some((each) => isOpen(each));
  const ids = tasks
    .filter(({ status, holder }) => !holder && (status === 'IN_PROGRESS' || status === 'REVIEW'))
    .filter((task) => !awaitsRepair(task) && !hasOpenSubmission(task))
    .map(({ id }) => id);
  if (ids.length === 0) return [];
  return [
    `No agent here has ${ids.slice(0, 20).join(', ')}, though under way. To have one take a task, set it to NOT_STARTED with update_task.`,
  ];
}
