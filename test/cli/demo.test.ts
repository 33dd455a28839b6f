import { existsSync, readdirSync } from 'node:fs';
import { dirname } from 'node:path';
import { expect, test } from 'vitest';
import { localHost } from '../../src/host/local-host.ts';
import { findMarked } from '../../src/host/processes.ts';
import { CLAUDE, createRig } from '../support/harness.ts';
import { atTerminal, musterLine } from './terminal.ts';

// The whole demo runs in test/setup/package.test.ts.

async function userWithClaude() {
  const rig = await createRig({ path: [dirname(CLAUDE)] });
  const files = () => [rig.home, rig.state, rig.temp, rig.project].map((folder) => readdirSync(folder));
  const before = files();
  return {
    rig,
    expectNothingLeft: async (output) => {
      const [, root] = /demo, in (\S+)\/project/.exec(output);
      expect(await findMarked(localHost, 'MUSTER_THROWAWAY', root)).toEqual([]);
      expect(existsSync(root)).toBe(false);
      expect(files()).toEqual(before);
    },
  };
}

test('Ctrl+C, even twice, leaves nothing', async () => {
  const { rig, expectNothingLeft } = await userWithClaude();
  const terminal = atTerminal(rig, ['demo']);
  await terminal.sees('Agent_1 is ACTIVE');
  terminal.press('C-c');
  terminal.press('C-c');
  expect(await terminal.exitCode()).toBe(130);
  expect(terminal.screen()).not.toContain('✗');
  await expectNothingLeft(terminal.screen());
});

test('a pipe that closes early leaves nothing', async () => {
  const { rig, expectNothingLeft } = await userWithClaude();
  const pipeline = `${musterLine('demo')} | sed '/demo, in/q'`;
  const { stdout, stderr } = await localHost.run(['/bin/sh', '-c', pipeline], { env: rig.env, timeoutMs: 90_000 });
  expect(stderr).toBe('');
  await expectNothingLeft(stdout);
});
