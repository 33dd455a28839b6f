import { expect, test } from 'vitest';
import { simulate } from './run.ts';

/** The seeds are split over files, since one file runs on one core. */
export function testSeeds(first, last) {
  test(`every promise holds for seeds ${first} to ${last}`, async () => {
    for (let seed = first; seed <= last; seed++) expect((await simulate(seed)).failure).toBeNull();
  });

  test(`seed ${first} tells the same story each time`, async () => {
    const { trace } = await simulate(first);
    expect(trace.length).toBeGreaterThan(20);
    expect((await simulate(first)).trace).toEqual(trace);
  });
}
