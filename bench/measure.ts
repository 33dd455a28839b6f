import { setTimeout as sleep } from 'node:timers/promises';

export async function timed(work) {
  const startedAt = performance.now();
  await work();
  return performance.now() - startedAt;
}

/** Claude Code is still at work for a moment after a reply, and the next contestant should find the machine idle. */
export const restedTime = (work) => async (round) => {
  await sleep(250);
  return timed(() => work(round));
};

export const median = (values) => values.toSorted((a, b) => a - b)[Math.floor(values.length / 2)];

/** The median time of each contestant. They take turns, and turns at going first, so that load hits all alike. */
export async function medians(rounds, ...contestants) {
  const times = contestants.map(() => []);
  for (let round = 0; round < rounds; round++) {
    for (let turn = 0; turn < contestants.length; turn++) {
      const index = (round + turn) % contestants.length;
      times[index].push(await contestants[index](round));
    }
  }
  return times.map(median);
}

export const ms = (value) =>
  value >= 2000 ? `${(value / 1000).toFixed(1)} s` : `${value.toFixed(value < 10 ? 1 : 0)} ms`;

export const under = (work, value, limit) => ({
  work,
  measured: ms(value),
  target: `under ${ms(limit)}`,
  holds: value < limit,
});

/** A figure that explains another, and has no target. */
export const beside = (work, value, base) => ({
  work,
  measured: `${ms(value)} against ${ms(base)}: ${(value / base).toFixed(2)}×`,
});

export const times = (work, value, base, limit, baseName = 'the floor') => ({
  ...beside(work, value, base),
  target: `at most ${limit}× ${baseName}`,
  holds: value / base <= limit,
});
