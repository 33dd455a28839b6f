import { defineConfig } from 'vitest/config';
import { loopbackOnly } from './test/support/loopback-pool.ts';
import { overSsh } from './test/support/over-ssh.ts';

/** These run no other program and need no build. */
const FAST = 'test/{unit,property,sim}/**/*.test.ts';
/** These mock nothing, so their files can share a worker, which saves over a second for each. */
const PRODUCT = 'test/{chaos,contract,dashboard,e2e,git,host,surface,task-files}/*.test.ts';

export default defineConfig({
  test: {
    // Tests wait for events, so these limits only end a test that has already gone wrong.
    testTimeout: 120_000,
    hookTimeout: 60_000,
    expect: { poll: { timeout: 30_000, interval: 100 } },
    maxWorkers: 4,
    projects: [
      { extends: true, test: { name: 'fast', include: [FAST], isolate: false } },
      { extends: true, test: { name: 'product', include: [PRODUCT], isolate: false } },
      {
        extends: true,
        test: { name: 'parts', include: ['test/**/*.test.ts'], exclude: [FAST, PRODUCT, 'test/{slow,subscriber}/**'] },
      },
      { extends: true, test: { name: 'subscriber', include: ['test/subscriber/**/*.test.ts'], ...loopbackOnly() } },
      overSsh('messages'),
    ],
  },
});
