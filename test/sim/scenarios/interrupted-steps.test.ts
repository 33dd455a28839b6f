// Something else happens between the start of a step and its record.
import { expect, test } from 'vitest';
import { operationError } from '../../../src/core/errors.ts';
import { BrokenSettings } from '../../../src/core/passing-errors.ts';
import { createRig, failure, gate, rigWithAgent, say } from '../rig.ts';
import { COMPLETE, teamRig, write } from '../teamwork.ts';

const AGENT = { agent_name: 'Agent_1' };
const RESTART = { ...AGENT, action: 'resume', claude_config: { model: 'opus' } };

test("a resume waits for the new process, and does not take the old one's request for a sign of it", async () => {
  const { rig, agent } = await rigWithAgent();
  rig.claude(agent).openDialog({ text: 'Go on?', options: ['Yes', 'No'] });
  await rig.shows({ requests: [{ kind: 'dialog' }] });
  rig.world.launchError = operationError('Claude Code was not found.');
  expect(await rig.call('control_agent', RESTART)).toMatchObject(
    failure('OperationError', /not be resumed.*not found/),
  );
});

test('a restart whose old process will not end leaves the agent UNKNOWN, and a second try ends it', async () => {
  const { rig, agent } = await rigWithAgent();
  rig.host.stopError = operationError('It would not end');
  expect(await rig.call('control_agent', RESTART)).toMatchObject(failure('OperationError', /would not end/));
  expect(await rig.status()).toMatchObject({ status: 'UNKNOWN', process_id: agent.process_id });
  rig.host.stopError = null;
  const resumed = await rig.ok('control_agent', RESTART);
  expect([resumed.status, rig.world.claudes.map(({ pid }) => pid)]).toEqual(['ACTIVE', [resumed.process_id]]);
});

test('a resume returns if the disk fills just after it is recorded, and the agent starts once there is room', async () => {
  const { rig } = await rigWithAgent();
  const { disk } = rig.world;
  await rig.ask('Agent_1', 'hello');
  await rig.control('stop');
  await rig.pass(5000);
  disk.onCommit = () => (disk.isFull = true);
  expect(await rig.cli.control('resume')).toMatchObject({
    status: 'STARTING',
    system_warnings: [expect.stringContaining('full')],
  });
  Object.assign(disk, { isFull: false, onCommit() {} });
  await rig.shows({ status: 'ACTIVE' });
});

test('an agent that is stopped while its launch is put off does not say that it starts by itself', async () => {
  const { rig } = await rigWithAgent();
  await rig.ask('Agent_1', 'hello');
  await rig.control('stop');
  const { program } = rig.world.daemon.team.sites.local;
  program.prepare = () => rig.world.time.sleep(2000).then(() => Promise.reject(new BrokenSettings('It is broken.')));
  await rig.send('Agent_1', 'wake up');
  await rig.pass(300);
  await rig.call('control_agent', { ...AGENT, action: 'stop' });
  await rig.pass(60_000);
  expect(await rig.status()).toMatchObject({ status: 'STOPPED', warnings: [expect.stringContaining('messages wait')] });
});

test('a delete that cannot put the work away leaves the agent stopped, and says so until it runs again', async () => {
  const rig = teamRig();
  await rig.worker();
  rig.repository.errors.remove = operationError('index.lock exists.');
  const refusal = /stopped but not deleted.*index\.lock/;
  expect(await rig.call('delete_agent', { ...AGENT, force: true })).toMatchObject(failure('OperationError', refusal));
  expect(await rig.status()).toMatchObject({ status: 'STOPPED', warnings: [expect.stringMatching(refusal)] });
  await rig.ask('Agent_1', 'hello');
  expect(await rig.status()).toMatchObject({ status: 'ACTIVE', warnings: [] });
});

test('a delete that has to wait for an earlier stop does not claim to be on record', async () => {
  const { rig } = await rigWithAgent({ remote: true });
  const { place } = rig.world.daemon.team.sites.at({ host: 'box' });
  const { stop } = place;
  place.stop = (id) => rig.world.time.sleep(1000).then(() => (rig.world.cutLink(), stop(id)));
  void rig.world.call('control_agent', { ...AGENT, action: 'stop' });
  await rig.pass(100);
  const { error } = await rig.call('delete_agent', { ...AGENT, force: true });
  expect(error).toMatch(/^Host box cannot be reached(?!.*recorded)/);
  rig.world.restoreLink();
  await rig.shows({ status: 'STOPPED' });
});

test("after a crash, handed-in work is not read until the agent's leftover processes have ended", async () => {
  const rig = teamRig();
  await rig.session({ auto_merge: true });
  const agent = await rig.worker({ take_tasks: true });
  const handedIn = gate();
  await rig.addTasks({ title: 'Write', description: rig.model.cue(write('a'), COMPLETE, handedIn) });
  await rig.wait(handedIn.reached);
  rig.host.strays.add(agent.agent_id);
  rig.claude(agent).kill();
  await rig.until(() => expect(rig.landedFiles()).toEqual(['a']));
  expect(rig.host.strays.size).toBe(0);
});

test('a task whose landing was not recorded is complete, and not done again, when its agent is deleted', async () => {
  const rig = teamRig();
  const { world, repository } = rig;
  await rig.session({ auto_merge: true });
  const { agent_id } = await rig.worker({ take_tasks: true });
  repository.attempt = (step) => (world.disk.isFull ||= step === 'land' && repository.commits.length === 0);
  await rig.addTasks({ title: 'Write', description: rig.model.cue(write('a'), COMPLETE, say('Handed in.')) });
  await rig.until(() => expect(repository.commits).toHaveLength(1));
  await rig.pass(20_000);
  world.disk.isFull = false;
  await rig.ok('delete_agent', { ...AGENT, force: true });
  await rig.worker({ take_tasks: true });
  await rig.pass(30_000);
  expect([await rig.statuses(), repository.commits.length]).toEqual([['COMPLETE'], 1]);
  expect(world.daemon.team.store.submissions.lastMerged(agent_id).merge).toMatchObject({
    state: 'merged',
    commit: repository.commits[0].id,
  });
});

test('a message that was stored just before the daemon died is not reported as failed on a full disk', async () => {
  const { rig } = await rigWithAgent();
  const { world } = rig;
  await rig.pass(5000);
  world.disk.onCommit = () => {
    world.killDaemon();
    world.disk.isFull = true;
  };
  const sent = await rig.send('Agent_1', 'once', { timeout_seconds: 0 });
  Object.assign(world.disk, { isFull: false, onCommit() {} });
  expect([await rig.settled(sent), rig.model.prompts()]).toMatchObject([[{ state: 'answered' }], ['once']]);
});

test('a process whose start could not be recorded is ended before another is started', async () => {
  const rig = createRig();
  const { world } = rig;
  await rig.session();
  world.once('started', () => (world.disk.isFull = true));
  expect(await rig.agent()).toMatchObject({ status: 'STARTING' });
  const [first] = world.claudes;
  world.disk.isFull = false;
  await rig.shows({ status: 'ACTIVE' });
  expect([first.exit, world.claudes.length]).toMatchObject([{ code: 143 }, 1]);
});

test('a create whose launch was cut short, and whose process will not end, is no success', async () => {
  const rig = createRig();
  const { world, host } = rig;
  await rig.session();
  host.stopError = operationError('It would not end');
  world.once('started', () => world.killDaemon());
  expect(await rig.call('create_agent', { session_id: 'main' })).toMatchObject(
    failure('OperationError', /would not end/),
  );
});
