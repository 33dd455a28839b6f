import { existsSync, mkdirSync, readdirSync, readFileSync, renameSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { removeAtOnce } from '../support/files.ts';
import { createRig, failure, gate, isRunning, rigWithAgent, say, writeFile } from '../support/harness.ts';

const REMOTE = { remote: true };
const LONG = { timeout: 90_000 };

/** Deletes a file in mid-turn. It has to come back with no call, and the turn's reply with it. */
async function outlasts(rig, agent, path) {
  const reply = gate(say(path));
  const sent = await rig.send('Agent_1', rig.model.cue(reply));
  await reply.reached;
  rmSync(path, { recursive: true });
  reply.open();
  await expect.poll(() => existsSync(path), LONG).toBe(true);
  await expect.poll(() => rig.settled(sent), LONG).toMatchObject([{ response: path }]);
  await expect.poll(rig.status, LONG).toMatchObject({ status: 'ACTIVE', process_id: agent.process_id });
}

test('each file that the daemon holds open comes back, and its records reach the next daemon', async () => {
  const { rig, agent } = await rigWithAgent();
  const names = ['daemon.sock', 'bridge.sock', 'tmux.sock', 'daemon.pipe', 'daemon.lock', 'muster.db-wal', 'muster.db'];
  for (const name of [...names, '']) await outlasts(rig, agent, join(rig.state, name));
  expect((await rig.ok('read_agent', { agent_name: 'Agent_1' })).messages).toHaveLength(names.length + 1);
  expect(await rig.cliJson('audit', 'verify')).toMatchObject({ success: true });
  expect(await rig.agent()).toMatchObject({ status: 'ACTIVE' });
  const daemon = await rig.daemonPid();
  process.kill(daemon, 'SIGKILL');
  await expect.poll(async () => ![daemon, null].includes(await rig.daemonPid())).toBe(true);
});

test("a host's sockets come back, here and there", async () => {
  const { rig, agent } = await rigWithAgent(REMOTE);
  const here = readdirSync(rig.state).filter((name) => /^[bs]-[\da-f]{8}$/.test(name));
  expect(here).toHaveLength(2);
  const there = ['bridge.sock', 'tmux.sock', ''].map((name) => join(rig.agentsState(), name));
  for (const path of [...here.map((name) => join(rig.state, name)), ...there, rig.state])
    await outlasts(rig, agent, path);
  expect(await rig.agent()).toMatchObject({ status: 'ACTIVE' });
});

test("a database that the user puts in the daemon's place is not overwritten, and neither is lost", async () => {
  const rig = await createRig();
  const [database, backup] = [join(rig.state, 'muster.db'), join(rig.root, 'backup.db')];
  const names = async () => (await rig.ok('get_session_status')).sessions.map(({ session_name }) => session_name);
  await rig.ok('create_session', { root_path: rig.project, session_name: 'early' });
  await rig.cli(['daemon', 'stop']);
  writeFile(backup, readFileSync(database));
  await rig.ok('create_session', { root_path: rig.project, session_name: 'late' });
  renameSync(backup, database);
  await expect.poll(names).toEqual(['early']);

  await rig.cli(['daemon', 'stop']);
  const displaced = readdirSync(rig.state).find((name) => name.startsWith('muster-displaced-'));
  renameSync(join(rig.state, displaced), database);
  expect(await names()).toEqual(['early', 'late']);
});

test('a daemon with no session leaves a deleted state folder deleted', async () => {
  const rig = await createRig();
  await rig.ok('get_session_status');
  const pid = await rig.daemonPid();
  removeAtOnce(rig.state);
  await expect.poll(() => isRunning(pid)).toBe(false);
  expect(existsSync(rig.state)).toBe(false);
});

test('a reset with no session is not undone by the next command', async () => {
  const rig = await createRig();
  await rig.ok('get_session_status');
  removeAtOnce(rig.state);
  expect((await rig.ok('get_session_status')).system_warnings).toBeUndefined();
  expect(existsSync(join(rig.state, 'config.json'))).toBe(false);
});

test('a host that comes back with an empty home is prepared again', async () => {
  const { rig, agent } = await rigWithAgent(REMOTE);
  const sent = await rig.send('Agent_1', rig.model.cue(gate()));
  const trust = readFileSync(join(rig.home, '.claude.json'));
  rig.sshd.cut();
  await expect.poll(rig.status).toMatchObject({ status: 'UNKNOWN' });
  process.kill(agent.process_id, 'SIGKILL');
  rig.tmux('kill-server');
  await expect.poll(() => isRunning(agent.process_id)).toBe(false);
  rmSync(rig.home, { recursive: true });
  mkdirSync(rig.home);
  rig.sshd.restore();
  await expect.poll(rig.status, LONG).toMatchObject({ status: 'STOPPED', error: null });
  expect(await rig.settled(sent)).toMatchObject([{ state: 'failed' }]);
  expect(await rig.call('control_agent', { agent_name: 'Agent_1', action: 'resume' })).toMatchObject(
    failure('OperationError', /my project/),
  );

  mkdirSync(rig.project);
  writeFile(join(rig.home, '.claude.json'), trust);
  await rig.control('resume');
  expect(await rig.ask('Agent_1', 'back?')).toMatchObject({ state: 'answered' });
});

test('a stop after a delete that a lost link cut off leaves the agent deleted', async () => {
  const { rig, agent } = await rigWithAgent(REMOTE);
  rig.sshd.freeze();
  expect(await rig.call('delete_agent', { agent_name: 'Agent_1' })).toMatchObject(
    failure('OperationError', /finished when the host is back/),
  );
  rig.sshd.restore();
  expect(await rig.call('control_agent', { agent_name: 'Agent_1', action: 'stop' })).toMatchObject({ success: false });
  await expect.poll(rig.agents).toEqual([]);
  expect(await isRunning(agent.process_id)).toBe(false);
});

test('an agent that crashes while config.json is half written starts again once it is whole', async () => {
  const { rig, agent } = await rigWithAgent();
  await rig.ask('Agent_1', 'hello');
  writeFile(join(rig.state, 'config.json'), '{"tabs":');
  process.kill(agent.process_id, 'SIGKILL');
  await expect.poll(() => readFileSync(join(rig.state, 'daemon.log'), 'utf8')).toContain('when config.json is valid');
  rig.configure({});
  await expect.poll(rig.status).toMatchObject({ status: 'ACTIVE', conversation_id: agent.conversation_id });
});
