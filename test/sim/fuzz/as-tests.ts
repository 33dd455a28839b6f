import { execFile } from 'node:child_process';
import { fileURLToPath } from 'node:url';
import { expect, test } from 'vitest';
import { simulate } from './run.ts';

const MAIN = fileURLToPath(new URL('../main.ts', import.meta.url));

/** The seeds are split over files, since one file runs on one core. */
export function testSeeds(from, count) {
  // In a process of its own the simulation runs about twice as fast as through Vitest's modules.
  test(`every promise holds for ${count} seeds from ${from}`, async () => {
    const args = ['--import', 'tsx', MAIN, '--seeds', `${count}`, '--from', `${from}`];
    const output = await new Promise((resolve) =>
      execFile(process.execPath, args, { env: {} }, (_, stdout, stderr) => resolve(stdout + stderr)),
    );
    expect(output).toMatch(new RegExp(`^${count} of ${count} seeds passed`));
  });

  test(`seed ${from} tells the same story each time`, async () => {
    const { trace } = await simulate(from);
    expect(trace.length).toBeGreaterThan(20);
    expect((await simulate(from)).trace).toEqual(trace);
  });
}
