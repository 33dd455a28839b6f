import { setTimeout as sleep } from 'node:timers/promises';

const INTERVAL_MS = 100;

/** The first answer that is not null, or null after the deadline. Terminal programs send no events to wait for. */
export async function poll<Answer>(timeoutMs: number, ask: () => Promise<Answer | null>): Promise<Answer | null> {
  const deadline = performance.now() + timeoutMs;
  for (;;) {
    const isLastTry = performance.now() >= deadline;
    const answer = await ask();
    if (answer !== null || isLastTry) return answer;
    await sleep(INTERVAL_MS);
  }
}
