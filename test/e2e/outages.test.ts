import { expect, test } from 'vitest';
import { createRig, gate, offline, overloaded, rigWithAgent, say } from '../support/harness.ts';
import { COMPLETE, withRepository } from '../support/repository.ts';

const ONE_RETRY = { settings: { agent_env: { CLAUDE_CODE_MAX_RETRIES: '1' } } };

test('without a network the status says what it waits for, and the queue goes on afterwards', async () => {
  const { rig } = await rigWithAgent(ONE_RETRY);
  const retry = gate(offline);
  const tries = [offline];
  rig.model.failAll(() => tries.shift() ?? retry());
  const cut = await rig.send('Agent_1', 'CUT');
  const next = await rig.send('Agent_1', 'next');
  await expect.poll(rig.status).toMatchObject({
    activity: 'working',
    silent_seconds: expect.any(Number),
    warnings: [expect.stringContaining('has failed 1 time, and Claude Code is trying again')],
  });
  retry.open();
  await expect.poll(rig.status).toMatchObject({
    activity: 'held',
    held_reason: 'outage',
    silent_seconds: null,
    queued_messages: 1,
    warnings: [expect.stringContaining('when the model answers')],
  });
  rig.model.failAll(null);
  await expect.poll(() => rig.settled(cut, next)).toMatchObject([{ state: 'failed' }, { state: 'answered' }]);
  // Claude Code sends the failed prompt again with the next one.
  expect(rig.model.calls.at(-1)).toMatchObject({
    prompt: 'next',
    history: expect.stringMatching(/Do not carry on/),
  });
});

test('turns that an outage cuts off do not count against their task', async () => {
  const rig = withRepository(await createRig(ONE_RETRY));
  // Probes pass, so each time the task is given again.
  const failures = [overloaded, { status: 503, message: 'Unavailable' }, { status: 500, message: 'Broken' }];
  await rig.addTasks({ title: 'Bake', description: rig.model.cue(() => failures.shift() ?? COMPLETE, say('Done.')) });
  await rig.agent({ take_tasks: true });
  await expect.poll(rig.statuses, { timeout: 60_000, interval: 250 }).toEqual(['COMPLETE']);
  const { messages } = await rig.ok('read_agent', { agent_name: 'Agent_1' });
  expect(messages.filter(({ state }) => state === 'failed')).toHaveLength(3);
});

test("a check's feedback outlasts an outage, and a task that is interrupted during one does not go on", async () => {
  const rig = withRepository(await createRig({ ...ONE_RETRY, fallback: () => overloaded }));
  await rig.session({ check_command: 'echo WIDGET_FAILED; false' });
  const repeated = gate(overloaded);
  const steps = [() => COMPLETE, repeated];
  await rig.addTasks({
    title: 'Bake',
    description: rig.model.cue(() => steps.shift()?.() ?? overloaded, say('Done.')),
  });
  await rig.agent({ take_tasks: true });
  await repeated.reached;
  expect(rig.model.calls.at(-1).prompt).toMatch(/You were working on this task[^]*WIDGET_FAILED/);
  rig.model.failAll(overloaded);
  repeated.open();
  await expect.poll(rig.status).toMatchObject({ held_reason: 'outage' });
  await rig.control('interrupt');
  rig.model.failAll(null);
  await expect.poll(rig.status).toMatchObject({ activity: 'idle' });
  await rig.ok('wait_for_agents');
  expect((await rig.ok('read_agent', { agent_name: 'Agent_1' })).messages).toHaveLength(3);
});
