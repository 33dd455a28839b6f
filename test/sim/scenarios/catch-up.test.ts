// What a daemon may conclude about agents that went on while it, or its link, was away.
import { expect, test } from 'vitest';
import { bash, createRig, failure, gate, rigWithAgent, say, use } from '../rig.ts';

const AGENT = { agent_name: 'Agent_1' };
const RECONFIGURE = { action: 'resume', claude_config: { permission_mode: 'plan' } };
const REMOTE = { remote: true };

/** The person begins a turn, which lasts until the returned gate is opened. */
async function beginTurn(rig, agent, reply = 'done') {
  const step = gate(say(reply));
  rig.claude(agent).enter(rig.model.cue(step));
  await rig.wait(step.reached);
  return step;
}

/** Agent_1 is in a turn that no daemon has heard of, and its process is frozen. */
async function rigWithUnheardTurn(place) {
  const { rig, agent } = await rigWithAgent(place);
  rig.world.killDaemon();
  const step = await beginTurn(rig, agent);
  const claude = rig.claude(agent);
  claude.freeze();
  return { rig, agent, step, claude };
}

test.each([{ remote: false }, REMOTE])(
  'an agent that a new daemon has not heard from is UNKNOWN, and is not deleted or restarted (%j)',
  async (place) => {
    const { rig, agent, step, claude } = await rigWithUnheardTurn(place);
    const refusal = failure('OperationError', /may be working/);
    expect(await rig.call('delete_agent', AGENT)).toMatchObject(refusal);
    expect(await rig.call('delete_session', { session_id: 'main' })).toMatchObject(refusal);
    expect(await rig.call('control_agent', { ...AGENT, ...RECONFIGURE })).toMatchObject(refusal);
    expect(await rig.call('control_agent', { ...AGENT, action: 'compact' })).toMatchObject(
      failure('OperationError', /it is UNKNOWN/),
    );
    expect(await rig.status()).toMatchObject({
      status: 'UNKNOWN',
      activity: null,
      error: expect.stringContaining('has not reported'),
    });
    await rig.until(() => expect(rig.host.labels.get(agent.agent_id)).toBe('Agent_1 · unknown'));

    claude.thaw();
    await rig.shows({ status: 'ACTIVE', activity: 'working', error: null });
    step.open();
    await rig.shows({ activity: 'idle', last_reply: 'done' });
  },
);

test('an agent that has not reported is listed first', async () => {
  const { rig } = await rigWithAgent();
  rig.claude(await rig.agent()).freeze();
  rig.world.killDaemon();
  expect(await rig.agents()).toMatchObject([
    { agent_name: 'Agent_2', status: 'UNKNOWN' },
    { agent_name: 'Agent_1', status: 'ACTIVE' },
  ]);
});

test('an answer for an agent that has not reported is stored without a wait, and arrives when it does', async () => {
  const { rig, agent } = await rigWithAgent();
  const sent = await rig.ask('Agent_1', rig.model.cue(bash('echo once'), say('done')));
  rig.claude(agent).freeze();
  rig.world.killDaemon();
  await rig.shows({ status: 'UNKNOWN' });
  const answer = { request_id: sent.requests[0].request_id, decision: 'allow' };
  const askedAt = rig.world.time.now();
  expect(await rig.call('respond_to_request', answer)).toMatchObject(failure('TimeoutError', /answer is stored/));
  expect(rig.world.time.now() - askedAt).toBeLessThan(1000);

  rig.claude(agent).thaw();
  await rig.shows({ activity: 'idle', last_reply: 'done' });
  expect(rig.host.commands).toEqual(['echo once']);
});

test('an interrupt reaches a turn that the daemon had not heard of', async () => {
  const { rig, claude } = await rigWithUnheardTurn();
  const sent = await rig.send('Agent_1', 'instead', { when: 'interrupt' });
  claude.thaw();
  expect(await rig.settled(sent)).toMatchObject([{ state: 'answered' }]);
});

test.each([
  ['delete_agent', {}, /is working/],
  ['control_agent', RECONFIGURE, /is in a turn/],
])('a %s that is the first to reach a host waits to hear what its agents are doing', async (tool, input, refusal) => {
  const { rig, agent } = await rigWithAgent(REMOTE);
  await rig.agent();
  rig.world.killDaemon();
  await beginTurn(rig, agent);
  const calls = ['Agent_1', 'Agent_2'].map((agent_name) => rig.call(tool, { agent_name, ...input }));
  expect(await Promise.all(calls)).toMatchObject([failure('OperationError', refusal), { success: true }]);
});

/** An interrupt would have arrived long before the turn is let go. */
async function expectTurnToFinish(rig, step, last_reply) {
  await rig.pass(20_000);
  step.open();
  await rig.shows({ last_reply });
}

test("the person's turn at an agent past its budget outlasts the reconnection of its host", async () => {
  const { rig, agent } = await rigWithAgent(REMOTE, { budget_usd: 0.000001 });
  await rig.ask('Agent_1', 'spend');
  await rig.shows({ held_reason: 'budget' });
  await rig.pass(1000);
  rig.world.killDaemon();
  await rig.converse(agent, rig.model.cue(say('first')));
  const step = await beginTurn(rig, agent, 'second');
  await rig.shows({ activity: 'working' });
  await expectTurnToFinish(rig, step, 'second');
});

test("a budget that was passed while no daemon ran does not end the person's next turn", async () => {
  const { rig, agent } = await rigWithAgent({}, { budget_usd: 0.000001, claude_config: { allowed_tools: ['Bash'] } });
  rig.world.killDaemon();
  await rig.converse(agent, rig.model.cue(bash('true'), say('first')));
  const step = await beginTurn(rig, agent, 'second');
  await rig.shows({ activity: 'working', last_reply: 'first' });
  await expectTurnToFinish(rig, step, 'second');
});

test('an interrupt that waited for a lost link spares a turn that the person began later', async () => {
  const { rig, agent } = await rigWithAgent(REMOTE);
  rig.world.cutLink();
  await rig.shows({ status: 'UNKNOWN' });
  const sent = await rig.send('Agent_1', 'instead', { when: 'interrupt' });
  const step = await beginTurn(rig, agent, 'mine');
  rig.world.restoreLink();
  await rig.shows({ activity: 'working' });
  await rig.pass(20_000);
  step.open();
  await rig.settled(sent);
  expect((await rig.ok('read_agent', AGENT)).messages).toMatchObject([
    { source: 'person', state: 'answered', response: 'mine' },
    { source: 'caller', state: 'answered' },
  ]);
});

test('an interrupt that waited for a lost link still ends an earlier subagent', async () => {
  const { rig, agent } = await rigWithAgent(REMOTE, { claude_config: { allowed_tools: ['Agent'] } });
  await rig.ask('Agent_1', rig.model.cue(use('Agent', { description: 'errand', run_in_background: true })));
  await rig.shows({ background_tasks: [{ type: 'subagent' }] });
  rig.world.cutLink();
  await rig.shows({ status: 'UNKNOWN' });
  await rig.send('Agent_1', 'instead', { when: 'interrupt' });
  await rig.converse(agent, rig.model.cue(say('mine')));
  rig.world.restoreLink();
  await rig.shows({ activity: 'idle', background_tasks: [] });
});

test('a stop that waited for a lost link is finished, and the agent answers again', async () => {
  const { rig, agent } = await rigWithAgent(REMOTE);
  const step = gate();
  await rig.send('Agent_1', rig.model.cue(step));
  await rig.wait(step.reached);
  rig.world.cutLink({ isFrozen: true });
  expect(await rig.call('control_agent', { ...AGENT, action: 'stop' })).toMatchObject(
    failure('OperationError', /finished when the host is back/),
  );
  const claude = rig.claude(agent);
  claude.pressEscape();
  expect(claude.isPaused).toBe(true);
  rig.world.restoreLink();
  await rig.shows({ status: 'STOPPED' });
  expect(await rig.ask('Agent_1', 'next')).toMatchObject({ state: 'answered' });
});

test.each([
  ['a stop ends', 'stopped', 'answered', 'idle'],
  ['parking keeps', 'parked', 'queued', 'paused'],
])('%s the pause of an Esc that was heard while it waited', async (_, wanted, state, activity) => {
  const { rig, agent } = await rigWithAgent({ ...REMOTE, settings: { park_after_minutes: 1 } });
  const { world } = rig;
  const { changes, store } = world.daemon.team;
  const record = () => store.agents.get(agent.agent_id);
  const stopWatching = changes.subscribe(() => record().wanted.type === 'running' || world.cutLink());
  if (wanted === 'stopped') await rig.call('control_agent', { ...AGENT, action: 'stop' });
  await rig.until(() => expect(record().wanted.type).toBe(wanted));
  stopWatching();
  await beginTurn(rig, agent);
  const claude = rig.claude(agent);
  claude.pressEscape();
  expect(claude.isPaused).toBe(true);

  world.restoreLink();
  await rig.shows({ status: 'STOPPED' });
  expect((await rig.ok('read_agent', AGENT)).messages).toMatchObject([{ source: 'person', state: 'interrupted' }]);
  expect(await rig.ask('Agent_1', 'next')).toMatchObject({ state });
  await rig.shows({ status: 'ACTIVE', activity });
});

test('the work of an agent that has not reported is not merged', async () => {
  const rig = createRig();
  rig.claude(await rig.agent({ worktree: true })).freeze();
  rig.world.killDaemon();
  expect(await rig.call('merge_work', AGENT)).toMatchObject(failure('OperationError', /may be working/));
});
