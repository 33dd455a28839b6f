import { expect, test } from 'vitest';
import { bash, failure, gate, rigWithAgent } from '../support/harness.ts';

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
  await expect.poll(() => rig.settled(held), { timeout: 60_000, interval: 250 }).toMatchObject([{ state: 'answered' }]);
  expect(await rig.status()).toMatchObject({ activity: 'idle', process_id: agent.process_id });
  expect(rig.model.prompts()).toEqual(['meets the error', 'held back']);
});

test('a limit that still stands uses up no queued message, outlasts a crash, and resume tries at once', async () => {
  const { rig, agent } = await rigWithAgent();
  const held = await holdBy(rig, { status: 429, message: 'slow down' });
  process.kill(agent.process_id, 'SIGKILL');
  await expect.poll(() => rig.model.errands.some(({ prompt }) => prompt === 'ok'), { timeout: 60_000 }).toBe(true);
  expect(await rig.status()).toMatchObject({ activity: 'held', held_reason: 'usage_limit', queued_messages: 1 });
  rig.model.failAll(null);
  await rig.control('resume');
  expect(await rig.settled(held)).toMatchObject([{ state: 'answered' }]);
});

test('an agent that passes its budget is interrupted, and takes nothing more until the budget is raised', async () => {
  const { rig, person } = await rigWithAgent({}, { budget_usd: 0.2 });
  expect(await rig.ask('Agent_1', 'cheap')).toMatchObject({ state: 'answered' });
  const costly = await rig.ask('Agent_1', rig.model.cue({ ...bash('sleep 5'), inputTokens: 100_000 }, gate()));
  expect(costly.state).toBe('interrupted');
  await rig.ok('wait_for_agents');
  const held = await rig.ask('Agent_1', 'held back');
  expect(held).toMatchObject({ state: 'queued', warnings: [expect.stringContaining('budget_usd')] });
  const { cost_usd } = await rig.status();
  expect(await rig.status()).toMatchObject({ activity: 'held', held_reason: 'budget', budget_usd: 0.2 });

  await person.enter('the person may still ask');
  await expect
    .poll(async () => (await rig.ok('read_agent', { agent_name: 'Agent_1' })).messages[0])
    .toMatchObject({ source: 'person', state: 'answered' });
  await rig.control('stop');
  expect(await rig.call('control_agent', { agent_name: 'Agent_1', action: 'resume' })).toMatchObject(
    failure('OperationError', /higher budget_usd/),
  );
  await rig.control('resume', 'Agent_1', { budget_usd: 5 });
  expect(await rig.settled(held)).toMatchObject([{ state: 'answered' }]);
  // The resumed conversation's earlier cost is not counted twice.
  expect((await rig.status()).cost_usd - cost_usd).toSatisfy((added) => added > 0 && added < 0.05);
});

test('the budget holds while the daemon is stopped', async () => {
  const { rig, person } = await rigWithAgent({}, { budget_usd: 0.2 });
  const costly = { ...bash('sleep 30'), inputTokens: 100_000 };
  const first = gate(costly);
  const sent = await rig.send('Agent_1', rig.model.cue(first, costly, costly));
  await rig.cli(['daemon', 'stop']);
  await person.sees('esc to interrupt');
  first.open();
  await expect.poll(person.screen).not.toContain('esc to interrupt');
  expect([rig.model.calls.length, (await rig.settled(sent))[0].state]).toEqual([1, 'interrupted']);
});
