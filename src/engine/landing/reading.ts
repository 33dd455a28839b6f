// Fixing a submission's commit, once its author's turn has ended.
import type { Agent } from '../../core/agent/agent.ts';
import { isInTurn } from '../../core/agent/state.ts';
import { messageOf, MusterError, operationError } from '../../core/errors.ts';
import { mayBeHalfDone } from '../../core/passing-errors.ts';
import { workMessage } from '../../core/submission/messages.ts';
import { isOpen, type Offer, type Submission } from '../../core/submission/submission.ts';
import type { OfferResult } from '../../ports/landing.ts';
import type { Context } from '../context.ts';
import { findSession } from '../lookups.ts';
import { changeSubmission, changeTask, tellAgent } from '../transitions.ts';
import { landingOf, worktreeOf } from '../work/worktrees.ts';
import { succeed } from './opening.ts';
import { recordLanded, recordSetback, refuse, taskOf } from './outcomes.ts';
import { conflictSetback, untidySetback } from './setbacks.ts';

/** Throws if it has to be tried again. */
export async function readSubmission(context: Context, agent: Agent, planned: Submission): Promise<void> {
  const { store } = context;
  const session = findSession(context, agent.sessionId);
  const isFollowed = planned.wish?.isFollowed ?? session.remote !== null;
  const tick = store.lastTick();
  const { repair, wish } = planned;
  if (repair && wish?.by !== 'caller' && store.messages.get(repair.messageId)?.stage !== 'answered') {
    const error = `${agent.name}'s repair was cut off, so its work may be half done. Review it, then merge again.`;
    return refuse(context, planned, { state: 'failed', error });
  }
  const result = await offer(context, agent, planned, { isFollowed, tick }).catch((error: unknown) => {
    if (mayBeHalfDone(error) || !(error instanceof MusterError)) throw error;
    return { error };
  });
  const mustRetry = store.transaction(() => {
    const submission = store.submissions.get(planned.id);
    // A caller's wish that came meanwhile may ask for another revision, so the work is read again for it.
    if (!submission || !isOpen(submission) || submission.merge?.tick !== planned.merge?.tick) return false;
    const outcome = { isFollowed, readTick: tick };
    if ('offer' in result) recordOffer(context, submission, result, tick);
    else if ('conflict' in result)
      recordSetback(context, submission.id, conflictSetback(context, submission, result.conflict), outcome);
    else return recordError(context, submission, result.error, outcome);
    return false;
  });
  if (mustRetry && 'error' in result) throw result.error;
}

async function offer(
  context: Context,
  agent: Agent,
  submission: Submission,
  { isFollowed, tick }: { isFollowed: boolean; tick: number },
) {
  const { wish, hasOldCheck } = submission;
  const worktree = worktreeOf(agent);
  const landing = landingOf(context, agent);
  const task = taskOf(context, submission);
  if (hasOldCheck) {
    await context.sites.at(agent).place.endChecks(agent.id);
    await landing.removeCheckout(worktree, `${worktree.path}-check`);
  }
  const since = wish?.by === 'caller' ? (submission.merge?.tick ?? tick) : tick;
  return landing.offer(worktree, {
    message: task ? workMessage(task, submission.summary) : null,
    task: task && {
      takenAt: task.takenAt ?? agent.createdAt,
      isUnattended: isFollowed && wish?.by !== 'caller',
      wasAsked: task.wasAsked ?? false,
      landsAs: submission.message,
    },
    keepsConflicts: !wish && !isFollowed,
    revision: wish?.revision,
    confirm: () => confirm(context, submission, since),
    warn: (warning) => tellAgent(context, agent.id, { type: 'warned', topic: 'hook', warning }),
  });
}

function confirm({ store }: Context, { id, agentId, agentName }: Submission, since: number): void {
  const [agent, submission] = [store.agents.get(agentId), store.submissions.get(id)];
  if (!agent || agent.wanted.type === 'deleted' || !submission || !isOpen(submission))
    throw operationError(`The merge of ${agentName}'s work was called off.`, { isInterrupted: true });
  if (isInTurn(agent) || agent.seen.phase === 'exited' || store.messages.lastEnded(agentId, since))
    throw operationError(`${agentName} began a turn before its work was read. Wait for it, then merge again.`, {
      isInterrupted: true,
    });
}

function recordOffer(
  context: Context,
  earlier: Submission,
  result: Extract<OfferResult, { offer: Offer }>,
  tick: number,
): void {
  const { offer: fixed, landedAs } = result;
  let submission = earlier;
  if (earlier.offer && earlier.offer.revision !== fixed.revision) {
    changeSubmission(context, earlier.id, { type: 'withdrawn', why: 'its author has changed the work' });
    submission = succeed(context, earlier, earlier.wish?.by === 'caller' ? { needsReview: false } : {});
  }
  changeSubmission(context, submission.id, { type: 'read', offer: fixed, tick });
  if (landedAs) return recordLanded(context, submission.id, landedAs);
  const { autoMerge, remote } = findSession(context, submission.sessionId);
  const task = taskOf(context, submission);
  if (task && (remote || (autoMerge && submission.wish))) changeTask(context, task, { type: 'author_went_on' });
}

/** True if the cause is none that the agent could mend, so that Muster has to try again. */
function recordError(
  context: Context,
  submission: Submission,
  error: MusterError,
  outcome: { isFollowed: boolean; readTick: number },
): boolean {
  const { id, taskId, wish, sessionId } = submission;
  const { untidy, asks, isRefusal, isInterrupted } = error.details;
  const message = messageOf(error);
  if (untidy) {
    recordSetback(context, id, untidySetback(submission, message, { asks: asks === true }), outcome);
  } else if (isRefusal || (!taskId && !outcome.isFollowed)) {
    refuse(context, submission, { state: 'failed', error: message }, outcome.readTick);
  } else if (!isInterrupted || wish?.by === 'caller') {
    const { requireReview: needsReview } = findSession(context, sessionId);
    changeSubmission(context, id, { type: 'read_delayed', error: message, needsReview });
    return !isInterrupted;
  }
  return false;
}
