import { expect, test } from 'vitest';
import { bash, rigWithAgent } from '../support/harness.ts';
import { MUSTER } from '../support/rig.ts';

test('status --watch follows the agents at a terminal, and gives the terminal back', async () => {
  const { rig } = await rigWithAgent();
  expect(await rig.cli(['status', '--watch'])).toMatchObject({
    code: 1,
    stderr: expect.stringContaining('needs a terminal'),
  });
  rig.tmux(
    'new-session',
    '-d',
    '-s',
    'shell',
    'sh',
    '-c',
    'trap : INT; echo before; "$@"; echo "left with $?"; cat',
    'sh',
    process.execPath,
    MUSTER,
    'status',
    '--watch',
  );
  const screen = () => rig.tmux('capture-pane', '-p', '-t', '=shell:');
  await expect.poll(screen).toMatch(/Agent_1 +idle/);
  await rig.ask('Agent_1', rig.model.cue(bash('touch x')));
  await expect.poll(screen).toMatch(/Agent_1 +needs input[^]*touch x[^]*muster respond/);
  expect(screen().match(/AGENT/g)).toHaveLength(1);
  rig.tmux('send-keys', '-t', '=shell:', 'C-c');
  await expect.poll(screen).toMatch(/^before\n.*left with 0/);
});
