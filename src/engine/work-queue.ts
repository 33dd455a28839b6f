import { pauseMs, type Backoff } from '../core/backoff.ts';
import type { Cancel, Clock } from '../ports/clock.ts';

interface Reconciler<Key> {
  /** Takes one step, and says in how many milliseconds to take the next. Null waits for a `wake`. */
  reconcile(key: Key, failures: number): Promise<number | null> | number | null;
  backoff: Backoff;
  /** It must not throw. */
  onFailure(key: Key, error: unknown, failures: number): void;
}

interface Entry {
  running: Promise<void> | null;
  /** When the next step is due, by `clock.awake`. While a step runs, no timer is set for it. */
  dueAt: number;
  cancel: Cancel | null;
  /** In a row. A step that only leads on to another does not end the row, since that other may be what fails. */
  failures: number;
  isBackingOff: boolean;
  isHurried: boolean;
}

/** Runs a reconciler for each key, one step at a time, and tries a step that failed again after a growing pause. */
export class WorkQueue<Key> {
  readonly #entries = new Map<Key, Entry>();

  constructor(
    private readonly clock: Clock,
    private readonly reconciler: Reconciler<Key>,
  ) {}

  /** Has a step taken within this time, unless the key is backing off. */
  wake(key: Key, withinMs = 0): void {
    const entry = this.#entry(key);
    if (!entry.isBackingOff) this.#schedule(key, entry, withinMs);
  }

  /** For when the cause of the last failure may have passed. */
  hurry(key: Key): void {
    const entry = this.#entry(key);
    entry.isBackingOff = false;
    entry.isHurried = entry.running !== null;
    this.#schedule(key, entry, 0);
  }

  /** Ends the key's row of failures. */
  forgive(key: Key): void {
    const entry = this.#entries.get(key);
    if (entry) Object.assign(entry, { failures: 0, isBackingOff: false });
  }

  /** The outcome of a step that begins after this call. */
  async step(key: Key): Promise<void> {
    const earlier = this.#entries.get(key)?.running;
    if (earlier) await earlier.catch(() => {});
    return this.join(key);
  }

  /** The outcome of the step that is running, or else of one that begins now. */
  join(key: Key): Promise<void> {
    const entry = this.#entry(key);
    if (entry.running) return entry.running;
    entry.cancel?.();
    Object.assign(entry, { dueAt: Infinity, cancel: null, isBackingOff: false, isHurried: false });
    return (entry.running = Promise.resolve().then(() => this.#run(key, entry)));
  }

  async #run(key: Key, entry: Entry): Promise<void> {
    const startedAt = this.clock.now();
    let nextMs: number | null = null;
    try {
      nextMs = await this.reconciler.reconcile(key, entry.failures);
      if (nextMs !== 0) entry.failures = 0;
    } catch (error) {
      entry.failures += 1;
      entry.isBackingOff = !entry.isHurried;
      if (entry.isBackingOff) entry.dueAt = Infinity;
      nextMs = pauseMs(this.reconciler.backoff, entry.failures, this.clock.now() - startedAt);
      this.reconciler.onFailure(key, error, entry.failures);
      throw error;
    } finally {
      const dueInMs = Math.min(entry.dueAt - this.clock.awake(), nextMs ?? Infinity);
      Object.assign(entry, { running: null, dueAt: Infinity });
      if (dueInMs === Infinity) this.#entries.delete(key);
      else this.#schedule(key, entry, dueInMs);
    }
  }

  #schedule(key: Key, entry: Entry, inMs: number): void {
    const dueAt = this.clock.awake() + inMs;
    if (dueAt >= entry.dueAt) return;
    entry.dueAt = dueAt;
    if (entry.running) return;
    entry.cancel?.();
    // `onFailure` has had the error.
    entry.cancel = this.clock.after(inMs, () => void this.join(key).catch(() => {}));
  }

  #entry(key: Key): Entry {
    let entry = this.#entries.get(key);
    if (!entry) {
      entry = { running: null, dueAt: Infinity, cancel: null, failures: 0, isBackingOff: false, isHurried: false };
      this.#entries.set(key, entry);
    }
    return entry;
  }
}
