import type { CheckOrder } from '../ports/place.ts';

const KEPT_CHARACTERS = 100_000;

/** The end of what each running check has printed so far. The store gets a log only when its check ends. */
export class CheckLogs {
  readonly #logs = new Map<CheckOrder['owner'], { text: string }>();

  of(owner: CheckOrder['owner']): string | null {
    return this.#logs.get(owner)?.text ?? null;
  }

  async during<Result>(order: CheckOrder, run: (order: CheckOrder) => Promise<Result>): Promise<Result> {
    const log = { text: '' };
    this.#logs.set(order.owner, log);
    try {
      return await run({ ...order, onOutput: (text) => (log.text = (log.text + text).slice(-KEPT_CHARACTERS)) });
    } finally {
      if (this.#logs.get(order.owner) === log) this.#logs.delete(order.owner);
    }
  }
}
