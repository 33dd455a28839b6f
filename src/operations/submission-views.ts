import type { Agent } from '../core/agent/agent.ts';
import { isApproved } from '../core/submission/review.ts';
import { nameOf, type Review, type Submission } from '../core/submission/submission.ts';
import { counted, isoTime, pageOfList, startOf } from '../core/text.ts';
import type { Records } from '../engine/context.ts';
import { isMoving, openSubmissionsOf } from '../engine/work/board.ts';

const SHOWN = { error: 400, comments: 1000, lines: 2000, warnings: 5 };

const reviewView = ({ by, verdict, comments, lines, at }: Review) => ({
  by,
  verdict,
  comments: startOf(comments, SHOWN.comments),
  lines: pageOfList(lines, 0, SHOWN.lines, (line) => line).content,
  line_count: lines.length,
  time: isoTime(at),
});

export function submissionView({ store }: Records, submission: Submission) {
  const { id, sessionId, taskId, state, offer, merge, reviewer } = submission;
  const pull = submission.worktree.remote ? store.pulls.latest(sessionId, taskId) : undefined;
  const isFollowed = state === 'published' && pull;
  const error = submission.error ?? (isFollowed ? pull.trouble?.error : null);
  return {
    submission_id: id,
    revision: offer?.revision ?? null,
    state,
    position: store.submissions.position(submission),
    reviewer: reviewer?.name ?? null,
    reviews: submission.reviews.slice(-2).map(reviewView),
    pull_request_url:
      pull?.isOpen || pull?.pushes.some(({ submissionId }) => submissionId === id) ? (pull.link?.url ?? null) : null,
    waiting_for: isFollowed ? pull.waitingFor : null,
    commit: merge?.state === 'merged' ? merge.commit : null,
    error: error ? startOf(error, SHOWN.error) : null,
  };
}

export function lastMergeView({ store }: Records, { id, worktree }: Agent) {
  const submission = worktree ? store.submissions.lastMerged(id) : undefined;
  if (!submission?.merge) return null;
  const { merge, taskId } = submission;
  return {
    state: merge.state,
    task_id: taskId,
    position: store.submissions.position(submission),
    commit: merge.state === 'merged' ? merge.commit : null,
    time: isoTime(merge.at),
    error: 'error' in merge ? startOf(merge.error, SHOWN.error) : null,
  };
}

/** It is in review, and no agent or merge will take it further. */
export const awaitsCaller = (records: Records, submission: Submission): boolean =>
  submission.state === 'in_review' && !submission.isReadDue && !isMoving(records, submission);

/** A wait ends with its agents idle, and these say what their work is waiting for. */
export function submissionWarnings(records: Records, agent: Agent): string[] {
  const warnings = openSubmissionsOf(records, agent).flatMap((submission) => warningOf(records, submission) ?? []);
  const more = warnings.length - SHOWN.warnings;
  return more > 0
    ? [...warnings.slice(0, SHOWN.warnings), `And so for ${counted(more, 'more task')}; see list_tasks.`]
    : warnings;
}

function warningOf(records: Records, submission: Submission): string | null {
  const { tasks, pulls } = records.store;
  const { sessionId, taskId, agentId, agentName, delay, state, worktree } = submission;
  if (delay)
    return `${nameOf(submission)} could not be ${worktree.remote ? 'published' : 'merged'} yet, and Muster keeps trying. ${delay.error}`;
  const pull = state === 'published' && pulls.openFor(sessionId, taskId);
  if (pull && pull.trouble)
    return `${taskId}'s pull request cannot be followed just now, and Muster keeps trying. ${pull.trouble.error}`;
  if (pull) return `${taskId}'s pull request is open: ${pull.link?.url} ${pull.waitingFor ?? ''}`.trim();
  if (!awaitsCaller(records, submission)) return null;
  const waits =
    !taskId || tasks.heldBy(agentId)?.id === taskId ? `, and ${agentName} takes no other task meanwhile` : '';
  const subject = taskId ?? nameOf(submission);
  return isApproved(submission) && !submission.error
    ? `${subject} is approved${waits}. Use merge_work.`
    : `${subject} awaits review${waits}. Use review_work, then merge_work.`;
}
