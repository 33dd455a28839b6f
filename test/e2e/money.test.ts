import { expect, test } from 'vitest';
import { bash, failure, gate, rigWithAgent } from '../support/harness.ts';

test('an agent that passes its budget is interrupted, and takes nothing more until the budget is raised, even with no daemon', async () => {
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
  await rig.control('resume', 'Agent_1', { budget_usd: cost_usd + 0.2 });
  expect(await rig.settled(held)).toMatchObject([{ state: 'answered' }]);
  // The resumed conversation's earlier cost is not counted twice.
  expect((await rig.status()).cost_usd - cost_usd).toSatisfy((added) => added > 0 && added < 0.05);

  const dear = { ...bash('sleep 30'), inputTokens: 100_000 };
  const first = gate(dear);
  const callsBefore = rig.model.calls.length;
  const sent = await rig.send('Agent_1', rig.model.cue(first, dear, dear));
  await rig.cli(['daemon', 'stop']);
  await person.sees('esc to interrupt');
  first.open();
  await expect.poll(person.screen).not.toContain('esc to interrupt');
  expect([rig.model.calls.length - callsBefore, (await rig.settled(sent))[0].state]).toEqual([1, 'interrupted']);
});
