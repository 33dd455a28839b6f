import { defineConfig } from 'vitest/config';
import { loopbackOnly } from './test/support/loopback-pool.ts';
import { overSsh } from './test/support/over-ssh.ts';

/** The tests that wait minutes for Claude Code's own timers, or take too long for `npm test`. */
export default defineConfig({
  test: {
    testTimeout: 600_000,
    hookTimeout: 60_000,
    expect: { poll: { timeout: 30_000, interval: 50 } },
    maxWorkers: 4,
    projects: [
      {
        extends: true,
        test: { name: 'local', include: ['test/slow/**/*.test.ts'], exclude: ['test/slow/subscriber/**'] },
      },
      {
        extends: true,
        test: { name: 'subscriber', include: ['test/slow/subscriber/**/*.test.ts'], ...loopbackOnly() },
      },
      overSsh('requests', 'conversations', 'control', 'worktrees', 'board', 'teammates'),
    ],
  },
});
