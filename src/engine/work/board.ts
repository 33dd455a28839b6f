import type { Agent } from '../../core/agent/agent.ts';
import { operationError } from '../../core/errors.ts';
import { planWork, type NextAction } from '../../core/task/next-action.ts';
import type { Task, TaskId } from '../../core/task/task.ts';
import type { TaskEvent } from '../../core/task/transitions.ts';
import type { Records } from '../context.ts';
import { saveTasks, taskAfter } from '../transitions.ts';

export function nextActionFor({ store, clock }: Records, agent: Agent): NextAction | null {
  const { tasks, messages, submissions } = store;
  return planWork(
    {
      agent,
      task: tasks.heldBy(agent.id),
      submission: agent.worktree ? submissions.latest(agent.id) : undefined,
      lastEndedAfter: (tick) => messages.lastEnded(agent.id, tick),
      readyTask: () => tasks.readyFor(agent) ?? (agent.takeTasks ? tasks.readyForAnyone(agent.sessionId) : undefined),
    },
    clock.now(),
  );
}

export const unfinishedDependencies = ({ store }: Records, task: Task): TaskId[] =>
  task.dependsOn.filter((id) => store.tasks.get(task.sessionId, id)?.status !== 'COMPLETE');

/** The event that puts the task in the agent's hands. An agent has one at a time. */
export function takenBy({ store }: Records, agent: Agent, task: Task, due: Task['due']): TaskEvent {
  const { id, name, worktree } = agent;
  const other = store.tasks.heldBy(id);
  if (other && other.id !== task.id)
    throw operationError(`${name} already has ${other.id}, which is ${other.status}, and takes one task at a time.`);
  return { type: 'taken', by: { id, name, workFor: worktree?.workFor ?? null }, due };
}

/** Gives a deleted agent's tasks back to the others, and notes where its work is. */
export function releaseTasksOf(records: Records, agent: Agent, keptBranch: string | null): void {
  const changed = records.store.tasks.all(agent.sessionId).flatMap((task) => {
    const events: TaskEvent[] = [];
    if (keptBranch && task.id === agent.worktree?.workFor)
      events.push({ type: 'work_kept', by: agent.name, branch: keptBranch });
    if (task.holder === agent.id || (task.status === 'NOT_STARTED' && task.assignee === agent.name))
      events.push({ type: 'released', status: 'NOT_STARTED' });
    return events.length > 0 ? taskAfter(records, task, ...events) : [];
  });
  saveTasks(records, agent.sessionId, changed);
}
