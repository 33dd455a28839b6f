// What a board's dependencies and priorities mean for the tasks that are left.
import { indexed } from '../indexed.ts';
import { PRIORITIES, taskNumber, type Task, type TaskId } from './task.ts';

export type Planned = Pick<Task, 'id' | 'status' | 'priority' | 'dependsOn'> & {
  /** It is set aside for an agent, which takes it before any other. */
  isReserved?: boolean;
};

export const isOver = ({ status }: Pick<Task, 'status'>): boolean => status === 'COMPLETE' || status === 'CANCELLED';

export interface Outlook {
  /** The tasks that have not started, as one agent would take them. Those that cannot start yet come last. */
  order: TaskId[];
  /** For a task that can never start: the cancelled or missing task that it waits for, perhaps through others. */
  stranded: Map<TaskId, TaskId>;
  /** The longest chain of unfinished tasks, first task first. No number of agents can shorten it. */
  criticalPath: TaskId[];
}

export function outlookOf(tasks: readonly Planned[]): Outlook {
  const byId = new Map(tasks.map((task) => [task.id, task]));
  const left = tasks.filter((task) => !isOver(task));
  const needsOf = ({ dependsOn }: Planned) => dependsOn.filter((id) => byId.get(id)?.status !== 'COMPLETE');
  const links = left.flatMap((task) => needsOf(task).map((need) => ({ need, task })));
  const dependants = indexed(links, ({ need }) => need);
  const after = (id: TaskId) => (dependants.get(id) ?? []).map(({ task }) => task);

  const stranded = new Map<TaskId, TaskId>();
  const lost = links.filter(({ need }) => (byId.get(need)?.status ?? 'CANCELLED') === 'CANCELLED');
  for (const { need, task } of lost) {
    if (task.status !== 'NOT_STARTED' || stranded.has(task.id)) continue;
    stranded.set(task.id, need);
    lost.push(...after(task.id).map((next) => ({ need, task: next })));
  }

  const unmet = new Map(left.map((task) => [task.id, task.status === 'NOT_STARTED' ? needsOf(task).length : 0]));
  const ready = left.filter(({ id }) => unmet.get(id) === 0).toSorted((a, b) => urgencyOf(b) - urgencyOf(a));
  const order: TaskId[] = [];
  const chains = new Map<TaskId, { length: number; before: TaskId | undefined }>();
  for (let task; (task = ready.pop());) {
    if (task.status === 'NOT_STARTED') order.push(task.id);
    const before = longestOf(needsOf(task), chains);
    chains.set(task.id, { length: 1 + (before ? (chains.get(before)?.length ?? 0) : 0), before });
    for (const next of after(task.id)) {
      const count = (unmet.get(next.id) ?? 0) - 1;
      unmet.set(next.id, count);
      if (count === 0) ready.splice(ready.findLastIndex((other) => urgencyOf(other) > urgencyOf(next)) + 1, 0, next);
    }
  }

  const criticalPath: TaskId[] = [];
  for (let id = longestOf([...chains.keys()], chains); id; id = chains.get(id)?.before) criticalPath.push(id);
  return { order: [...order, ...stranded.keys()], stranded, criticalPath: criticalPath.toReversed() };
}

/** Lowest first: work under way, then reserved tasks and the rest, each by priority and number, and last whatever waits for the user. */
function urgencyOf({ id, status, priority, isReserved }: Planned): number {
  const rank = status === 'NOT_STARTED' ? PRIORITIES.indexOf(priority) : status === 'BLOCKED' ? PRIORITIES.length : -1;
  return (isReserved && status === 'NOT_STARTED' ? rank / 4 - 0.75 : rank) * 1e15 + taskNumber(id);
}

function longestOf(ids: readonly TaskId[], chains: ReadonlyMap<TaskId, { length: number }>): TaskId | undefined {
  const lengthOf = (id: TaskId | undefined) => (id && chains.get(id)?.length) ?? 0;
  return ids.reduce<TaskId | undefined>((best, id) => (lengthOf(id) > lengthOf(best) ? id : best), undefined);
}
