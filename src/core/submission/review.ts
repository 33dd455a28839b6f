import type { Agent } from '../agent/agent.ts';
import type { Message } from '../agent/message.ts';
import { statusOf, staysStopped } from '../agent/state.ts';
import { isFixed, type Fixed, type Submission } from './submission.ts';

/** After this many turns that end with no verdict, a reviewer is not asked about that submission again. */
const MOST_MISSES = 3;

export type ReviewAction =
  | { type: 'take_review' | 'give_up_review'; submission: Fixed }
  /** With `isReminder`, it has the brief already. */
  | { type: 'ask_review'; submission: Fixed; isMiss: boolean; isReminder: boolean };

export const isApproved = ({ reviews }: Submission): boolean => reviews.at(-1)?.verdict === 'approve';

/** It is in review, and no verdict, failure or caller has dealt with it yet. */
export const wantsReviewer = (submission: Submission): submission is Fixed =>
  submission.state === 'in_review' &&
  isFixed(submission) &&
  submission.taskId !== null &&
  !submission.isForCaller &&
  !isApproved(submission);

export const mayReview = (agent: Agent, submission: Submission): boolean =>
  agent.takeReviews &&
  agent.sessionId === submission.sessionId &&
  agent.id !== submission.agentId &&
  !submission.coauthors?.includes(agent.id) &&
  !submission.passedOverBy.includes(agent.id);

/** A review goes to another reviewer if this one will not come back by itself. */
export const isAvailable = (agent: Agent | undefined): agent is Agent =>
  agent !== undefined &&
  agent.takeReviews &&
  agent.wanted.type !== 'deleted' &&
  statusOf(agent) !== 'ERROR' &&
  (agent.wanted.type === 'parked' || !staysStopped(agent));

/** For a reviewer that is free, and has this submission. */
export function planReview(
  agent: Agent,
  submission: Fixed,
  lastEndedAfter: (tick: number) => Message | undefined,
): ReviewAction | null {
  const { briefedTick = null, misses = 0 } = submission.reviewer ?? {};
  const ask = { type: 'ask_review', submission, isMiss: false, isReminder: false } as const;
  if (briefedTick === null || (agent.conversation?.startedTick ?? 0) > briefedTick) return ask;
  const last = lastEndedAfter(briefedTick);
  // Whoever interrupted it meant it to stop.
  if (last?.stage !== 'answered' && last?.stage !== 'failed') return null;
  const isMiss = last.source === 'task' && !last.blameless;
  if (isMiss && misses + 1 >= MOST_MISSES) return { type: 'give_up_review', submission };
  return { ...ask, isMiss, isReminder: last.stage === 'answered' };
}
