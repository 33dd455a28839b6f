import type { AgentId } from '../domain/names.ts';
import { onImpatience, type Patience } from '../domain/patience.ts';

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
