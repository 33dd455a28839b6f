// Which work a caller means, by an agent or by a task.
import type { Agent } from '../../core/agent/agent.ts';
import { operationError, validationError } from '../../core/errors.ts';
import { isFixed, isOpen, type Submission } from '../../core/submission/submission.ts';
import { needsReading } from '../../core/task/next-action.ts';
import type { Records } from '../../engine/context.ts';
import { findAgent, findSession, findTask } from '../../engine/lookups.ts';
import { openSubmissionsOf } from '../../engine/work/board.ts';
import { worktreeOf } from '../../engine/work/worktrees.ts';

export interface Which {
  agent_name?: string | undefined;
  session_id?: string | undefined;
  task_id?: string | undefined;
}

/** Without a submission, it is the agent's loose work. A submission's author may have been deleted. */
export type Target = { agent: Agent; submission: undefined } | { agent: Agent | undefined; submission: Submission };

export function findWork(records: Records, { agent_name: name, session_id: session, task_id: taskId }: Which): Target {
  const { store } = records;
  if (name !== undefined && session === undefined && taskId === undefined) {
    const agent = findAgent(records, name);
    worktreeOf(agent);
    return { agent, submission: openSubmissionsOf(records, agent)[0] };
  }
  if (name !== undefined || session === undefined || taskId === undefined)
    throw validationError('Give either agent_name, or session_id and task_id.');
  const task = findTask(records, findSession(records, session).id, taskId);
  const submission = store.submissions.get(task.submissionId);
  if (submission) return { agent: store.agents.get(submission.agentId), submission };
  throw operationError(`${task.id} is ${task.status}, and no agent has handed in work on it from a worktree.`);
}

/** Its author still has the work in hand, and may have changed it. */
export const isInHand = ({ store }: Records, submission: Submission): boolean =>
  isOpen(submission) && (!submission.taskId || store.tasks.heldBy(submission.agentId)?.submissionId === submission.id);

/** A merge would read the work anew: it is not fixed yet, a turn has ended since, or someone may have mended a failure. */
export function mayHaveChanged(records: Records, agent: Agent, submission: Submission): boolean {
  if (!isInHand(records, submission)) return false;
  const lastEndedAfter = (tick: number) => records.store.messages.lastEnded(agent.id, tick);
  const hasFailed = submission.state === 'in_review' && submission.error !== null;
  return hasFailed || needsReading({ agent, lastEndedAfter }, submission) || !isFixed(submission);
}

export function requireOwnWork({ name, worktree }: Agent): void {
  if (worktree?.holdsReview)
    throw operationError(
      `${name}'s worktree has another agent's work, for a review, and nothing in it can land. Name that task or its author.`,
    );
}
