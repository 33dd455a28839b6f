import { expect, test } from 'vitest';
import { failure, gate, rigWithAgent, say } from '../rig.ts';

test.each([
  ['count', 1000, 'small'],
  ['size', 50, 'x'.repeat(1_000_000)],
])('a queue that is full by %s is a ResourceError', async (_, count, message) => {
  const { rig } = await rigWithAgent();
  await rig.send('Agent_1', rig.model.cue(gate()));
  for (let sent = 0; sent < count; sent++) await rig.send('Agent_1', message);
  expect(await rig.call('send_message_to_agent', { agent_name: 'Agent_1', message })).toMatchObject(
    failure('ResourceError', /queue is full/),
  );
  expect(await rig.control('cancel_queued')).toMatchObject({ cancelled_messages: count });
});

test('while the disk is full, the status is true, stop works, and afterwards nothing is lost', async () => {
  const { rig, agent: dying } = await rigWithAgent();
  const stopped = await rig.agent();
  const reply = gate(say('kept'));
  const sent = [await rig.send('Agent_1', rig.model.cue(gate())), await rig.send('Agent_2', rig.model.cue(reply))];
  const queued = await rig.send('Agent_2', 'still queued');
  rig.world.disk.isFull = true;

  rig.claude(dying).kill();
  await rig.shows({ status: 'UNKNOWN', activity: null, error: expect.stringMatching(/has ended.*disk is full/) });
  expect(await rig.ok('wait_for_agents', { agent_names: ['Agent_1'], timeout_seconds: 0 })).toMatchObject({
    agents: [{ activity: null }],
    system_warnings: [expect.stringContaining('may be stale')],
  });

  reply.open();
  await rig.shows({ status: 'UNKNOWN' }, 'Agent_2');
  expect(await rig.control('stop', 'Agent_2')).toMatchObject({ status: 'STOPPED', process_id: null });
  expect(rig.claude(stopped)).toBeUndefined();

  rig.world.disk.isFull = false;
  await rig.until(async () => expect((await rig.ok('get_session_status')).system_warnings).toBeUndefined());
  await rig.shows({ status: 'ACTIVE', activity: 'idle' });
  expect(await rig.status('Agent_2')).toMatchObject({ status: 'STOPPED', queued_messages: 1 });
  expect(await rig.settled(...sent, queued)).toMatchObject([
    { state: 'failed' },
    { response: 'kept' },
    { state: 'queued' },
  ]);
});
