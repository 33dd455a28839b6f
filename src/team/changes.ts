import type { AgentId } from '../domain/names.ts';

export interface Patience {
  signal: AbortSignal;
  /** As a time. Infinity waits until the signal. */
  deadline: number;
}

const LONGEST_TIMER_MS = 2 ** 31 - 1;

export const within = ({ signal, deadline }: Patience, ms: number): Patience => ({
  signal,
  deadline: Math.min(deadline, Date.now() + ms),
});

/** Calls `giveUp` when patience ends, unless the returned function is called first. */
function onImpatience({ signal, deadline }: Patience, giveUp: () => void): () => void {
  const timer = setTimeout(giveUp, signal.aborted ? 0 : Math.min(Math.max(deadline - Date.now(), 0), LONGEST_TIMER_MS));
  signal.addEventListener('abort', giveUp);
  return () => {
    clearTimeout(timer);
    signal.removeEventListener('abort', giveUp);
  };
}

/** The work's result, or undefined if patience ends first. The work goes on either way. */
export function patiently<Value>(work: Promise<Value>, patience: Patience): Promise<Value | undefined> {
  return new Promise((resolve, reject) => {
    const stop = onImpatience(patience, () => resolve(undefined));
    work.then(resolve, reject).finally(stop);
  });
}

/** News that an agent's records changed. It carries no content: whoever cares reads the records. */
export class Changes {
  readonly #subscribers = new Set<(agentId: AgentId) => void>();

  constructor(private readonly onDefect: (error: unknown) => void) {}

  subscribe(subscriber: (agentId: AgentId) => void): () => void {
    this.#subscribers.add(subscriber);
    return () => this.#subscribers.delete(subscriber);
  }

  announce(agentId: AgentId): void {
    for (const subscriber of Array.from(this.#subscribers)) {
      try {
        subscriber(agentId);
      } catch (error) {
        this.onDefect(error);
      }
    }
  }

  /** The probe's first truthy value, tried now and after each change to these agents; undefined if patience ends. */
  until<Value>(
    agentIds: readonly AgentId[],
    probe: () => Value | undefined | null | false,
    patience: Patience,
  ): Promise<Value | undefined> {
    const first = probe();
    if (first) return Promise.resolve(first);
    return new Promise((resolve, reject) => {
      const finish = (settle: () => void) => {
        unsubscribe();
        stopTimer();
        settle();
      };
      const stopTimer = onImpatience(patience, () => finish(() => resolve(undefined)));
      const unsubscribe = this.subscribe((agentId) => {
        try {
          const value = agentIds.includes(agentId) && probe();
          if (value) finish(() => resolve(value));
        } catch (error) {
          finish(() => reject(error));
        }
      });
    });
  }
}
