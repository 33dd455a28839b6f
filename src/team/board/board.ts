import type { Agent } from '../../core/agent/agent.ts';
import { operationError, validationError } from '../../core/errors.ts';
import { quoted, type SessionId } from '../../core/names.ts';
import { MOST_FAILED_ROUNDS, taskIdIn, type Task, type TaskId, type TaskStatus } from '../../core/task/task.ts';
import { startOf } from '../../core/text.ts';
import type { Records } from '../team.ts';

const NOTE_CHARACTERS = 1000;

export function findTask({ store }: Records, sessionId: SessionId, text: string): Task {
  const id = taskIdIn(text);
  const task = id && store.tasks.get(sessionId, id);
  if (task) return task;
  throw validationError(`There is no task ${quoted(text)} in this session. list_tasks shows the tasks.`);
}

export function saveTasks({ store, changes }: Records, sessionId: SessionId, tasks: readonly Task[]): void {
  store.transaction(() => {
    for (const task of tasks) store.tasks.save(task);
    // Any change to the board can give any of its agents something to do.
    store.afterCommit(() =>
      changes.announceSession(
        sessionId,
        store.agents.inSession(sessionId).map(({ id }) => id),
      ),
    );
  });
}

export function saveTask(records: Records, task: Task): Task {
  saveTasks(records, task.sessionId, [task]);
  return task;
}

export const unfinishedDependencies = ({ store }: Records, task: Task): TaskId[] =>
  task.dependsOn.filter((id) => store.tasks.get(task.sessionId, id)?.status !== 'COMPLETE');

/** The task in the agent's hands. An agent has one at a time. */
export function heldBy({ store }: Records, agent: Agent, task: Task): Task {
  const other = store.tasks.heldBy(agent.id);
  if (other && other.id !== task.id) {
    throw operationError(
      `${agent.name} already has ${other.id}, which is ${other.status}, and takes one task at a time.`,
    );
  }
  const fresh = {
    awaitsCheck: false,
    failedRounds: 0,
    cutOffTurns: 0,
    feedback: undefined,
    briefedTick: store.lastTick(),
  };
  const isSameHand = task.holder === agent.id || (task.assignee === agent.name && agent.worktree?.workFor === task.id);
  const taken = { takenAt: isSameHand && task.status !== 'COMPLETE' ? task.takenAt : Date.now(), wasAsked: false };
  return { ...task, ...fresh, ...taken, status: 'IN_PROGRESS', holder: agent.id, assignee: agent.name };
}

export const released = (task: Task, status: TaskStatus): Task => ({
  ...task,
  status,
  holder: null,
  due: null,
  awaitsCheck: false,
  assignee: status === 'NOT_STARTED' ? null : task.assignee,
});

export function completeTask(records: Records, task: Task): void {
  saveTask(records, { ...released(task, 'COMPLETE'), note: null });
  audit(records, 'task_completed', task, true);
}

export function blockTask(records: Records, task: Task, why: string): void {
  saveTask(records, { ...released(task, 'BLOCKED'), note: startOf(why, NOTE_CHARACTERS) });
  audit(records, 'task_blocked', task, false);
}

/** Sends the task back to its holder with this text, unless it has now failed too often. */
export function failRound(records: Records, task: Task, cause: string, feedback: string): void {
  const failedRounds = task.failedRounds + 1;
  if (failedRounds >= MOST_FAILED_ROUNDS) {
    return blockTask(
      records,
      { ...task, failedRounds },
      `${task.assignee} did not finish it in ${failedRounds} rounds. In the last, ${cause}`,
    );
  }
  saveTask(records, {
    ...task,
    status: 'IN_PROGRESS',
    awaitsCheck: false,
    failedRounds,
    due: { type: 'feedback', text: feedback },
  });
}

/** For an agent whose turn was cut off by something other than its own doing. */
export function remindOfTask(records: Records, agent: Agent): void {
  const task = records.store.tasks.heldBy(agent.id);
  if (task?.status === 'IN_PROGRESS' && !task.due) saveTask(records, { ...task, due: { type: 'brief_again' } });
}

/** Gives a deleted agent's tasks back to the others, and notes where its work is. */
export function releaseTasksOf(records: Records, agent: Agent, keptBranch: string | null): void {
  const changed = records.store.tasks.all(agent.sessionId).flatMap((task) => {
    const isOwn = task.holder === agent.id || (task.status === 'NOT_STARTED' && task.assignee === agent.name);
    const kept = keptBranch && task.id === agent.worktree?.workFor ? withWorkOn(task, agent, keptBranch) : task;
    return isOwn ? released(kept, 'NOT_STARTED') : kept === task ? [] : kept;
  });
  saveTasks(records, agent.sessionId, changed);
}

export const withWorkOn = (task: Task, { name }: Agent, branch: string): Task => ({
  ...task,
  note: `${task.note ?? ''} ${name}'s work on it is on branch ${branch}.`.trim(),
});

function audit({ store }: Records, operation: string, task: Task, success: boolean): void {
  store.audit.add({
    operation,
    resource_id: task.id,
    success,
    metadata: { session_id: task.sessionId, agent_name: task.assignee },
  });
}

/** An agent whose turn has failed would be told to go on. After an interrupt it is not, as after any other. */
export function dropReminder(records: Records, agent: Agent): void {
  const { store } = records;
  const task = store.tasks.heldBy(agent.id);
  if (task?.status === 'IN_PROGRESS' && store.messages.lastEnded(agent.id, task.briefedTick)?.stage === 'failed')
    saveTask(records, { ...task, briefedTick: store.lastTick() });
}
