import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { openStore } from '../../src/store/store.ts';
import { freezableAgent } from '../support/frozen-agent.ts';
import { bash, createRig, failure, gate, rigWithAgent, say, use } from '../support/harness.ts';
import { withRepository } from '../support/repository.ts';

const AGENT = { agent_name: 'Agent_1' };

/** Agent_1 is in a turn that no daemon has heard of, and its process is frozen until `thaw`. */
async function rigWithUnheardTurn(place) {
  const rig = await createRig(place);
  const { agent, freeze, thaw } = await freezableAgent(rig);
  await rig.cli(['daemon', 'stop']);
  const step = gate(say('done'));
  await rig.person(agent).enter(rig.model.cue(step));
  await step.reached;
  freeze();
  return { rig, agent, step, thaw };
}

const RECONFIGURE = { action: 'resume', claude_config: { permission_mode: 'plan' } };

test.each([{ remote: false }, { remote: true }])(
  'an agent that a new daemon has not heard from is UNKNOWN, and is not deleted or restarted (%j)',
  async (place) => {
    const { rig, agent, step, thaw } = await rigWithUnheardTurn(place);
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
    await expect.poll(() => rig.tmux('show-options', '-t', `=${agent.agent_id}:`)).toContain('Agent_1 · unknown');

    thaw();
    await expect.poll(rig.status).toMatchObject({ status: 'ACTIVE', activity: 'working', error: null });
    step.open();
    await expect.poll(rig.status).toMatchObject({ activity: 'idle', last_reply: 'done' });
  },
);

test('an agent that has not reported is listed first', async () => {
  const { rig } = await rigWithAgent();
  const { freeze } = await freezableAgent(rig);
  freeze();
  await rig.cli(['daemon', 'stop']);
  await expect.poll(rig.agents).toMatchObject([
    { agent_name: 'Agent_2', status: 'UNKNOWN' },
    { agent_name: 'Agent_1', status: 'ACTIVE' },
  ]);
});

test('an answer for an agent that has not reported is stored without a wait, and arrives when it does', async () => {
  const rig = await createRig();
  const { freeze, thaw } = await freezableAgent(rig);
  const sent = await rig.ask('Agent_1', rig.model.cue(bash('echo once >> log'), say('done')));
  freeze();
  await rig.cli(['daemon', 'stop']);
  await expect.poll(rig.status).toMatchObject({ status: 'UNKNOWN' });
  const answer = { request_id: sent.requests[0].request_id, decision: 'allow' };
  let result;
  void rig.call('respond_to_request', answer).then((returned) => (result = returned));
  // The poll gives up long before the call's own wait for a settled request would.
  await expect.poll(() => result).toMatchObject(failure('TimeoutError', /answer is stored/));

  thaw();
  await expect.poll(rig.status).toMatchObject({ activity: 'idle', last_reply: 'done' });
  expect(readFileSync(join(rig.project, 'log'), 'utf8')).toBe('once\n');
});

test('an interrupt reaches a turn that the daemon had not heard of', async () => {
  const { rig, thaw } = await rigWithUnheardTurn({ remote: false });
  const sent = await rig.send('Agent_1', 'instead', { when: 'interrupt' });
  thaw();
  expect(await rig.settled(sent)).toMatchObject([{ state: 'answered' }]);
});

test.each([
  ['delete_agent', {}, /is working/],
  ['control_agent', RECONFIGURE, /is in a turn/],
])('a %s that is the first to reach a host waits to hear what its agents are doing', async (tool, input, refusal) => {
  const { rig, person } = await rigWithAgent({ remote: true });
  await rig.agent();
  await rig.cli(['daemon', 'stop']);
  const step = gate();
  await person.enter(rig.model.cue(step));
  await step.reached;
  const calls = ['Agent_1', 'Agent_2'].map((agent_name) => rig.call(tool, { agent_name, ...input }));
  expect(await Promise.all(calls)).toMatchObject([failure('OperationError', refusal), { success: true }]);
});

test("the person's turn at an agent past its budget outlasts the reconnection of its host", async () => {
  const { rig, person } = await rigWithAgent({ remote: true }, { budget_usd: 0.000001 });
  await rig.ask('Agent_1', 'spend');
  await expect.poll(rig.status).toMatchObject({ held_reason: 'budget' });
  await rig.cli(['daemon', 'stop']);
  await person.enter(rig.model.cue(say('first')));
  await person.sees('● first');
  const step = gate(say('second'));
  await person.enter(rig.model.cue(step));
  await step.reached;
  await expect.poll(rig.status).toMatchObject({ activity: 'working' });
  step.open();
  await expect.poll(rig.status).toMatchObject({ last_reply: 'second' });
});

test("a budget that was passed while no daemon ran does not end the person's next turn", async () => {
  const { rig, person } = await rigWithAgent({}, { budget_usd: 0.000001, claude_config: { allowed_tools: ['Bash'] } });
  await rig.cli(['daemon', 'stop']);
  await person.enter(rig.model.cue(bash('true'), say('first')));
  await person.sees('● first');
  const step = gate(say('second'));
  await person.enter(rig.model.cue(step));
  await step.reached;
  await expect.poll(rig.status).toMatchObject({ activity: 'working', last_reply: 'first' });
  step.open();
  await expect.poll(rig.status).toMatchObject({ last_reply: 'second' });
});

test('an interrupt that waited for a lost link spares a turn that the person began later', async () => {
  const { rig, person } = await rigWithAgent({ remote: true });
  rig.sshd.cut();
  await expect.poll(rig.status).toMatchObject({ status: 'UNKNOWN' });
  const sent = await rig.send('Agent_1', 'instead', { when: 'interrupt' });
  const step = gate(say('mine'));
  await person.enter(rig.model.cue(step));
  await step.reached;
  rig.sshd.restore();
  await expect.poll(rig.status).toMatchObject({ activity: 'working' });
  step.open();
  await rig.settled(sent);
  expect((await rig.ok('read_agent', AGENT)).messages).toMatchObject([
    { source: 'person', state: 'answered', response: 'mine' },
    { source: 'caller', state: 'answered' },
  ]);
});

test('an interrupt that waited for a lost link still ends an earlier subagent', async () => {
  const { rig, person } = await rigWithAgent({ remote: true });
  const endless = gate();
  const errand = { description: 'errand', prompt: rig.model.cue(endless), run_in_background: true };
  await rig.ask('Agent_1', rig.model.cue(use('Agent', errand)));
  await endless.reached;
  await expect.poll(rig.status).toMatchObject({ background_tasks: [{ type: 'subagent' }] });
  rig.sshd.cut();
  await expect.poll(rig.status).toMatchObject({ status: 'UNKNOWN' });
  await rig.send('Agent_1', 'instead', { when: 'interrupt' });
  await person.enter(rig.model.cue(say('mine')));
  await person.sees('● mine');
  rig.sshd.restore();
  await expect.poll(rig.status).toMatchObject({ activity: 'idle', background_tasks: [] });
});

test('a stop that waited for a lost link is finished, and the agent answers again', async () => {
  const { rig, person } = await rigWithAgent({ remote: true });
  const step = gate();
  await rig.send('Agent_1', rig.model.cue(step));
  await step.reached;
  rig.sshd.freeze();
  expect(await rig.call('control_agent', { ...AGENT, action: 'stop' })).toMatchObject(
    failure('OperationError', /finished when the host is back/),
  );
  await person.press('Escape');
  await person.sees('Interrupted');
  rig.sshd.restore();
  await expect.poll(rig.status).toMatchObject({ status: 'STOPPED' });
  expect(await rig.ask('Agent_1', 'next')).toMatchObject({ state: 'answered' });
});

test.each([
  ['a stop ends', false, 'answered', 'idle'],
  ['parking keeps', true, 'queued', 'paused'],
])('%s the pause of an Esc that was heard while it waited', async (_, parked, state, activity) => {
  const { rig } = await rigWithAgent();
  await rig.cli(['daemon', 'stop']);
  // Whether a returning host's Esc or the step comes first cannot be arranged, so the test writes the outcome.
  const store = openStore(join(rig.state, 'muster.db'));
  store.agents.save({ ...store.agents.named('Agent_1'), step: { type: 'stop' }, parked, paused: true });
  store.close();
  await expect.poll(rig.status).toMatchObject({ status: 'STOPPED' });
  expect(await rig.ask('Agent_1', 'next')).toMatchObject({ state });
  await expect.poll(rig.status).toMatchObject({ status: 'ACTIVE', activity });
});

test('the work of an agent that has not reported is not merged', async () => {
  const rig = withRepository(await createRig());
  const { freeze } = await freezableAgent(rig, rig.worker);
  freeze();
  await rig.cli(['daemon', 'stop']);
  expect(await rig.call('merge_work', AGENT)).toMatchObject(failure('OperationError', /may be working/));
});
