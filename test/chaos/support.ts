import { poll } from '../../src/host/poll.ts';

/** Park and Miller's generator. */
export function seededRandom(seed) {
  let state = (seed % 2_147_483_646) + 1;
  return (below) => (state = (state * 48_271) % 2_147_483_647) % below;
}

export async function eventually(what, probe, patienceMs = 120_000) {
  const value = await poll(async () => (await probe()) || undefined, patienceMs);
  if (value === undefined) throw new Error(`Gave up waiting for ${what}`);
  return value;
}
