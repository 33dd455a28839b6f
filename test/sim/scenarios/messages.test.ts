import { expect, test } from 'vitest';
import { createRig, failure, gate, rigWithAgent, say } from '../rig.ts';

test('a send returns on delivery to an idle agent, and at once to a busy one', async () => {
  const { rig } = await rigWithAgent();
  const slow = gate(say('first'));
  const first = await rig.send('Agent_1', rig.model.cue(slow));
  expect(first).toMatchObject({ state: 'delivered', message_delivered: true, timed_out: false, response: null });
  const text = rig.model.cue(say('second'));
  const second = await rig.send('Agent_1', text, { idempotency_key: 'k' });
  expect(second).toMatchObject({ state: 'queued', message_delivered: false, delivery_timestamp: null });
  expect(await rig.status()).toMatchObject({ activity: 'working', queued_messages: 1 });

  const again = await rig.ask('Agent_1', text, { idempotency_key: 'k', timeout_seconds: 0.1 });
  expect(again).toMatchObject({ message_id: second.message_id, timed_out: true });
  expect(
    await rig.call('send_message_to_agent', { agent_name: 'Agent_1', message: 'other', idempotency_key: 'k' }),
  ).toMatchObject(failure('ValidationError', second.message_id));
  slow.open();
  expect((await rig.settled(first, second)).map(({ response }) => response)).toEqual(['first', 'second']);
  expect(rig.model.turns()).toHaveLength(2);
  expect(await rig.status()).toMatchObject({ activity: 'idle', queued_messages: 0, last_reply: 'second' });
});

test('nothing meant for Agent_1 reaches Agent_10', async () => {
  const rig = createRig();
  const [, ten] = await Promise.all([rig.agent({ agent_name: 'Agent_1' }), rig.agent({ agent_name: 'Agent_10' })]);
  await rig.ok('delete_agent', { agent_name: 'Agent_1' });
  for (const [tool, more] of [
    ['send_message_to_agent', { message: 'hi' }],
    ['clear_agent_conversation'],
    ['delete_agent'],
    ['read_agent', { screen: true }],
  ]) {
    expect(await rig.call(tool, { agent_name: 'Agent_1', ...more })).toMatchObject({
      ...failure('ValidationError', /no agent Agent_1\./),
      agent_name: 'Agent_1',
    });
  }
  expect(await rig.status('Agent_10')).toMatchObject({ activity: 'idle', process_id: ten.process_id });
  expect(rig.model.calls).toEqual([]);
});

test('waits end for any or all, and a cursor counts only what is newer', async () => {
  const rig = createRig();
  await Promise.all([rig.agent(), rig.agent()]);
  const gates = [gate(say('one')), gate(say('two'))];
  const sent = [await rig.send('Agent_1', rig.model.cue(gates[0])), await rig.send('Agent_2', rig.model.cue(gates[1]))];
  const wait = (more) => rig.ok('wait_for_agents', more);
  const before = await wait({ until: 'any', timeout_seconds: 0.1 });
  expect(before).toMatchObject({ timed_out: true, messages: [{ state: 'delivered' }, { state: 'delivered' }] });

  gates[0].open();
  const first = await wait({ until: 'any', since: before.cursor });
  expect(first).toMatchObject({
    timed_out: false,
    messages: [{ response: 'one' }],
    agents: [{ activity: 'idle' }, { activity: 'working' }],
  });
  expect(await wait({ until: 'any', since: first.cursor, timeout_seconds: 0.1 })).toMatchObject({
    timed_out: true,
    messages: [],
  });
  expect(await wait({ message_ids: sent.map(({ message_id }) => message_id), timeout_seconds: 0.1 })).toMatchObject({
    timed_out: true,
  });

  gates[1].open();
  expect(await wait({ since: first.cursor })).toMatchObject({ timed_out: false, messages: [{ response: 'two' }] });
  expect(await wait({ agent_names: ['agent_2'] })).toMatchObject({ timed_out: false, messages: [{ response: 'two' }] });
});
