import type { Agent } from '../../core/agent/agent.ts';
import { awaitsSomeone, isAtRest } from '../../core/agent/state.ts';
import { operationError } from '../../core/errors.ts';
import type { SessionId } from '../../core/names.ts';
import { isAvailable, mayReview, wantsReviewer } from '../../core/submission/review.ts';
import {
  isFixed,
  isInQueue,
  isOpen,
  isStalled,
  type Fixed,
  type Submission,
} from '../../core/submission/submission.ts';
import { planWork, type NextAction } from '../../core/task/next-action.ts';
import type { Task, TaskId } from '../../core/task/task.ts';
import type { Taker, TaskEvent } from '../../core/task/transitions.ts';
import type { Records } from '../context.ts';

/** `onLooking` is called if the agent is free, and has nothing to do but a ready task. */
export function nextActionFor(records: Records, agent: Agent, onLooking = () => {}): NextAction | null {
  const { tasks, messages } = records.store;
  const task = tasks.heldBy(agent.id);
  return planWork(
    {
      agent,
      task,
      submission: awaitedBy(records, agent, task),
      lastEndedAfter: (tick) => messages.lastEnded(agent.id, tick),
      ownReview: () => reviewHeldBy(records, agent),
      returnedTask: () => returnedTaskFor(records, agent),
      readyReview: () => readyReviewFor(records, agent),
      readyTask() {
        onLooking();
        return tasks.readyFor(agent) ?? (agent.takeTasks ? tasks.readyForAnyone(agent.sessionId) : undefined);
      },
    },
    records.clock.now(),
  );
}

export const openSubmissionsOf = ({ store }: Records, { id, worktree }: Agent): Submission[] =>
  worktree ? store.submissions.activeBy(id).filter((submission) => isOpen(submission)) : [];

/** The open submission whose work is what the agent has in hand. */
function awaitedBy(records: Records, agent: Agent, task: Task | undefined): Submission | undefined {
  const open = openSubmissionsOf(records, agent);
  return open.find(({ taskId }) => taskId === null) ?? open.find(({ id }) => id === task?.submissionId);
}

/** Its own, or else one whose author is gone. */
export function returnedTaskFor(
  { store }: Records,
  agent: Agent,
  returned = store.tasks.returned(agent.sessionId),
): Task | undefined {
  const { worktree, name, sessionId, takeTasks } = agent;
  const canMend = ({ submissionId, shelf }: Task) => {
    const base = store.submissions.get(submissionId)?.worktree.base;
    return base === undefined ? !shelf || worktree !== null : base === worktree?.base;
  };
  const isOrphan = (task: Task) => store.agents.named(task.assignee ?? '')?.sessionId !== sessionId && canMend(task);
  return returned.find(({ assignee }) => assignee === name) ?? (takeTasks ? returned.find(isOrphan) : undefined);
}

const forReviewer = ({ store }: Records, { takeReviews, sessionId }: Agent): Submission[] =>
  takeReviews ? store.submissions.activeIn(sessionId) : [];

export const reviewHeldBy = (records: Records, agent: Agent): Fixed | undefined =>
  forReviewer(records, agent)
    .filter(({ reviewer }) => reviewer?.id === agent.id)
    .find((submission) => isFixed(submission));

export const readyReviews = ({ store }: Records, sessionId: SessionId): Fixed[] =>
  store.submissions
    .activeIn(sessionId)
    .filter((submission) => wantsReviewer(submission))
    .filter(({ reviewer }) => !reviewer || !isAvailable(store.agents.get(reviewer.id)));

const readyReviewFor = (records: Records, agent: Agent): Fixed | undefined =>
  agent.takeReviews
    ? readyReviews(records, agent.sessionId).find((submission) => mayReview(agent, submission))
    : undefined;

/** It is in the merge queue, or a reviewer agent has it or is about to. Otherwise it waits for people. */
export function isMoving(records: Records, submission: Submission): boolean {
  const { agents } = records.store;
  const { sessionId, reviewer } = submission;
  if (isInQueue(submission)) return !isStalled(submission) && !submission.isReadDue;
  if (!wantsReviewer(submission)) return false;
  const holder = reviewer && agents.get(reviewer.id);
  const reviewers =
    holder && isAvailable(holder)
      ? [holder]
      : agents.reviewersIn(sessionId).filter((each) => mayReview(each, submission));
  return reviewers.some(
    (each) => !awaitsSomeone(each) && !each.isStalled && (!isAtRest(each) || nextActionFor(records, each) !== null),
  );
}

/** Muster has nothing more to do for it, or about its work, unless someone acts. */
export const hasNothingPending = (records: Records, agent: Agent): boolean =>
  !nextActionFor(records, agent) &&
  !openSubmissionsOf(records, agent).some((submission) => isMoving(records, submission));

/** Whether `hasNothingPending` could come true through what other agents take or do. */
export function dependsOnOthers(records: Records, agent: Agent): boolean {
  const next = nextActionFor(records, agent);
  if (next) return next.type === 'give' || next.type === 'give_back' || next.type === 'take_review';
  return openSubmissionsOf(records, agent).some((each) => wantsReviewer(each) && isMoving(records, each));
}

export const unfinishedDependencies = ({ store }: Records, task: Task): TaskId[] =>
  task.dependsOn.filter((id) => store.tasks.get(task.sessionId, id)?.status !== 'COMPLETE');

export const takerOf = ({ id, name, worktree }: Agent): Taker => ({ id, name, workFor: worktree?.workFor ?? null });

/** The event that puts the task in the agent's hands. An agent has one at a time. */
export function takenBy(records: Records, agent: Agent, task: Task, due: Task['due']): TaskEvent {
  const other = records.store.tasks.heldBy(agent.id);
  if (other && other.id !== task.id)
    throw operationError(
      `${agent.name} already has ${other.id}, which is ${other.status}, and takes one task at a time.`,
    );
  const review = reviewHeldBy(records, agent);
  if (review) throw operationError(`${agent.name} is reviewing ${review.taskId}, and takes no task meanwhile.`);
  return { type: 'taken', by: takerOf(agent), due };
}

/** The task as it is now, if this agent still has it at the same stage. */
export function stillHeld({ store }: Records, agent: Agent, before: Task): Task | undefined {
  const task = store.tasks.heldBy(agent.id);
  return task?.id === before.id && task.status === before.status ? task : undefined;
}
