import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { createServer } from 'node:net';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { readLines } from '../../src/client/lines.ts';
import { isNewer } from '../../src/client/protocol.ts';
import { bash, createRig, say } from '../support/harness.ts';
import { MUSTER } from '../support/rig.ts';

function startMonitor({ env }) {
  const monitor = spawn(process.execPath, [MUSTER, 'monitor'], { env });
  onTestFinished(() => void monitor.kill());
  const lines = [];
  readLines(monitor.stdout, (line) => lines.push(line));
  return lines;
}

test('it prints each need once, across a change of daemon', async () => {
  const rig = await createRig();
  const lines = startMonitor(rig);
  await rig.agent();
  const { requests } = await rig.ask('Agent_1', rig.model.cue(bash('touch one'), bash('touch two'), say('done')));
  const lineOf = ({ request_id }) => `Muster: Agent_1 needs you (${request_id}). get_report has the details.`;
  await expect.poll(() => lines).toEqual([lineOf(requests[0])]);

  await rig.cli(['daemon', 'stop']);
  await rig.allow(requests[0]);
  await expect.poll(() => lines).toHaveLength(2);
  expect(lines).toEqual([requests[0], (await rig.status()).requests[0]].map(lineOf));
});

test('it neither replaces a daemon of the first release nor starts one, and tries again after a refusal', async () => {
  const rig = await createRig();
  const calls = [];
  const daemon = createServer((socket) =>
    readLines(socket, (text) => {
      const outcome = { success: false, error_type: 'ValidationError', error: 'There is no such tool' };
      // The first call is refused, and the second is dropped.
      socket.end(calls.push(JSON.parse(text)) === 1 ? `${JSON.stringify({ type: 'outcome', outcome })}\n` : '');
    }),
  );
  const lines = startMonitor(rig);
  await once(daemon.listen(join(rig.state, 'daemon.sock')), 'listening');
  await expect.poll(() => calls.length).toBeGreaterThan(1);
  daemon.close();
  expect(calls.filter(({ build }) => isNewer(build, { version: '0.1.0', builtAt: 0 }))).toEqual([]);
  expect({ lines, daemons: await rig.countDaemons() }).toEqual({ lines: [], daemons: 0 });
});

test('inside an agent it prints nothing and ends', async () => {
  const rig = await createRig();
  const env = { ...rig.env, MUSTER_AGENT_ID: 'agent_0123456789ab' };
  expect(await rig.cli(['monitor'], { env })).toMatchObject({ code: 0, stdout: '', stderr: '' });
});
