import type { Agent } from '../../core/agent/agent.ts';
import type { Task } from '../../core/task/task.ts';
import type { Records } from '../team.ts';

/** What Muster owes an agent next. */
export type Duty =
  | { type: 'merge' }
  | { type: 'mend' }
  | { type: 'verify' | 'give' | 'tell' | 'nudge' | 'recover'; task: Task };

/** An agent may rightly end its turn to wait for a test run, but a dev server never ends. */
export const BACKGROUND_PATIENCE_MS = 600_000;

/** Read from the records alone, so a new daemon finds the same duty, and a wait can tell that more is to come. */
export function nextDuty(records: Records, agent: Agent): Duty | null {
  const { store } = records;
  if (agent.step?.type === 'delete' || agent.outOfReach || agent.run?.unheard) return null;
  if (agent.worktree?.isUpdating) return { type: 'mend' };
  if (agent.lastMerge?.state === 'checking') return { type: 'merge' };
  const task = store.tasks.heldBy(agent.id);
  if (task?.status === 'REVIEW') {
    const { inFlight } = store.messages.countOpen(agent.id);
    return task.awaitsCheck && inFlight === 0 ? { type: 'verify', task } : null;
  }
  const isFree =
    !agent.step && (agent.activity === 'idle' || (agent.status === 'STOPPED' && agent.parked && !agent.wanted));
  if (!isFree) return null;
  if (task) return task.due ? { type: 'tell', task } : followUp(records, agent, task);
  const ready =
    store.tasks.readyFor(agent) ?? (agent.takeTasks ? store.tasks.readyForAnyone(agent.sessionId) : undefined);
  return ready ? { type: 'give', task: ready } : null;
}

function followUp({ store }: Records, agent: Agent, task: Task): Duty | null {
  if (!task.dispatched && !agent.takeTasks) return null;
  if ((agent.conversation?.startedTick ?? 0) > task.briefedTick) return { type: 'tell', task };
  const { stage, blameless } = store.messages.lastEnded(agent.id, task.briefedTick) ?? {};
  if (stage === 'failed') return { type: blameless ? 'tell' : 'recover', task };
  // Whoever interrupted it meant it to stop.
  if (stage !== 'answered') return null;
  const isWaiting = agent.run?.live.backgroundTasks.length && Date.now() - agent.since < BACKGROUND_PATIENCE_MS;
  return isWaiting ? null : { type: 'nudge', task };
}
