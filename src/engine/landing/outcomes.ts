// How a submission ends, and what that means for its task and its author.
import { MusterError } from '../../core/errors.ts';
import type { MessageId } from '../../core/names.ts';
import { changesText } from '../../core/prompts/repair-prompts.ts';
import {
  isOpen,
  type Failure,
  type Review,
  type Submission,
  type SubmissionId,
} from '../../core/submission/submission.ts';
import { MOST_FAILED_ROUNDS, type Task } from '../../core/task/task.ts';
import type { TaskEvent } from '../../core/task/transitions.ts';
import type { Records } from '../context.ts';
import { enqueue } from '../messages.ts';
import { changeSubmission, changeTask, tellAgent } from '../transitions.ts';
import { succeed } from './opening.ts';

/** A failure, and what becomes of its task if Muster sends it back. */
export interface Setback {
  failure: Failure;
  event: Extract<TaskEvent, { feedback: string }>;
}

/** Its task, unless that has a later submission. */
export function taskOf({ store }: Records, { id, sessionId, taskId }: Submission): Task | undefined {
  const task = taskId ? store.tasks.get(sessionId, taskId) : undefined;
  return task?.submissionId === id ? task : undefined;
}

/** A caller's own merge is audited as that call. */
export function auditMerge(
  { store }: Records,
  submission: Submission,
  cause: string,
  commit: string | null = null,
): void {
  const { wish, agentId, agentName, taskId } = submission;
  if (!wish?.isFollowed) return;
  const metadata = { agent_name: agentName, task_id: taskId, commit, cause };
  store.audit.add({ operation: 'auto_merged', resource_id: agentId, success: commit !== null, metadata });
}

export function recordLanded(records: Records, id: SubmissionId, commit: string, { wasEmpty = false } = {}): void {
  const { store } = records;
  store.transaction(() => {
    const submission = store.submissions.get(id);
    if (!submission || submission.state === 'landed') return;
    const { sessionId, taskId, agentId, offer, worktree } = submission;
    changeSubmission(records, id, { type: 'landed', commit, wasEmpty });
    auditMerge(records, submission, 'merged', commit);
    const held = store.agents.get(agentId)?.worktree;
    if (held && !held.holdsReview && (taskId === null || held.workFor === taskId)) {
      // What it has begun since, for this task or for another, is still that task's.
      const leavesNoWork = isOpen(submission) && store.tasks.heldBy(agentId)?.status !== 'IN_PROGRESS';
      tellAgent(records, agentId, { type: 'work_landed', commit: offer?.commit, leavesNoWork });
    }
    const task = taskId && store.tasks.get(sessionId, taskId);
    if (!task) return;
    const why = `Its commits are merged, but ${worktree.path} was deleted with whatever was uncommitted. Set it to COMPLETE if nothing is missing, or else to NOT_STARTED.`;
    const ended = changeTask(records, task, offer?.withoutCheckout ? { type: 'blocked', why } : { type: 'completed' });
    if (ended.submissionId !== id) changeTask(records, ended, { type: 'edited', fields: { submissionId: id } });
  });
}

/** Unless Muster follows it up, the work stays where it is, for the caller. `readTick` is set if it could not be read. */
export function recordSetback(
  records: Records,
  id: SubmissionId,
  { failure, event }: Setback,
  { isFollowed, readTick }: { isFollowed?: boolean; readTick?: number } = {},
): void {
  const { store } = records;
  store.transaction(() => {
    const submission = store.submissions.get(id);
    if (!submission || !isOpen(submission)) return;
    if (!(isFollowed ?? submission.wish?.isFollowed)) return refuse(records, submission, failure, readTick);
    changeSubmission(records, id, { type: 'returned', failure });
    auditMerge(records, submission, failure.state);
    const task = taskOf(records, submission);
    if (task) changeTask(records, task, event);
    else repairLooseWork(records, submission, event.feedback);
  });
}

export function refuse(records: Records, { id, taskId }: Submission, failure: Failure, tick?: number): void {
  changeSubmission(records, id, taskId ? { type: 'refused', failure, tick } : { type: 'returned', failure });
}

function repairLooseWork(records: Records, submission: Submission, feedback: string): void {
  const { wish, repair } = submission;
  const rounds = (repair?.rounds ?? 0) + 1;
  const messageId = wish && rounds < MOST_FAILED_ROUNDS ? tellAuthor(records, submission, feedback) : null;
  if (!wish || !messageId) return;
  succeed(records, submission, {
    wish: { by: 'muster', strategy: wish.strategy, isFollowed: true },
    repair: { messageId, rounds },
  });
}

/** Null if the author can take no message. The submission's error then tells the caller. */
function tellAuthor(records: Records, { agentId }: Submission, text: string): MessageId | null {
  const author = records.store.agents.get(agentId);
  try {
    return author ? enqueue(records, author, { header: '', text }, { source: 'task' }) : null;
  } catch (error) {
    if (error instanceof MusterError && !records.store.isFull()) return null;
    throw error;
  }
}

/** For an open submission. A reviewer agent's requests for changes are bounded, and a caller's are not. */
export function recordReview(records: Records, submission: Submission, review: Review): void {
  const { reviewer } = submission;
  records.store.transaction(() => {
    changeSubmission(records, submission.id, { type: 'reviewed', review });
    const task = taskOf(records, submission);
    if (!task || review.verdict === 'approve') return;
    const feedback = changesText(task.id, review);
    const comments = review.comments || (review.lines[0]?.comment ?? '');
    changeTask(
      records,
      task,
      reviewer?.name === review.by
        ? { type: 'changes_requested', feedback, by: reviewer.name, comments }
        : { type: 'sent_back', feedback, cause: null, repairOf: 'review' },
    );
  });
}
