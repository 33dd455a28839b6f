// Run by full-disk.test.ts in a mount namespace of its own, where the state folder can be a small disk.
import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { appendFileSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { poll } from '../../src/host/poll.ts';
import { gate, say } from '../support/model.ts';
import { isRunning, startRig } from '../support/rig.ts';

const rig = await startRig();
const [config, filler] = ['config.json', 'filler'].map((name) => join(rig.state, name));
const settings = readFileSync(config);
execFileSync('mount', ['-t', 'tmpfs', '-o', 'size=16m,mode=700', 'tmpfs', rig.state]);
writeFileSync(config, settings);

const fill = () => assert.throws(() => appendFileSync(filler, Buffer.alloc(17_000_000)), { code: 'ENOSPC' });
const warnings = async () => (await rig.ok('get_session_status')).system_warnings ?? [];

async function until(what, probe) {
  if (!(await poll(probe, 60_000)))
    assert.fail(`Never seen: ${what}. ${JSON.stringify(await rig.call('get_session_status'))}`);
}

const shows = (name, status) => until(`${name} ${status}`, async () => (await rig.status(name)).status === status);

try {
  const agents = [await rig.agent(), await rig.agent(), await rig.agent()];
  const replies = [gate(), gate(say('from the stopped one')), gate(say('from the healthy one'))];
  const sent = [];
  for (const [index, reply] of replies.entries()) sent.push(await rig.send(`Agent_${index + 1}`, rig.model.cue(reply)));
  const queued = await rig.send('Agent_3', 'next');
  await Promise.all(replies.map(({ reached }) => reached));

  // The daemon that meets the full disk has to start on it, too.
  await rig.cli(['daemon', 'stop']);
  fill();
  process.kill(agents[0].process_id, 'SIGKILL');
  await shows('Agent_1', 'UNKNOWN');
  assert.match((await warnings()).join(), /may be stale/);
  for (const reply of replies) reply.open();
  await until('the reply', () =>
    rig.tmux('capture-pane', '-p', '-t', `=${agents[1].agent_id}:`).includes('● from the'),
  );
  await shows('Agent_2', 'UNKNOWN');
  await shows('Agent_3', 'UNKNOWN');
  assert.equal((await rig.control('stop', 'Agent_2')).status, 'STOPPED');
  assert.equal(await isRunning(agents[1].process_id), false);

  rmSync(filler);
  await until('no warning', async () => (await warnings()).length === 0);
  await shows('Agent_1', 'ACTIVE');
  assert.deepEqual(
    (await rig.settled(...sent, queued)).map(({ state, response }) => response ?? state),
    ['failed', 'from the stopped one', 'from the healthy one', 'ok'],
  );
  assert.equal((await rig.status('Agent_2')).status, 'STOPPED');
  assert.equal(rig.model.turns().length, 4);

  // Whether the database or the launch is first to find no room, the agent is not left in ERROR.
  fill();
  assert.equal(
    (await rig.call('control_agent', { agent_name: 'Agent_2', action: 'resume' })).error_type,
    'ResourceError',
  );
  rmSync(filler);
  if ((await rig.status('Agent_2')).status === 'STOPPED') await rig.control('resume', 'Agent_2');
  await shows('Agent_2', 'ACTIVE');
  assert.equal((await rig.cliJson('audit', 'verify')).success, true);
  console.log('The scenario held.');
} finally {
  execFileSync('umount', ['--lazy', rig.state]);
  await rig.close();
}
process.exit(0);
