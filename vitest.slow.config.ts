import { defineConfig } from 'vitest/config';

/** The tests that wait minutes for Claude Code's own timers. They mostly sleep, so many can run at once. */
export default defineConfig({
  test: {
    include: ['test/slow/**/*.test.ts'],
    testTimeout: 600_000,
    hookTimeout: 60_000,
    expect: { poll: { timeout: 30_000, interval: 50 } },
    maxWorkers: 6,
  },
});
