import type { Clock } from '../ports/clock.ts';
import { awakeClock } from './awake-clock.ts';

const LONGEST_TIMER_MS = 2 ** 31 - 1;

export const systemClock: Clock = {
  now: () => Date.now(),
  awake: awakeClock.now,
  afterAwake: awakeClock.after,
  after(ms, callback) {
    // The shortest timer takes a millisecond, which every step of a reconciler would pay.
    if (ms <= 0) {
      const immediate = setImmediate(callback);
      return () => clearImmediate(immediate);
    }
    const timer = setTimeout(callback, Math.min(ms, LONGEST_TIMER_MS));
    return () => clearTimeout(timer);
  },
};
