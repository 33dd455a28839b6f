const START = Date.UTC(2027, 0, 1);

export const never = () => new Promise(() => {});

/** Virtual time. It passes only in `step`, which runs one timer and all that follows from it at once. */
export class Time {
  awake = 0;
  #sleptMs = 0;
  /** The next to fire is last. */
  #timers = [];

  now = () => START + this.awake + this.#sleptMs;

  after(ms, callback, { countsSleep = false } = {}) {
    const timer = { at: this.awake + Math.max(ms, 0), callback, countsSleep };
    this.#timers.splice(this.#timers.findLastIndex(({ at }) => at > timer.at) + 1, 0, timer);
    return () => {
      const place = this.#timers.indexOf(timer);
      if (place >= 0) this.#timers.splice(place, 1);
    };
  }

  sleep = (ms) => new Promise((resolve) => this.after(ms, resolve));

  /** The lid is closed for that long. On a Mac, Node's timers count that time. */
  suspend(ms, { isMac }) {
    this.#sleptMs += ms;
    if (!isMac) return;
    for (const timer of this.#timers) if (timer.countsSleep) timer.at = Math.max(timer.at - ms, this.awake);
    this.#timers.sort((a, b) => b.at - a.at);
  }

  async step() {
    const timer = this.#timers.pop();
    if (!timer) throw new Error('Nothing is left that could happen');
    this.awake = timer.at;
    timer.callback();
    await settlePromises();
  }

  /** The clock port of one process. Its timers end with it. */
  clockFor(isAlive) {
    const timer = (countsSleep) => (ms, callback) => this.after(ms, () => isAlive() && callback(), { countsSleep });
    return { now: this.now, awake: () => this.awake, after: timer(true), afterAwake: timer(false) };
  }
}

/** A tick that is queued from a promise's callback runs only once no other such callback is left. */
export const settlePromises = () => new Promise((resolve) => queueMicrotask(() => process.nextTick(resolve)));
