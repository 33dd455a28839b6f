import type { Cancel, Clock } from './clock.ts';

interface Limits {
  signal?: AbortSignal;
  /** As a time of day, for a caller that gives up whether or not this machine slept. */
  at?: number;
  /** As a reading of `clock.awake`. */
  awakeAt?: number;
}

/** When a wait ends: at the signal or at either time, whichever comes first. */
export class Deadline {
  constructor(
    private readonly clock: Clock,
    private readonly limits: Limits = {},
  ) {}

  /** This deadline, or that much waking time from now if that is sooner. */
  within(ms: number): Deadline {
    const { clock, limits } = this;
    return new Deadline(clock, { ...limits, awakeAt: Math.min(limits.awakeAt ?? Infinity, clock.awake() + ms) });
  }

  /** It may call back more than once, until it is cancelled. */
  onEnd(callback: () => void): Cancel {
    const { clock } = this;
    const { signal, at = Infinity, awakeAt = Infinity } = this.limits;
    const cancels = [
      (signal?.aborted || at < Infinity) && clock.after(signal?.aborted ? 0 : at - clock.now(), callback),
      awakeAt < Infinity && clock.afterAwake(awakeAt - clock.awake(), callback),
    ];
    signal?.addEventListener('abort', callback);
    return () => {
      for (const cancel of cancels) if (cancel) cancel();
      signal?.removeEventListener('abort', callback);
    };
  }

  /** The work's result, or undefined if the deadline comes first. The work goes on either way. */
  race<Value>(work: Promise<Value>): Promise<Value | undefined> {
    return new Promise((resolve, reject) => {
      const cancel = this.onEnd(() => resolve(undefined));
      work.then(resolve, reject).finally(cancel);
    });
  }
}

/** For work that no caller can cancel. */
export const deadlineIn = (clock: Clock, ms: number): Deadline => new Deadline(clock).within(ms);
