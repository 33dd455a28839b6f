/** A pending timer reads the clock this often. With none pending, the clock costs nothing. */
const TICK_MS = 500;
/** A longer gap between two readings is taken for sleep, and counts as one tick. */
const LONGEST_GAP_MS = 2000;

let awakeMs = 0;
let lastReading = performance.now();

function now(): number {
  const reading = performance.now();
  const gap = Math.max(reading - lastReading, 0);
  lastReading = reading;
  return (awakeMs += gap > LONGEST_GAP_MS ? TICK_MS : gap);
}

function at(time: number, callback: () => void): () => void {
  const schedule = () => setTimeout(tick, Math.min(Math.max(Math.ceil(time - now()), 0), TICK_MS));
  const tick = () => (now() >= time ? callback() : void (timer = schedule()));
  let timer = schedule();
  return () => clearTimeout(timer);
}

/**
 * Time for deadlines. On a Mac both `Date` and Node's timers count the time asleep, so a closed lid would time out
 * work that had no chance to run. This clock leaves that time out. It keeps time while a timer is pending or it is
 * read every two seconds; otherwise it runs slow, never fast.
 */
export const awakeClock = {
  /** Milliseconds since this process started. A reading means nothing to another process, so never store one. */
  now,
  /** Calls back at that reading, unless the returned function is called first. */
  at,
  /** Calls back after that long, unless the returned function is called first. */
  after: (ms: number, callback: () => void): (() => void) => at(now() + ms, callback),
};
