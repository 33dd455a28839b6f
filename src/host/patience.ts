import { awakeClock } from './awake-clock.ts';

export interface Patience {
  signal: AbortSignal;
  /** As a time of day, for a caller that gives up whether or not we slept. Infinity waits until the signal. */
  deadline: number;
  /** As a reading of `awakeClock`. The earlier of the two deadlines holds. */
  awakeDeadline?: number;
}

const LONGEST_TIMER_MS = 2 ** 31 - 1;

export const within = ({ signal, deadline, awakeDeadline = Infinity }: Patience, ms: number): Patience => ({
  signal,
  deadline,
  awakeDeadline: Math.min(awakeDeadline, awakeClock.now() + ms),
});

/** Calls `giveUp` when patience ends, unless the returned function is called first. */
export function onImpatience({ signal, deadline, awakeDeadline = Infinity }: Patience, giveUp: () => void): () => void {
  const timer = setTimeout(giveUp, signal.aborted ? 0 : Math.min(Math.max(deadline - Date.now(), 0), LONGEST_TIMER_MS));
  const cancel = awakeDeadline === Infinity ? null : awakeClock.at(awakeDeadline, giveUp);
  signal.addEventListener('abort', giveUp);
  return () => {
    clearTimeout(timer);
    cancel?.();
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

/** For work that no caller can cancel. */
export const forAtMost = (ms: number): Patience =>
  within({ signal: new AbortController().signal, deadline: Infinity }, ms);
