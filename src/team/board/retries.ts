import { warn, type Agent } from '../../core/agent/agent.ts';
import { messageOf } from '../../core/errors.ts';
import type { AgentId } from '../../core/names.ts';
import { changeAgent } from '../roster.ts';
import type { Team } from '../team.ts';
import type { Duty } from './duties.ts';

const FIRST_PAUSE_MS = 500;
const LONGEST_PAUSE_MS = 30_000;
/** An attempt that is costly, such as an install, is given longer pauses, up to this. */
const LONGEST_COSTLY_PAUSE_MS = 300_000;

/** After this many failures in a row, waits end and the user is told. */
const STALLED_FAILURES = 3;

interface Retry {
  failures: number;
  failedAt: number;
  notBefore: number;
}

/** When each agent's failed duty is due again. A new daemon simply tries at once. */
export class Retries {
  readonly #byAgent = new Map<AgentId, Retry>();

  get(id: AgentId): Retry | undefined {
    return this.#byAgent.get(id);
  }

  /** Gives the pause before the next attempt. */
  failed(id: AgentId, tookMs: number): number {
    const failures = (this.get(id)?.failures ?? 0) + 1;
    const longest = Math.min(Math.max(LONGEST_PAUSE_MS, tookMs * 10), LONGEST_COSTLY_PAUSE_MS);
    const pauseMs = Math.min(FIRST_PAUSE_MS * 2 ** (failures - 1), longest);
    this.#byAgent.set(id, { failures, failedAt: Date.now(), notBefore: Date.now() + pauseMs });
    return pauseMs;
  }

  forget(id: AgentId): void {
    this.#byAgent.delete(id);
  }
}

function delayOf({ name, worktree }: Agent, duty: Duty): string {
  if (duty.type === 'mend') return `${name}'s messages wait until its worktree is put back`;
  if (duty.type === 'merge' || duty.type === 'verify')
    return `${name}'s work could not be ${worktree ? 'merged' : 'checked'} yet`;
  return `${duty.task.id} could not be given to ${name} yet`;
}

/** Puts the last failure in the agent's status, or with null takes it out. */
export function showRetry(
  team: Team,
  id: AgentId,
  last: { duty: Duty; error: unknown; failures: number } | null,
): void {
  try {
    const agent = team.store.agents.get(id);
    if (!agent || (!last && !agent.warnings.retry)) return;
    changeAgent(team, id, (current) => {
      warn(current, 'retry', last && `${delayOf(agent, last.duty)}, and Muster keeps trying. ${messageOf(last.error)}`);
      const isStalled = last !== null && (last.failures >= STALLED_FAILURES || agent.isStalled === true);
      if (isStalled && !agent.isStalled) current.tick = team.store.nextTick();
      current.isStalled = isStalled;
    });
  } catch (error) {
    // The duty may have failed because nothing can be stored, and every result says so then.
    team.log('A retry could not be recorded', error);
  }
}
