import { setTimeout as sleep } from 'node:timers/promises';

/** For the few things that give no signal, such as another program's exit. Undefined means that time ran out. */
export async function poll<Value>(
  probe: () => Promise<Value | undefined | null | false>,
  timeoutMs: number,
): Promise<Value | undefined> {
  const deadline = Date.now() + timeoutMs;
  for (let pause = 10; ; pause = Math.min(pause * 1.5, 200)) {
    const isLastTry = Date.now() >= deadline;
    const value = await probe();
    if (value !== undefined && value !== null && value !== false) return value;
    if (isLastTry) return undefined;
    await sleep(pause);
  }
}
