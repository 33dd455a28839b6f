// Where the transitions of submissions and pull requests meet the store.
import { applyToPull, type PullEvent, type PullRequest } from '../../core/forge/pull-request.ts';
import { derivedId, type AgentId, type SessionId } from '../../core/names.ts';
import {
  isInQueue,
  isStalled,
  newSubmission,
  type Identity,
  type Submission,
  type SubmissionId,
} from '../../core/submission/submission.ts';
import { applyToSubmission, type SubmissionEvent } from '../../core/submission/transitions.ts';
import type { Records } from '../context.ts';

/** Only the agents that it concerns are announced. The `Dispatcher` finds an idle one for work that any could take. */
export function announceSession(
  { store, changes }: Records,
  sessionId: SessionId,
  concerned: readonly (AgentId | null | undefined)[] = [],
): void {
  const agentIds = concerned.flatMap((id) => id ?? []);
  store.afterCommit(() => changes.announceSession(sessionId, agentIds));
}

export function addSubmission(records: Records, identity: Omit<Identity, 'id'>): Submission {
  const submission = newSubmission({ ...identity, id: derivedId('sub', records.uuid()) });
  records.store.submissions.save(submission);
  announceSession(records, submission.sessionId, [submission.agentId]);
  return submission;
}

/** Gives the submission before and after, or null if its session has been deleted. */
export function storeEvent(records: Records, id: SubmissionId, event: SubmissionEvent) {
  const { store, clock } = records;
  const before = store.submissions.get(id);
  if (!before) return null;
  const after = applyToSubmission(before, event, { now: clock.now(), tick: store.nextTick() });
  store.submissions.save(after);
  announceSession(records, after.sessionId, [after.agentId, before.reviewer?.id, after.reviewer?.id]);
  return { before, after };
}

/** Whether a wait for its author may end on this change. An obstacle that is still there is no news. */
export const isNews = (before: Submission, after: Submission): boolean =>
  (after.state !== before.state && !isInQueue(after)) ||
  after.isReadDue !== before.isReadDue ||
  after.reviews.length !== before.reviews.length ||
  after.passedOverBy.length !== before.passedOverBy.length ||
  isStalled(after) !== isStalled(before);

export function changePull(records: Records, branch: string, event: PullEvent): PullRequest | undefined {
  const { store, clock } = records;
  const before = store.pulls.get(branch);
  const after = before && applyToPull(before, event, clock.now());
  if (!after || after === before) return after;
  store.pulls.save(after);
  announceSession(records, after.sessionId);
  return after;
}
