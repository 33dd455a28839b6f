import type { AgentId, AgentName } from '../names.ts';
import { isApproved } from './review.ts';
import {
  isInQueue,
  isOpen,
  stateFor,
  type Failure,
  type MergeOutcome,
  type Offer,
  type Review,
  type Submission,
  type SubmissionId,
  type Suspicion,
  type Wish,
} from './submission.ts';

/** These also apply to a submission that is over. */
type Aftermath =
  /** The base may have moved, or the forge have merged it, just as it was withdrawn or returned. */
  | { type: 'landed'; commit: string; wasEmpty: boolean }
  | { type: 'not_landed' }
  | { type: 'succeeded'; by: SubmissionId }
  | { type: 'shelved'; branch: string }
  | { type: 'shelf_dropped' };

type Progress =
  | { type: 'read_asked' }
  | { type: 'read'; offer: Offer; tick: number }
  /** A caller's wish counts as its review. */
  | { type: 'wished'; wish: Wish }
  | { type: 'merge_allowed'; mayMerge: Submission['mayMerge'] }
  | { type: 'called_off' }
  /** Outside `now`, a setting is given only if it has changed. */
  | {
      type: 'settings_changed';
      autoMerge?: boolean | undefined;
      requireReview?: boolean | undefined;
      now: { autoMerge: boolean; requireReview: boolean };
      hasNewCheck: boolean;
    }
  | { type: 'review_taken'; id: AgentId; name: AgentName }
  | { type: 'reviewer_briefed'; isMiss: boolean }
  | { type: 'reviewer_cut_off' }
  | { type: 'reviewer_gave_up' }
  | { type: 'reviewed'; review: Review }
  | { type: 'check_begun' }
  | { type: 'check_ended'; checkId: string; passedTree: string | null }
  | { type: 'landing'; commit: string }
  | { type: 'requeued'; suspicion?: Suspicion }
  /** With `isUndecided`, a caller who waits for the outcome goes on waiting. */
  | { type: 'delayed'; error: string; notBefore: number; isUndecided: boolean }
  /** It stays where it is, for a caller to follow up. `tick` is set if its work could not be read. */
  | { type: 'refused'; failure: Failure; tick?: number }
  | { type: 'read_delayed'; error: string; needsReview: boolean }
  | { type: 'returned'; failure: Failure }
  | { type: 'published'; mayMerge: Submission['mayMerge'] }
  | { type: 'withdrawn'; why: string };

export type SubmissionEvent = Aftermath | Progress;

interface Moment {
  now: number;
  tick: number;
}

/** `landingAs` stays, since whether the base moved has still to be found out. */
const OUT_OF_QUEUE = { queued: null, delay: null, suspicion: null } as const;
const OVER = { ...OUT_OF_QUEUE, reviewer: null, mayMerge: null, isReadDue: false } as const;

const dated = (outcome: MergeOutcome, { now, tick }: Moment) => ({ ...outcome, at: now, tick });

/** The only way in which a submission changes. */
export function applyToSubmission(before: Submission, event: SubmissionEvent, moment: Moment): Submission {
  switch (event.type) {
    case 'landed': {
      if (before.state === 'landed') return before;
      const merge = dated({ state: 'merged', commit: event.commit, wasEmpty: event.wasEmpty }, moment);
      return { ...before, ...OVER, state: 'landed', merge, error: null, landingAs: null };
    }
    case 'not_landed':
      return { ...before, landingAs: null };
    case 'succeeded':
      return { ...before, nextId: event.by };
    case 'shelved':
      return { ...before, shelf: event.branch };
    case 'shelf_dropped':
      return { ...before, shelf: null };
    case 'called_off':
      // The mended work of one that was returned is then not merged either.
      return isOpen(before) ? progress(before, event, moment) : { ...before, wish: null };
    default:
      return isOpen(before) ? progress(before, event, moment) : before;
  }
}

function progress(before: Submission, event: Progress, moment: Moment): Submission {
  const { reviewer, wish, delay } = before;
  const endMerge = (outcome: MergeOutcome) =>
    before.merge?.state === 'checking' || isInQueue(before) ? dated(outcome, moment) : before.merge;
  switch (event.type) {
    case 'read_asked':
      return { ...before, isReadDue: true };
    case 'read':
      return placed({ ...before, offer: event.offer, isReadDue: false, readTick: event.tick, error: null }, moment);
    case 'wished': {
      const merge = dated({ state: 'checking' }, moment);
      const wished = { ...before, wish: event.wish, needsReview: false, merge, error: null };
      return placed({ ...wished, delay: delay && { ...delay, notBefore: 0 } }, moment);
    }
    case 'merge_allowed':
      return { ...before, mayMerge: event.mayMerge };
    case 'called_off': {
      const merge = endMerge({ state: 'failed', error: 'The merge was called off.' });
      if (before.taskId === null) return { ...before, ...OVER, state: 'withdrawn', merge };
      return { ...before, ...OUT_OF_QUEUE, state: 'in_review', wish: null, merge };
    }
    case 'settings_changed':
      return underNewSettings(before, event, moment);
    case 'review_taken':
      return { ...before, reviewer: { id: event.id, name: event.name, briefedTick: null, misses: 0 } };
    case 'reviewer_briefed': {
      if (!reviewer) return before;
      const misses = reviewer.misses + Number(event.isMiss);
      return { ...before, reviewer: { ...reviewer, briefedTick: moment.tick, misses } };
    }
    case 'reviewer_cut_off':
      return { ...before, reviewer: reviewer && { ...reviewer, briefedTick: null } };
    case 'reviewer_gave_up': {
      if (!reviewer) return before;
      const error = `${reviewer.name} gave no verdict. Review it yourself, or add another reviewer.`;
      return { ...before, reviewer: null, passedOverBy: [...before.passedOverBy, reviewer.id], error };
    }
    case 'reviewed': {
      const reviewed = { ...before, reviewer: null, reviews: [...before.reviews, event.review] };
      if (event.review.verdict === 'approve') return placed({ ...reviewed, needsReview: false, error: null }, moment);
      const error = `${event.review.by} asked for changes.`;
      const kept = event.review.by === 'caller' ? null : wish;
      return {
        ...reviewed,
        ...OVER,
        state: 'returned',
        wish: kept,
        error,
        merge: endMerge({ state: 'failed', error }),
      };
    }
    case 'check_begun':
      return { ...before, state: 'checking', merge: dated({ state: 'checking' }, moment) };
    case 'check_ended':
      return { ...before, checkId: event.checkId, passedTree: event.passedTree };
    case 'landing':
      return { ...before, landingAs: event.commit };
    case 'requeued':
      return { ...before, state: 'queued', suspicion: event.suspicion ?? before.suspicion };
    case 'delayed': {
      const { error, notBefore } = event;
      const next = { error, notBefore, failures: (delay?.failures ?? 0) + 1 };
      const merge = event.isUndecided ? before.merge : dated({ state: 'failed', error }, moment);
      return { ...before, state: 'queued', error, delay: next, merge };
    }
    case 'refused': {
      const { failure, tick = before.readTick } = event;
      const refused = { ...before, wish: null, isReadDue: false, error: failure.error, merge: endMerge(failure) };
      return { ...refused, ...OUT_OF_QUEUE, state: 'in_review', readTick: tick };
    }
    case 'read_delayed': {
      const merge = endMerge({ state: 'failed', error: event.error });
      const kept = wish?.isFollowed ? { ...wish, by: 'muster' as const } : null;
      return placed({ ...before, wish: kept, needsReview: event.needsReview, merge, error: event.error }, moment);
    }
    case 'returned':
      return { ...before, ...OVER, state: 'returned', error: event.failure.error, merge: endMerge(event.failure) };
    case 'published': {
      const merge = dated({ state: 'published' }, moment);
      return { ...before, ...OUT_OF_QUEUE, state: 'published', error: null, merge, mayMerge: event.mayMerge };
    }
    case 'withdrawn': {
      const merge = endMerge({ state: 'failed', error: `The merge was called off, since ${event.why}.` });
      return { ...before, ...OVER, state: 'withdrawn', merge, error: `Withdrawn, since ${event.why}.` };
    }
  }
}

/** What a caller asked for stands. What Muster does by itself follows the session's settings. */
function underNewSettings(
  before: Submission,
  change: Extract<Progress, { type: 'settings_changed' }>,
  moment: Moment,
): Submission {
  const { autoMerge, requireReview, now, hasNewCheck } = change;
  const strategy = before.wish?.strategy ?? 'merge';
  if (before.state === 'published') {
    const isAutomatic = now.autoMerge && (!now.requireReview || isApproved(before));
    const isAffected = (autoMerge ?? requireReview) !== undefined && !before.mayMerge?.isCallers;
    return isAffected ? { ...before, mayMerge: isAutomatic ? { strategy } : null } : before;
  }
  const next = { ...before, passedTree: hasNewCheck ? null : before.passedTree };
  if (before.wish?.by !== 'caller' && before.taskId) {
    if (autoMerge !== undefined) next.wish = autoMerge ? { by: 'muster', strategy, isFollowed: true } : null;
    if (requireReview !== undefined) next.needsReview = requireReview && !isApproved(before);
  }
  const isHalted = isInQueue(before) && stateFor(next) === 'in_review';
  if (isHalted && before.merge?.state === 'checking')
    next.merge = dated({ state: 'failed', error: "The session's settings changed, so it waits in review." }, moment);
  return placed(isHalted || (hasNewCheck && next.state === 'checking') ? { ...next, state: 'queued' } : next, moment);
}

/** Puts it in the queue or in review, as its wish and its reviews say. One that is further on stays there. */
function placed(submission: Submission, moment: Moment): Submission {
  if (submission.state === 'checking' || submission.state === 'published') return submission;
  if (stateFor(submission) === 'in_review') return { ...submission, ...OUT_OF_QUEUE, state: 'in_review' };
  const inQueue = { ...submission, state: 'queued' as const, reviewer: null };
  if (submission.isReadDue || submission.queued) return inQueue;
  return { ...inQueue, queued: { at: moment.now, tick: moment.tick }, merge: dated({ state: 'checking' }, moment) };
}
