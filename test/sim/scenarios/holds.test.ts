// An agent's queue and its task while the model fails.
import { expect, test } from 'vitest';
import { COMPLETE } from '../../support/repository.ts';
import { createRig, gate, overloaded, rigWithAgent, say } from '../rig.ts';

const messagesOf = async (rig) => (await rig.ok('read_agent', { agent_name: 'Agent_1' })).messages;
const addTask = (rig, description) =>
  rig.ok('add_tasks', { session_id: 'main', tasks: [{ title: 'Bake', description }] });

async function holdBy(rig, error) {
  rig.model.failAll(error);
  const met = await rig.ask('Agent_1', 'meets the error');
  const held = await rig.ask('Agent_1', 'held back');
  expect([met.state, held.state, held.timed_out]).toEqual(['failed', 'queued', false]);
  return held;
}

test('an expired login holds the queue with one remedy and no restart, until the model answers again', async () => {
  const { rig, agent } = await rigWithAgent();
  const held = await holdBy(rig, { status: 401, message: 'token expired' });
  expect(await rig.status()).toMatchObject({
    activity: 'held',
    held_reason: 'login',
    held_until: null,
    warnings: [expect.stringContaining('claude auth login')],
  });
  rig.model.failAll(null);
  await rig.until(async () => expect(await rig.settled(held)).toMatchObject([{ state: 'answered' }]), 60_000);
  expect(await rig.status()).toMatchObject({ activity: 'idle', process_id: agent.process_id });
  expect(rig.model.prompts()).toEqual(['meets the error', 'held back']);
});

test('a limit that still stands uses up no queued message, outlasts a crash, and resume tries at once', async () => {
  const { rig, agent } = await rigWithAgent();
  const held = await holdBy(rig, { status: 429, message: 'slow down' });
  rig.claude(agent).kill();
  await rig.until(() => expect(rig.model.errands).toMatchObject([{ prompt: 'probe' }]), 60_000);
  await rig.pass(1000);
  expect(await rig.status()).toMatchObject({ activity: 'held', held_reason: 'usage_limit', queued_messages: 1 });
  rig.model.failAll(null);
  await rig.control('resume');
  expect(await rig.settled(held)).toMatchObject([{ state: 'answered' }]);
  expect(rig.model.errands).toHaveLength(1);
});

test('turns that an outage cuts off do not count against their task', async () => {
  const rig = createRig();
  await rig.session();
  // Probes pass, so each time the task is given again.
  const failures = [overloaded, { status: 503, message: 'Unavailable' }, { status: 500, message: 'Broken' }];
  await addTask(
    rig,
    rig.model.cue(() => failures.shift() ?? COMPLETE, say('Done.')),
  );
  await rig.agent({ take_tasks: true });
  await rig.until(async () =>
    expect((await rig.ok('list_tasks', { session_id: 'main' })).tasks).toMatchObject([{ status: 'COMPLETE' }]),
  );
  expect((await messagesOf(rig)).filter(({ state }) => state === 'failed')).toHaveLength(3);
});

test("a check's feedback outlasts an outage, and a task that is interrupted during one does not go on", async () => {
  const rig = createRig({ fallback: () => overloaded });
  await rig.session({ check_command: 'check' });
  rig.host.judge = () => ({ passed: false, log: 'WIDGET_FAILED' });
  const repeated = gate(overloaded);
  const steps = [() => COMPLETE, repeated];
  await addTask(
    rig,
    rig.model.cue(() => steps.shift()?.() ?? overloaded, say('Done.')),
  );
  await rig.agent({ take_tasks: true });
  await rig.wait(repeated.reached);
  expect(rig.model.calls.at(-1).prompt).toMatch(/You were working on this task[^]*WIDGET_FAILED/);
  rig.model.failAll(overloaded);
  repeated.open();
  await rig.shows({ held_reason: 'outage' });
  await rig.control('interrupt');
  rig.model.failAll(null);
  await rig.shows({ activity: 'idle' });
  await rig.pass(60_000);
  expect(await messagesOf(rig)).toHaveLength(3);
});
