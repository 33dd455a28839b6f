import { messageOf } from '../../core/errors.ts';
import type { Context } from '../context.ts';
import { WorkQueue } from '../work-queue.ts';

/** While the command fails, only the latest are kept, and none for longer than this. */
const KEPT = { count: 20, ms: 3_600_000 };

/** Passes notifications to the user's `notify_command`, in order. One that fails is tried again. */
export class Relay {
  /** Why the last attempt failed. */
  problem: string | null = null;
  readonly #queue: WorkQueue<void>;
  #waiting: { notice: object; at: number }[] = [];

  constructor(private readonly context: Context) {
    this.#queue = new WorkQueue(context.clock, {
      reconcile: () => this.#sendNext(),
      backoff: { firstMs: 5000, longestMs: 300_000 },
      onFailure: (_, error) => {
        this.problem = messageOf(error);
        context.log('A notification was not passed on', error);
      },
    });
  }

  send(notice: object): void {
    this.#waiting = [...this.#waiting, { notice, at: this.context.clock.now() }].slice(-KEPT.count);
    this.#queue.hurry(undefined);
  }

  async #sendNext(): Promise<number | null> {
    const { settings, desktop, clock } = this.context;
    const command = settings.lastGood().notify_command;
    this.#waiting = this.#waiting.filter(({ at }) => command && clock.now() - at < KEPT.ms);
    const [next] = this.#waiting;
    if (!next || !command) return null;
    await desktop.runNotifyCommand(command, next.notice);
    this.#waiting = this.#waiting.filter((other) => other !== next);
    this.problem = null;
    this.#queue.forgive(undefined);
    return 0;
  }
}
