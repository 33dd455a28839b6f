import { defineConfig } from 'vitest/config';
import { loopbackOnly } from './test/support/loopback-pool.ts';
import { overSsh } from './test/support/over-ssh.ts';

export default defineConfig({
  test: {
    // Tests wait for events, so these limits only end a test that has already gone wrong.
    testTimeout: 120_000,
    hookTimeout: 60_000,
    expect: { poll: { timeout: 30_000, interval: 50 } },
    maxWorkers: 3,
    projects: [
      {
        extends: true,
        test: { name: 'local', include: ['test/**/*.test.ts'], exclude: ['test/slow/**', 'test/subscriber/**'] },
      },
      { extends: true, test: { name: 'subscriber', include: ['test/subscriber/**/*.test.ts'], ...loopbackOnly() } },
      overSsh('messages', 'worktrees', 'board'),
    ],
  },
});
