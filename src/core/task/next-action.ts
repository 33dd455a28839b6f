import { runOf, type Agent } from '../agent/agent.ts';
import type { Message } from '../agent/message.ts';
import { activityOf, isInTransition, isInTurn, willResume } from '../agent/state.ts';
import type { Submission } from '../submission/submission.ts';
import type { Task } from './task.ts';

/** What Muster does next about an agent's task or its work. */
export type NextAction =
  | { type: 'land'; submission: Submission }
  | { type: 'mend' }
  | { type: 'verify' | 'give' | 'tell'; task: Task }
  /** `last` is the message whose turn ended with the task unfinished. */
  | { type: 'nudge' | 'recover'; task: Task; last: Message };

/** An agent may rightly end its turn to wait for a test run, but a dev server never ends. */
export const BACKGROUND_WAIT_MS = 600_000;

/** The reads are lazy, since most plans need none of them. */
export interface WorkFacts {
  agent: Agent;
  task: Task | undefined;
  submission: Submission | undefined;
  lastEndedAfter(tick: number): Message | undefined;
  readyTask(): Task | undefined;
}

/** It follows from the records alone, so a new daemon finds the same action, and a wait can tell that more is to come. */
export function planWork(facts: WorkFacts, now: number): NextAction | null {
  const { agent, task, submission } = facts;
  if (agent.wanted.type === 'deleted' || agent.contact.type !== 'in_touch') return null;
  if (agent.worktree?.isUpdating) return { type: 'mend' };
  // What a crashed agent had started may still be writing its files.
  if (agent.seen.phase === 'exited') return null;
  if (submission?.state === 'checking') return { type: 'land', submission };
  if (task?.status === 'REVIEW') return task.awaitsCheck && !isInTurn(agent) ? { type: 'verify', task } : null;
  if (!isFree(agent)) return null;
  if (task) return task.due ? { type: 'tell', task } : followUp(facts, task, now);
  const ready = facts.readyTask();
  return ready ? { type: 'give', task: ready } : null;
}

const isFree = (agent: Agent): boolean =>
  !isInTransition(agent) && (activityOf(agent) === 'idle' || (agent.wanted.type === 'parked' && !willResume(agent)));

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
