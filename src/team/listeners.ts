import type { Sender } from '../../bridge/wire.ts';
import type { Agent } from '../core/agent/agent.ts';

const keyOf = ({ runId, instance }: Sender): string => `${runId}/${instance}`;

/** The bridges that are waiting for a command. An open poll is proof of life, and its end a reason to look. */
export class Listeners {
  readonly #polls = new Map<string, number>();
  onHangUp = () => {};

  /** Returns the function to call when the poll ends. */
  add(sender: Sender): () => void {
    const key = keyOf(sender);
    this.#polls.set(key, (this.#polls.get(key) ?? 0) + 1);
    return () => {
      const left = (this.#polls.get(key) ?? 1) - 1;
      if (left > 0) this.#polls.set(key, left);
      else this.#polls.delete(key);
      this.onHangUp();
    };
  }

  has({ run }: Agent): boolean {
    return Boolean(
      run?.bridge && !run.exiting && this.#polls.has(keyOf({ runId: run.id, instance: run.bridge.instance })),
    );
  }
}
