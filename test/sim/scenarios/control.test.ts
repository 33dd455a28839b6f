import { expect, test } from 'vitest';
import { QUIET } from '../../../src/core/agent/run.ts';
import { createRig, failure, gate, rigWithAgent, say } from '../rig.ts';

const control = (rig, action, more = {}) => rig.call('control_agent', { agent_name: 'Agent_1', action, ...more });

test('a message that interrupts jumps the queue', async () => {
  const { rig } = await rigWithAgent();
  const sent = await rig.send('Agent_1', rig.model.cue(gate()));
  const queued = await rig.send('Agent_1', 'queued');
  expect(await rig.ask('Agent_1', 'urgent', { when: 'interrupt' })).toMatchObject({ state: 'answered' });
  expect(await rig.settled(sent, queued)).toMatchObject([{ state: 'interrupted' }, { state: 'answered' }]);
  expect(rig.model.prompts().slice(1)).toEqual(['urgent', 'queued']);
});

test('cancel_queued empties the queue and leaves the turn alone; compact wants an idle agent', async () => {
  const { rig } = await rigWithAgent();
  const step = gate(say('done'));
  const sent = [
    await rig.send('Agent_1', rig.model.cue(step)),
    await rig.send('Agent_1', 'one'),
    await rig.send('Agent_1', 'two'),
  ];
  expect(await rig.control('cancel_queued')).toMatchObject({
    cancelled_messages: 2,
    queued_messages: 0,
    activity: 'working',
  });
  expect(await control(rig, 'compact')).toMatchObject(failure('OperationError', /only when idle/));
  step.open();
  expect((await rig.settled(...sent)).map(({ state }) => state)).toEqual(['answered', 'cancelled', 'cancelled']);
});

test('options go only with resume, which holds them to the level and otherwise leaves a running agent alone', async () => {
  const { rig, agent } = await rigWithAgent();
  expect(await control(rig, 'stop', { budget_usd: 1 })).toMatchObject(
    failure('ValidationError', /go with the action resume/),
  );
  expect(await control(rig, 'resume', { claude_config: { permission_mode: 'bypassPermissions' } })).toMatchObject(
    failure('SecurityError', /LOW/),
  );
  expect(await rig.control('resume')).toMatchObject({ process_id: agent.process_id });
});

test('idle agents park when asked, but not one with a draft or a background task', async () => {
  const rig = createRig();
  rig.claude(await rig.agent()).hasDraft = true;
  const backgroundTasks = [{ id: 'b1', type: 'shell', description: 'sleep 600' }];
  rig.claude(await rig.agent()).bridge.emit({ type: 'live', state: { ...QUIET, backgroundTasks } });
  await rig.agent();
  await rig.ask('Agent_3', 'remember PELICAN');
  rig.world.configure({ park_after_minutes: 0.02 });
  await rig.until(async () =>
    expect(await rig.status('Agent_3')).toMatchObject({ status: 'STOPPED', attach_command: null }),
  );
  await rig.pass(60_000);
  expect((await rig.agents()).map(({ status }) => status)).toEqual(['ACTIVE', 'ACTIVE', 'STOPPED']);

  expect(await rig.ask('Agent_3', 'awake?')).toMatchObject({ state: 'answered' });
  expect(rig.model.calls.at(-1).history).toContain('PELICAN');
});

test('where only the person approves, a caller cannot lift a restriction by resuming', async () => {
  const { rig } = await rigWithAgent(
    { settings: { approvals: 'person' } },
    { claude_config: { disallowed_tools: ['Bash'] } },
  );
  expect(await control(rig, 'resume', { claude_config: { disallowed_tools: [] } })).toMatchObject(
    failure('SecurityError', /lift a restriction/),
  );
  expect(await control(rig, 'resume', { claude_config: { disallowed_tools: ['Bash', 'Write'] } })).toMatchObject({
    success: true,
  });
});
