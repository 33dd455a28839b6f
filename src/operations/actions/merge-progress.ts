// How a merge that a caller asked for stands, and what that caller has been told of it.
import type { Agent, OwedMerge } from '../../core/agent/agent.ts';
import { isInQueue, type Failure, type Submission, type SubmissionId } from '../../core/submission/submission.ts';
import type { Records } from '../../engine/context.ts';
import { taskOf } from '../../engine/landing/outcomes.ts';
import { tellAgent, unlessDiskFull } from '../../engine/transitions.ts';
import { isMoving } from '../../engine/work/board.ts';
import type { Caller } from '../call.ts';

export type Progress = { submission: Submission; isOver: boolean } & (
  | { state: 'checking' | 'in_review' | 'published' }
  | { state: 'merged'; commit: string; wasEmpty: boolean }
  | Failure
);

/** Null if its session has been deleted. With `repair`, a failure that went back to its author is not the end. */
export function progressOf(records: Records, id: SubmissionId, { repair = false } = {}): Progress | null {
  const { store } = records;
  const submission = store.submissions.get(id);
  if (!submission) return null;
  const { state, merge, wish, nextId, sessionId } = submission;
  const isMended = state === 'returned' && (repair || (wish?.isFollowed && !store.sessions.find(sessionId)?.autoMerge));
  const going = { submission, state: 'checking', isOver: false } as const;
  if (nextId && (isMended || state === 'withdrawn')) return progressOf(records, nextId, { repair });
  if (merge?.state === 'merged') return { ...merge, submission, isOver: true };
  if (state === 'published') return { submission, state, isOver: true };
  const task = taskOf(records, submission);
  if (isMended && task?.status === 'IN_PROGRESS') return going;
  if (state === 'in_review' && wish)
    return submission.isReadDue || isMoving(records, submission) ? going : { submission, state, isOver: true };
  const failure = merge && 'error' in merge ? merge : null;
  if (isInQueue(submission))
    return failure ? { ...failure, error: `${failure.error} Muster keeps trying.`, submission, isOver: false } : going;
  const ending = failure ?? { state: 'failed', error: submission.error ?? 'The merge was called off.' };
  const sequel =
    task?.status === 'BLOCKED'
      ? ` ${task.id} is BLOCKED.`
      : state === 'returned' && task
        ? ` ${task.id} has gone back to an agent.`
        : '';
  return {
    ...ending,
    error: ending.error + (ending.state === 'check_failed' && sequel ? '\n' : '') + sequel,
    submission,
    isOver: true,
  };
}

/** What the dashboard or a person at the command line has seen is no news to a model, nor the other way round. */
const isOwedTo = ({ owedMerge }: Agent, caller: Caller): boolean =>
  owedMerge !== null && (owedMerge.to ?? caller) === caller;

const setOwed = (records: Records, { id }: Agent, owedMerge: OwedMerge | null): void =>
  unlessDiskFull(() => tellAgent(records, id, { type: 'merge_owed', owedMerge }));

/** The merge whose outcome this caller's next `merge_work` gives. */
export function owedTo(agent: Agent | undefined, caller: Caller): SubmissionId | undefined {
  const owed = agent?.owedMerge;
  return owed && !owed.wasShown && !owed.alsoTold?.includes(caller) ? owed.submissionId : undefined;
}

/** For a caller who is told `checking`. Another who was told so before is still owed an outcome. */
export function owe(records: Records, agent: Agent | undefined, submissionId: SubmissionId, caller: Caller): void {
  const to = (agent?.owedMerge?.wasShown === false && agent.owedMerge.to) || caller;
  if (agent) setOwed(records, agent, { submissionId, to, wasShown: false });
}

export function lapse(records: Records, agent: Agent | undefined, caller: Caller): void {
  const owed = agent?.owedMerge;
  if (!owed || owed.alsoTold?.includes(caller)) return;
  setOwed(records, agent, isOwedTo(agent, caller) ? null : { ...owed, alsoTold: [...(owed.alsoTold ?? []), caller] });
}

/** For a result that shows these agents' `last_merge`. */
export function noteShown(records: Records, shown: readonly { agent_id: Agent['id'] }[], caller: Caller): void {
  const { agents, submissions } = records.store;
  for (const agent of shown.flatMap(({ agent_id: id }) => agents.get(id) ?? [])) {
    const { id, owedMerge } = agent;
    if (!owedMerge || owedMerge.wasShown || !isOwedTo(agent, caller)) continue;
    const progress = progressOf(records, owedMerge.submissionId);
    if (progress?.isOver && progress.submission.id === submissions.lastMerged(id)?.id)
      setOwed(records, agent, { ...owedMerge, wasShown: true });
  }
}
