import { LIMITS } from '../core/limits.ts';
import { TASK_STATUSES, type Task, type TaskStatus } from '../core/task/task.ts';
import { inDollars, pageOfText } from '../core/text.ts';
import type { Records } from '../engine/context.ts';
import { unfinishedDependencies } from '../engine/work/board.ts';
import { submissionView } from './submission-views.ts';

const FRAME_CHARACTERS = 20_000;

export function taskView(records: Records, task: Task) {
  const submission = records.store.submissions.get(task.submissionId);
  return {
    task_id: task.id,
    source_id: task.source?.id ?? null,
    title: task.title,
    status: task.status,
    priority: task.priority,
    depends_on: task.dependsOn,
    waiting_for: task.status === 'NOT_STARTED' ? unfinishedDependencies(records, task) : [],
    assignee: task.assignee,
    note: task.note,
    cost_usd: inDollars(records.store.costs.ofTask(task.sessionId, task.id)),
    issue_url: task.issue?.url ?? null,
    submission: submission ? submissionView(records, submission) : null,
  };
}

export type TaskView = ReturnType<typeof taskView>;

/** How many of these tasks have each status, and how many of them an agent may start at once. */
export function tally(board: readonly Task[], ids: ReadonlySet<string>) {
  const tasks = board.filter(({ id }) => ids.has(id));
  const complete = new Set(board.filter(({ status }) => status === 'COMPLETE').map(({ id }) => id));
  const counts: Partial<Record<TaskStatus, number>> = {};
  for (const status of TASK_STATUSES) {
    const count = tasks.filter((task) => task.status === status).length;
    if (count > 0) counts[status] = count;
  }
  const isReady = ({ status, dependsOn }: Task) =>
    status === 'NOT_STARTED' && dependsOn.every((id) => complete.has(id));
  return { counts, ready: tasks.filter(isReady).length };
}

export function wholeTaskView(records: Records, task: Task, offset: number) {
  const page = pageOfText(records.store.tasks.description(task), offset, LIMITS.resultCharacters - FRAME_CHARACTERS);
  return { ...taskView(records, task), summary: task.summary, description: page.content, next_offset: page.nextOffset };
}
