import type { Agent } from '../../core/agent/agent.ts';
import { isInTurn, mayBeWorking } from '../../core/agent/state.ts';
import { operationError } from '../../core/errors.ts';
import { subjectFor } from '../../core/submission/messages.ts';
import { isApproved } from '../../core/submission/review.ts';
import {
  isInQueue,
  isOpen,
  nameOf,
  type MergeStrategy,
  type Submission,
  type SubmissionId,
} from '../../core/submission/submission.ts';
import { mayReopen, submitLoose, submitTask } from '../../engine/landing/opening.ts';
import { taskOf } from '../../engine/landing/outcomes.ts';
import { changePull } from '../../engine/landing/records.ts';
import { findSession } from '../../engine/lookups.ts';
import { changeAgent, changeSubmission, changeTask } from '../../engine/transitions.ts';
import { nextActionFor, takenBy } from '../../engine/work/board.ts';
import { landingOf, worktreeOf } from '../../engine/work/worktrees.ts';
import { addTasks } from '../board/adding.ts';
import type { Call } from '../call.ts';
import type { Team } from '../team.ts';
import { lapse, owe, owedTo, progressOf, type Progress } from './merge-progress.ts';
import { checkMayApprove, mayApprove } from './policy.ts';
import { findWork, isInHand, mayHaveChanged, requireOwnWork, type Target, type Which } from './work-target.ts';

export interface MergeOrder extends Which {
  strategy: MergeStrategy;
  revision?: string | undefined;
  repair: boolean;
}

export async function requestMerge(team: Team, call: Call, order: MergeOrder): Promise<Progress> {
  const { store, engine } = team;
  const target = call.effect() ? null : findWork(team, order);
  const repeated = target && repeatedMerge(team, call, target, order);
  // To a caller who was last told `checking`, a merge that landed meanwhile is not "nothing to merge".
  const earlier = store.submissions.get(target?.agent?.owedMerge?.submissionId)?.merge;
  const title = target && !repeated && !target.submission ? await titleForPull(team, target.agent) : null;
  const id = call.once(() => repeated ?? begin(team, call, order, title));
  const begun = store.submissions.get(id);
  if (begun?.isReadDue) engine.work.queue.hurry(begun.agentId);
  call.progress(30, 'Merging and checking');
  const pull = begun?.state === 'published' && begun.mayMerge && store.pulls.openFor(begun.sessionId, begun.taskId);
  if (pull) await call.deadline.race(engine.pulls.queue.step(pull.branch).catch(() => {}));

  const current = () => progressOf(team, id, order);
  if (begun) await team.changes.untilInSession(begun.sessionId, () => current()?.state !== 'checking', call.deadline);
  if (begun && current()?.state === 'merged')
    await team.changes.untilInSession(begun.sessionId, () => hasFollowed(team, begun), call.deadline);
  const progress = current();
  if (!progress) throw operationError('The merge was called off, since its session was deleted.');
  const author = store.agents.get(begun?.agentId ?? progress.submission.agentId);
  if (progress.isOver) lapse(team, author, call.caller);
  else owe(team, author, id, call.caller);
  const hasLandedMeanwhile = earlier?.state === 'merged' && !earlier.wasEmpty && !progress.submission.taskId;
  return progress.state === 'merged' && hasLandedMeanwhile ? { ...progress, wasEmpty: false } : progress;
}

/** The merge that this call only asks about again. One that names the work tries anew if that merge has failed. */
function repeatedMerge(team: Team, call: Call, target: Target, order: MergeOrder): SubmissionId | undefined {
  const owed = team.store.submissions.get(owedTo(target.agent, call.caller));
  const { task_id: taskId, revision, repair } = order;
  if (!owed) return undefined;
  const id = lastPush(team, owed).id;
  if (taskId === undefined && revision === undefined) return id;
  const progress = progressOf(team, id, order);
  if (!progress || 'error' in progress || progress.state === 'in_review') return undefined;
  const isSameTask = taskId === undefined || target.submission?.taskId === owed.taskId;
  const isSameWork = revision === undefined || revision === owed.offer?.revision;
  const addsRepair = repair && progress.state === 'checking' && !progress.submission.wish?.isFollowed;
  return isSameTask && isSameWork && !addsRepair ? id : undefined;
}

/** Work that was published, and came back from its pull request, goes on in a later submission. */
function lastPush(team: Team, submission: Submission): Submission {
  const next = submission.merge?.state === 'published' && team.store.submissions.get(submission.nextId ?? undefined);
  return next ? lastPush(team, next) : submission;
}

function hasFollowed(team: Team, { agentId }: Submission): boolean {
  const author = team.store.agents.get(agentId);
  return !author?.worktree?.isBehind || Boolean(author.warnings.retry) || !nextActionFor(team, author);
}

/** What comes back from a pull request needs a task to go back to, so loose work is given one, with this title. */
async function titleForPull(team: Team, agent: Agent): Promise<string | null> {
  if (!findSession(team, agent.sessionId).remote) return null;
  const paths = await landingOf(team, agent).changedFiles(worktreeOf(agent));
  return paths.length > 0 ? subjectFor(paths).replaceAll(/[\p{Cc}\p{Zl}\p{Zp}]/gu, ' ') : null;
}

function begin(team: Team, call: Call, order: MergeOrder, title: string | null): SubmissionId {
  const { agent, submission: known } = findWork(team, order);
  const { strategy, revision, repair } = order;
  const last = agent && revision ? team.store.submissions.lastMerged(agent.id) : undefined;
  if (
    last?.state === 'landed' &&
    last.offer?.revision === revision &&
    known?.offer?.revision !== revision &&
    last.offer?.mergeBase !== last.offer?.commit
  )
    return last.id;
  const submission = known ?? submitWork(team, call, agent, order, title);
  const { id, state, wish } = submission;
  const mayDiffer = agent !== undefined && mayHaveChanged(team, agent, submission);
  if (revision && !mayDiffer && submission.offer?.revision !== revision)
    throw operationError(
      `${nameOf(submission)} is no longer revision ${revision}, so nothing was merged. Review it again.`,
    );
  if (state === 'landed') return id;
  if (!isOpen(submission)) {
    const task = taskOf(team, submission);
    const way =
      task && mayReopen(task, submission)
        ? 'offer it again as it is, set its task to REVIEW'
        : 'have it handed in again, set its task to IN_PROGRESS';
    const remedy = task?.status === 'BLOCKED' ? ` To ${way}.` : '';
    throw operationError(
      `${nameOf(submission)} is ${state}, so there is nothing to merge. ${submission.error}${remedy}`,
    );
  }
  holdPull(team, submission, false);
  if (state === 'published') {
    // A revision names the agent's commit, and so vouches for nothing that others have added.
    const takesAsItIs = revision === undefined && mayApprove(team, call);
    changeSubmission(team, id, { type: 'merge_allowed', mayMerge: { strategy, isCallers: true, takesAsItIs } });
    return id;
  }
  const isUnderWay = isInQueue(submission) && submission.merge?.state === 'checking' && !submission.delay;
  if (isUnderWay && (!repair || wish?.isFollowed) && (!revision || !mayDiffer)) return id;
  if (agent && isInHand(team, submission) && !isUnderWay && !submission.delay) requireAtRest(agent);
  const { autoMerge, requireReview } = findSession(team, submission.sessionId);
  const onlyApproved = requireReview && !mayApprove(team, call) && isApproved(submission);
  const pinned = revision ?? (onlyApproved ? submission.offer?.revision : undefined);
  const isVouchedFor = onlyApproved && pinned === submission.offer?.revision;
  if (requireReview && (submission.needsReview || mayDiffer) && !isVouchedFor)
    checkMayApprove(
      team,
      call,
      'merge work that no reviewer has approved',
      'Wait for a reviewer, or ask them to use the command line.',
    );
  if (mayDiffer) changeSubmission(team, id, { type: 'read_asked' });
  const isFollowed = repair || (wish?.isFollowed ?? false) || (autoMerge && submission.taskId !== null);
  const kept = isInQueue(submission) && wish?.strategy === 'squash' ? wish.strategy : strategy;
  changeSubmission(team, id, { type: 'wished', wish: { by: 'caller', strategy: kept, isFollowed, revision: pinned } });
  return id;
}

function holdPull(team: Team, { sessionId, taskId }: Submission, isHeld: boolean): void {
  const pull = team.store.pulls.openFor(sessionId, taskId);
  if (pull) changePull(team, pull.branch, { type: 'held', isHeld });
}

function requireAtRest(agent: Agent): void {
  if (agent.contact.type === 'silent')
    throw operationError(`${mayBeWorking(agent)}. Wait for it or stop it, then merge.`);
  if (isInTurn(agent))
    throw operationError(
      `${agent.name} is in a turn, so its work may be half done. Wait for it with wait_for_agents, then merge.`,
    );
}

/** For an agent that has no open submission. */
function submitWork(team: Team, call: Call, agent: Agent, { strategy }: MergeOrder, title: string | null): Submission {
  requireOwnWork(agent);
  const held = team.store.tasks.heldBy(agent.id);
  if (held?.status === 'REVIEW') return submitTask(team, agent, held);
  if (title === null) return submitLoose(team, agent, { by: 'caller', strategy, isFollowed: false });
  if (held)
    throw operationError(
      `${agent.name} has not handed in ${held.id}. Wait for that, or set the task to REVIEW with update_task.`,
    );
  const pull = team.store.pulls.openFor(agent.sessionId, agent.worktree?.workFor ?? null);
  if (pull)
    throw operationError(
      `${agent.name}'s work is for ${pull.taskId}, which has a pull request. Set that task to IN_PROGRESS to have it mended.`,
    );
  const [added] = addTasks(team, agent.sessionId, [{ title }]);
  if (!added) throw new Error('The task was not added');
  call.audit({ task_id: added.id });
  const taken = changeTask(team, added, takenBy(team, agent, added, null));
  changeAgent(team, agent.id, { type: 'worktree_prepared', taskId: added.id, warnings: [] });
  return submitTask(team, agent, changeTask(team, taken, { type: 'handed_in', awaitsCheck: false }));
}

/** The work stays in review, or with its author. Throws if it has landed all the same. */
export async function cancelMerge(team: Team, call: Call, which: Which): Promise<Submission> {
  const { store } = team;
  const id = call.once(() => {
    const { agent, submission: first } = findWork(team, which);
    const own = which.task_id === undefined && agent ? store.submissions.activeBy(agent.id) : first ? [first] : [];
    const owed = which.task_id === undefined && agent?.owedMerge && progressOf(team, agent.owedMerge.submissionId);
    const inHand =
      which.task_id === undefined && agent && store.submissions.get(store.tasks.heldBy(agent.id)?.submissionId);
    const submission = [...(owed ? [owed.submission] : []), ...own, ...(inHand ? [inHand] : [])].find((each) =>
      isCancellable(team, each),
    );
    if (!submission) throw operationError('No merge of that work is under way, so there is nothing to call off.');
    const event =
      submission.state === 'published'
        ? ({ type: 'merge_allowed', mayMerge: null } as const)
        : ({ type: 'called_off' } as const);
    changeSubmission(team, submission.id, event);
    holdPull(team, submission, true);
    lapse(team, store.agents.get(submission.agentId), call.caller);
    return submission.id;
  });
  return requireNotLanded(team, call, id);
}

function isCancellable(team: Team, submission: Submission): boolean {
  if (submission.state === 'published') return submission.mayMerge !== null;
  const pull = team.store.pulls.openFor(submission.sessionId, submission.taskId);
  if (pull && !pull.isHeld && findSession(team, pull.sessionId).autoMerge) return true;
  return isOpen(submission) ? submission.wish !== null : progressOf(team, submission.id)?.isOver === false;
}

/** The base may have been moving at that very moment. */
export async function requireNotLanded(team: Team, call: Call, id: SubmissionId): Promise<Submission> {
  const current = () => team.store.submissions.get(id);
  const sessionId = current()?.sessionId;
  if (sessionId) await team.changes.untilInSession(sessionId, () => !current()?.landingAs, call.deadline);
  const submission = current();
  if (!submission) throw operationError('Its session has just been deleted.');
  if (submission.merge?.state === 'merged')
    throw operationError(`It was too late: ${nameOf(submission)} has landed, as ${submission.merge.commit}.`);
  if (submission.landingAs)
    throw operationError(
      `This is recorded, but ${nameOf(submission)} was landing just then, and may be on the base. See list_tasks.`,
    );
  return submission;
}
