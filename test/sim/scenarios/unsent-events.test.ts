import { expect, test } from 'vitest';
import { createRig, failure, gate, rigWithAgent, say } from '../rig.ts';
import { TRUST_DIALOG } from '../world/claude.ts';

const AGENT = { agent_name: 'Agent_1' };
const ANSWERED = [{ state: 'answered', response: 'the reply' }];

const filesOf = (rig, { agent_id }) => rig.host.launchFiles.get(agent_id);
const leaves = (rig, agent, text) => rig.until(() => expect(filesOf(rig, agent).unsent).toContain(text));
const exitInTab = (rig, agent) => rig.wait(rig.claude(agent).leave({ byPerson: true }));

/** Agent_1 has answered a message while `goAway` kept the daemon from hearing of it. */
async function rigWithUnheardReply(place, goAway) {
  const { rig, agent } = await rigWithAgent(place);
  const step = gate(say('the reply'));
  const sent = await rig.send('Agent_1', rig.model.cue(step));
  await rig.wait(step.reached);
  goAway(rig.world);
  step.open();
  await rig.until(() => expect(rig.claude(agent).turn).toBeNull());
  return { rig, agent, sent };
}

test.each([{ isFrozen: false }, { isFrozen: true }])(
  "a reply outlasts the person's exit behind a lost link (%j)",
  async (fault) => {
    const { rig, agent, sent } = await rigWithUnheardReply({ remote: true }, (world) => world.cutLink(fault));
    await exitInTab(rig, agent);
    rig.world.restoreLink();
    await rig.shows({ status: 'STOPPED' });
    expect(await rig.settled(sent)).toMatchObject(ANSWERED);
  },
);

test('one malformed event does not take the reply behind it along', async () => {
  const { rig, agent, sent } = await rigWithUnheardReply({}, (world) => world.killDaemon());
  await exitInTab(rig, agent);
  const files = filesOf(rig, agent);
  const left = JSON.parse(files.unsent);
  files.unsent = JSON.stringify({ ...left, events: [{ type: 'usage' }, ...left.events] });
  expect(await rig.settled(sent)).toMatchObject(ANSWERED);
});

test('an Esc that is first heard of during a stop does not pause the next process', async () => {
  const { rig, agent } = await rigWithAgent();
  const step = gate();
  await rig.send('Agent_1', rig.model.cue(step));
  await rig.wait(step.reached);
  rig.world.killDaemon();
  rig.claude(agent).pressEscape();
  await leaves(rig, agent, '"paused"');
  rig.claude(agent).freeze();
  await rig.control('stop');
  expect(await rig.ask('Agent_1', 'next')).toMatchObject({ state: 'answered' });
});

test('a damaged file of unsent events does not keep the agent from restarting', async () => {
  const { rig, agent } = await rigWithAgent();
  filesOf(rig, agent).unsent = '{"runId":';
  rig.claude(agent).kill();
  await rig.shows({ activity: 'idle', warnings: [expect.stringContaining('restarted')] });
  expect(new Set(rig.world.defects.splice(0).map(({ name }) => name))).toEqual(new Set(['SyntaxError']));
});

/** A worktree agent in its first turn, whose start-up dialog the person answered while no daemon ran. */
async function rigWithUnheardStart() {
  const rig = createRig();
  rig.host.trustsProject = false;
  const agent = await rig.agent({ worktree: true });
  rig.world.killDaemon();
  const claude = rig.claude(agent);
  claude.choose(TRUST_DIALOG.text, 'Yes, I trust this folder');
  claude.enter(rig.model.cue(gate()));
  await leaves(rig, agent, 'hello');
  return { rig, claude };
}

test('an agent that finished starting while no daemon ran is not deleted in its first turn', async () => {
  const { rig } = await rigWithUnheardStart();
  expect(await rig.call('delete_agent', AGENT)).toMatchObject(failure('OperationError', /is working/));
});

test('an agent that started unheard and then hangs is UNKNOWN, and is not deleted', async () => {
  const { rig, claude } = await rigWithUnheardStart();
  claude.freeze();
  expect(await rig.status()).toMatchObject({ status: 'UNKNOWN' });
  expect(await rig.call('delete_agent', AGENT)).toMatchObject(failure('OperationError', /may be working/));
});

test('the work of an agent that started and ended while no daemon ran is kept', async () => {
  const { rig, claude } = await rigWithUnheardStart();
  const { repository } = rig.host;
  const edit = { file: 'made', content: '' };
  repository.write(claude.launch.workingDirectory, edit);
  await rig.wait(claude.leave({ byPerson: true }));
  expect(await rig.call('delete_agent', AGENT)).toMatchObject(failure('OperationError', /unmerged changes/));
  const { kept_branch } = await rig.ok('delete_agent', { ...AGENT, force: true });
  expect(repository.branches.get(kept_branch)).toEqual([edit]);
});
