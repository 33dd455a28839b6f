import { setTimeout as sleep } from 'node:timers/promises';
import { awakeClock } from './awake-clock.ts';

/** For the few things that give no signal, such as another program's exit. Undefined means that time ran out. */
export async function poll<Value>(
  probe: () => Promise<Value | undefined | null | false>,
  timeoutMs: number,
): Promise<Value | undefined> {
  const deadline = awakeClock.now() + timeoutMs;
  // The timer keeps the clock going through a slow probe.
  const cancel = awakeClock.at(deadline, () => {});
  try {
    for (let pause = 10; ; pause = Math.min(pause * 1.5, 200)) {
      const isLastTry = awakeClock.now() >= deadline;
      const value = await probe();
      if (value !== undefined && value !== null && value !== false) return value;
      if (isLastTry) return undefined;
      await sleep(pause);
    }
  } finally {
    cancel();
  }
}
