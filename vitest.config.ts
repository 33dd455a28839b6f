import { availableParallelism } from 'node:os';
import { defineConfig } from 'vitest/config';
import { BaseSequencer } from 'vitest/node';
import { loopbackOnly } from './test/support/loopback-pool.ts';
import { overSsh } from './test/support/over-ssh.ts';

/** These need no build, and no program but Node. */
const FAST = 'test/{unit,property,sim}/**/*.test.ts';
/** These mock nothing, so their files can share a worker, which saves over a second for each. */
const PRODUCT = 'test/{chaos,cli,contract,e2e,host,setup,surface,tabs,task-files}/*.test.ts';
/** These do mock something, or would leave a shared worker large. */
const APART = ['test/cli/help.test.ts', 'test/tabs/iterm2-file-tabs.test.ts', 'test/dashboard/*.test.ts'];
/** These start thousands of programs, and each start copies the page tables of the worker, which must stay small. */
const GIT = 'test/git/*.test.ts';

/** Tests that mostly wait come first, and short ones last, so that no core idles at the end. */
const ORDER = ['subscriber', 'kubernetes', 'apart', 'ssh', 'product', 'parts', 'fast', 'git'];

class WaitingFirst extends BaseSequencer {
  async sort(files) {
    const placeOf = ({ project }) => ORDER.indexOf(project.name);
    return (await super.sort(files)).toSorted((a, b) => placeOf(a) - placeOf(b));
  }
}

export default defineConfig({
  test: {
    // Tests wait for events, so these limits only end a test that has already gone wrong.
    testTimeout: 120_000,
    hookTimeout: 60_000,
    expect: { poll: { timeout: 30_000, interval: 100 } },
    // The suite is bound by the processor, and more workers than this only make each test poll for longer.
    maxWorkers: Math.min(availableParallelism() + 1, 4),
    sequence: { sequencer: WaitingFirst },
    projects: [
      { extends: true, test: { name: 'fast', include: [FAST], isolate: false } },
      { extends: true, test: { name: 'product', include: [PRODUCT], exclude: APART, isolate: false } },
      { extends: true, test: { name: 'kubernetes', include: ['test/kubernetes/*.test.ts'] } },
      { extends: true, test: { name: 'apart', include: APART } },
      { extends: true, test: { name: 'git', include: [GIT], isolate: false, execArgv: ['--max-semi-space-size=1'] } },
      {
        extends: true,
        test: {
          name: 'parts',
          include: ['test/**/*.test.ts'],
          exclude: [FAST, PRODUCT, GIT, ...APART, 'test/{kubernetes,slow,subscriber}/**'],
        },
      },
      { extends: true, test: { name: 'subscriber', include: ['test/subscriber/**/*.test.ts'], ...loopbackOnly() } },
      overSsh('messages'),
    ],
  },
});
