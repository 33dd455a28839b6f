import { runOf, type Agent } from '../agent/agent.ts';
import type { Message } from '../agent/message.ts';
import { activityOf, isInTransition, isInTurn, willResume } from '../agent/state.ts';
import { planReview, type ReviewAction } from '../submission/review.ts';
import type { Fixed, Submission } from '../submission/submission.ts';
import type { Task, TaskId } from './task.ts';

/** What Muster does next about an agent's task, its work or its review. */
export type NextAction =
  | { type: 'read'; submission: Submission }
  /** `follow` brings its worktree up to the base once its work has landed, and `leave_review` after a review. */
  | { type: 'mend' | 'follow' | 'leave_review' }
  | { type: 'submit' | 'verify' | 'give' | 'give_back' | 'tell'; task: Task }
  /** `last` is the message whose turn ended with the task unfinished. */
  | { type: 'nudge' | 'recover'; task: Task; last: Message }
  /** With `fresh_context`, before it is told of this task or its review. */
  | { type: 'renew'; taskId: TaskId }
  | ReviewAction;

/** An agent may rightly end its turn to wait for a test run, but a dev server never ends. */
export const BACKGROUND_WAIT_MS = 600_000;

/** The reads are lazy, since most plans need none of them. */
export interface WorkFacts {
  agent: Agent;
  task: Task | undefined;
  /** Its open submission of that task, or else of loose work. */
  submission: Submission | undefined;
  lastEndedAfter(this: void, tick: number): Message | undefined;
  ownReview(): Fixed | undefined;
  returnedTask(): Task | undefined;
  readyReview(): Fixed | undefined;
  readyTask(): Task | undefined;
}

/** It follows from the records alone, so a new daemon finds the same action, and a wait can tell that more is to come. */
export function planWork(facts: WorkFacts, now: number): NextAction | null {
  const { agent, task, submission } = facts;
  const { worktree } = agent;
  if (agent.wanted.type === 'deleted' || agent.contact.type !== 'in_touch') return null;
  if (worktree?.isUpdating) return { type: 'mend' };
  // What a crashed agent had started may still be writing its files.
  if (agent.seen.phase === 'exited') return null;
  // A caller meant the work as it was, so that merge fails at once if a turn has begun.
  if (submission?.isReadDue && submission.wish?.by === 'caller') return { type: 'read', submission };
  if (isInTurn(agent)) return null;
  if (submission) return needsReading(facts, submission) ? { type: 'read', submission } : null;
  if (task?.status === 'REVIEW')
    return worktree ? { type: 'submit', task } : task.awaitsCheck ? { type: 'verify', task } : null;
  // A new task or review brings the worktree up to date anyway.
  if (worktree?.isBehind && task && task.due?.type !== 'brief') return { type: 'follow' };
  const next = isFree(agent) ? planWhenFree(facts, now) : null;
  return next ?? (worktree?.isBehind ? { type: 'follow' } : null);
}

export function needsReading(
  { agent, lastEndedAfter }: Pick<WorkFacts, 'agent' | 'lastEndedAfter'>,
  submission: Submission,
): boolean {
  if (agent.inbox.some(({ id }) => id === submission.repair?.messageId)) return false;
  // While an author waits for its review, a plain message can still have it change the work.
  return submission.isReadDue || (submission.state === 'in_review' && Boolean(lastEndedAfter(submission.readTick)));
}

const isFree = (agent: Agent): boolean =>
  !isInTransition(agent) && (activityOf(agent) === 'idle' || (agent.wanted.type === 'parked' && !willResume(agent)));

function planWhenFree(facts: WorkFacts, now: number): NextAction | null {
  const { agent, task } = facts;
  if (task) return task.due ? (renewal(agent, task.id) ?? { type: 'tell', task }) : followUp(facts, task, now);
  const own = facts.ownReview();
  if (own)
    return (
      (own.reviewer?.briefedTick === null && renewal(agent, own.taskId)) || planReview(agent, own, facts.lastEndedAfter)
    );
  const returned = facts.returnedTask();
  if (returned) return { type: 'give_back', task: returned };
  const review = facts.readyReview();
  if (review) return { type: 'take_review', submission: review };
  const ready = facts.readyTask();
  if (ready) return { type: 'give', task: ready };
  return agent.worktree?.holdsReview ? { type: 'leave_review' } : null;
}

function renewal({ freshContext, conversation }: Agent, taskId: TaskId | null): NextAction | null {
  const isUsed = conversation !== null && conversation.messagesSent > 0 && conversation.subject !== taskId;
  return freshContext && isUsed && taskId ? { type: 'renew', taskId } : null;
}

function followUp(facts: WorkFacts, task: Task, now: number): NextAction | null {
  const { agent } = facts;
  if (!task.dispatched && !agent.takeTasks) return null;
  if ((agent.conversation?.startedTick ?? 0) > task.briefedTick) return { type: 'tell', task };
  const last = facts.lastEndedAfter(task.briefedTick);
  if (last?.stage === 'failed') return last.blameless ? { type: 'tell', task } : { type: 'recover', task, last };
  // Whoever interrupted it meant it to stop.
  if (last?.stage !== 'answered') return null;
  const isWaiting = runOf(agent)?.live.backgroundTasks.length && now - agent.since < BACKGROUND_WAIT_MS;
  return isWaiting ? null : { type: 'nudge', task, last };
}
