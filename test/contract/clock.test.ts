import { setTimeout as sleep } from 'node:timers/promises';
import { describe, expect, test } from 'vitest';
import { systemClock } from '../../src/host/system-clock.ts';
import { Time } from '../sim/world/time.ts';

function simulatedClock() {
  const time = new Time();
  const until = async (isDone) => {
    while (!isDone()) await time.step();
  };
  return { clock: time.clockFor(() => true), until };
}

const realClock = () => ({
  clock: systemClock,
  until: async (isDone) => {
    while (!isDone()) await sleep(5);
  },
});

describe.each([
  ['the system clock', realClock],
  ['the simulation', simulatedClock],
])('%s', (_, subject) => {
  test('timers fire later and never early, those of no delay in order, and a cancelled one not at all', async () => {
    const { clock, until } = subject();
    const fired = [];
    const [startedAt, awakeAt] = [clock.now(), clock.awake()];
    clock.afterAwake(40, () => fired.push(clock.awake() - awakeAt >= 40 ? 'awake' : 'early'));
    // Node rounds its timers to a millisecond.
    clock.after(40, () => fired.push(clock.now() - startedAt >= 39 ? 'after' : 'early'));
    clock.after(0, () => fired.push('first'));
    clock.after(-5, () => fired.push('second'));
    for (const ms of [0, 10]) clock.after(ms, () => fired.push('cancelled'))();
    clock.afterAwake(10, () => fired.push('cancelled'))();
    expect(fired).toEqual([]);
    await until(() => fired.length >= 4);
    expect([fired.filter((name) => /first|second/.test(name)), fired.toSorted((a, b) => a.localeCompare(b))]).toEqual([
      ['first', 'second'],
      ['after', 'awake', 'first', 'second'],
    ]);
  });
});
