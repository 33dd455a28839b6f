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
export function onImpatience({ signal, deadline }: Patience, giveUp: () => void): () => void {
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

/** For work that no caller can cancel. */
export const forAtMost = (ms: number): Patience => ({
  signal: new AbortController().signal,
  deadline: Date.now() + ms,
});
