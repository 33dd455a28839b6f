import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { freezableAgent } from '../support/frozen-agent.ts';
import {
  bash,
  createRig,
  failure,
  gate,
  isRunning,
  rigWithAgent,
  say,
  untrustedRig,
  writeFile,
} from '../support/harness.ts';
import { withRepository } from '../support/repository.ts';

const AGENT = { agent_name: 'Agent_1' };

const unsentFile = (rig, { agent_id }) => join(rig.state, 'agents', agent_id, 'unsent.json');
const unsent = (rig, agent) => (existsSync(unsentFile(rig, agent)) ? readFileSync(unsentFile(rig, agent), 'utf8') : '');

async function exitInTab(person, { process_id }) {
  await person.enter('/exit');
  await expect.poll(() => isRunning(process_id)).toBe(false);
}

/** Agent_1 has answered a message while `goAway` kept the daemon from hearing of it. */
async function rigWithUnheardReply(place, goAway) {
  const { rig, agent, person } = await rigWithAgent(place);
  const step = gate(say('the reply'));
  const sent = await rig.send('Agent_1', rig.model.cue(step));
  await step.reached;
  await goAway(rig);
  step.open();
  await person.sees('● the reply');
  return { rig, agent, person, sent };
}

const stopDaemon = (rig) => rig.cli(['daemon', 'stop']);
const ANSWERED = [{ state: 'answered', response: 'the reply' }];

test('a reply that no daemon heard outlasts a crash', async () => {
  const { rig, agent, sent } = await rigWithUnheardReply({}, stopDaemon);
  await expect.poll(() => unsent(rig, agent)).toContain('turn_ended');
  process.kill(agent.process_id, 'SIGKILL');
  expect(await rig.settled(sent)).toMatchObject(ANSWERED);
  expect(await rig.ask('Agent_1', 'next')).toMatchObject({ state: 'answered' });
  expect(rig.model.prompts()).toHaveLength(2);
});

test.each(['cut', 'freeze'])("a reply outlasts the person's exit behind a link's %s", async (fault) => {
  const { rig, agent, person, sent } = await rigWithUnheardReply({ remote: true }, ({ sshd }) => sshd[fault]());
  await exitInTab(person, agent);
  rig.sshd.restore();
  await expect.poll(rig.status).toMatchObject({ status: 'STOPPED' });
  expect(await rig.settled(sent)).toMatchObject(ANSWERED);
});

test('one malformed event does not take the reply behind it along', async () => {
  const { rig, agent, person, sent } = await rigWithUnheardReply({}, stopDaemon);
  await exitInTab(person, agent);
  const left = JSON.parse(unsent(rig, agent));
  writeFile(unsentFile(rig, agent), JSON.stringify({ ...left, events: [{ type: 'usage' }, ...left.events] }));
  expect(await rig.settled(sent)).toMatchObject(ANSWERED);
});

test('an Esc that is first heard of during a stop does not pause the next process', async () => {
  const rig = await createRig();
  const { agent, freeze } = await freezableAgent(rig);
  const step = gate();
  await rig.send('Agent_1', rig.model.cue(step));
  await step.reached;
  await stopDaemon(rig);
  await rig.person(agent).press('Escape');
  await expect.poll(() => unsent(rig, agent)).toContain('"paused"');
  freeze();
  await rig.control('stop');
  expect(await rig.ask('Agent_1', 'next')).toMatchObject({ state: 'answered' });
});

test('a damaged file of unsent events does not keep the agent from restarting', async () => {
  const { rig, agent } = await rigWithAgent();
  writeFile(unsentFile(rig, agent), '{"runId":');
  process.kill(agent.process_id, 'SIGKILL');
  await expect.poll(rig.status).toMatchObject({ activity: 'idle', warnings: [expect.stringContaining('restarted')] });
});

/** A worktree agent whose start-up dialog the person answered while no daemon ran. */
async function rigWithUnheardStart(session = {}) {
  const rig = withRepository(await untrustedRig());
  await rig.session(session);
  const { agent, freeze } = await freezableAgent(rig, rig.worker);
  await rig.cli(['daemon', 'stop']);
  const person = rig.person(agent);
  await person.trustFolder();
  await person.sees('accept edits on');
  return { rig, agent, person, freeze };
}

test('an agent that finished starting while no daemon ran is not deleted in its first turn', async () => {
  const { rig, person } = await rigWithUnheardStart();
  const step = gate();
  await person.enter(rig.model.cue(step));
  await step.reached;
  expect(await rig.call('delete_agent', AGENT)).toMatchObject(failure('OperationError', /is working/));
});

test('the work of an agent that started and ended while no daemon ran is kept', async () => {
  const { rig, agent, person } = await rigWithUnheardStart();
  writeFile(join(rig.project, '.git/info/exclude'), '.env\n');
  await person.enter(rig.model.cue(bash('touch made .env'), say('done')));
  await person.sees('● done');
  await exitInTab(person, agent);
  expect(await rig.call('delete_agent', AGENT)).toMatchObject(failure('OperationError', /1 uncommitted file/));
  expect(await rig.ok('delete_agent', { ...AGENT, force: true })).toMatchObject({
    kept: [expect.stringContaining('.env')],
  });
  expect(rig.git(rig.project, 'ls-tree', '--name-only', agent.branch)).toContain('made');
});

test('an agent that started unheard and then hangs is UNKNOWN, and is not deleted', async () => {
  const { rig, agent, person, freeze } = await rigWithUnheardStart();
  const step = gate();
  await person.enter(rig.model.cue(step));
  await step.reached;
  await expect.poll(() => unsent(rig, agent)).toContain('hello');
  freeze();
  expect(await rig.status()).toMatchObject({ status: 'UNKNOWN' });
  expect(await rig.call('delete_agent', AGENT)).toMatchObject(failure('OperationError', /may be working/));
});

test('an agent that started and ended unheard is resumed in its conversation, and not set up again', async () => {
  const { rig, agent, person } = await rigWithUnheardStart({ setup_command: 'echo template > .env' });
  writeFile(join(rig.project, '.git/info/exclude'), '.env\nnotes.db\n');
  await person.enter(rig.model.cue(bash('echo precious | tee .env notes.db'), say('done')));
  await person.sees('● done');
  await exitInTab(person, agent);
  await expect.poll(rig.status).toMatchObject({ status: 'STOPPED', last_reply: 'done' });

  await rig.person(await rig.control('resume')).sees('● done');
  expect(readFileSync(join(agent.working_directory, '.env'), 'utf8')).toBe('precious\n');
  expect((await rig.ok('delete_agent', AGENT)).kept).toEqual([expect.stringMatching(/2 changed ignored files/)]);
});
