import type { AgentId } from '../../domain/names.ts';

const FIRST_PAUSE_MS = 500;
const LONGEST_PAUSE_MS = 30_000;
/** An attempt that is costly, such as an install, is given longer pauses, up to this. */
const LONGEST_COSTLY_PAUSE_MS = 300_000;

export interface Retry {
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
