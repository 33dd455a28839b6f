import { spawnSync } from 'node:child_process';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { localHost } from '../../src/host/local-host.ts';
import { CHECKOUT } from '../support/files.ts';

const OWN_MOUNTS = ['unshare', '--map-root-user', '--mount'];

test('a daemon that starts on a full disk tells the truth, stops an agent, and then catches up', async ({ skip }) => {
  const [program, ...options] = OWN_MOUNTS;
  const tried = spawnSync(program, [...options, 'mount', '-t', 'tmpfs', 'tmpfs', '/tmp']);
  skip(tried.status !== 0, 'This system does not let the test mount a small disk of its own.');
  const scenario = [process.execPath, '--import', 'tsx', join(CHECKOUT, 'test/slow/full-disk.scenario.ts')];
  expect(await localHost.run([...OWN_MOUNTS, ...scenario], { cwd: CHECKOUT, timeoutMs: 500_000 })).toMatchObject({
    stderr: '',
    stdout: 'The scenario held.\n',
    code: 0,
  });
});
