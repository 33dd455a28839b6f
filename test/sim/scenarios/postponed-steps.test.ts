import { expect, test } from 'vitest';
import { failure, rigWithAgent } from '../rig.ts';

const AGENT = { agent_name: 'Agent_1' };

/** The link fails just after this call has been recorded. It is restored, but the daemon has not reconnected yet. */
async function postponed(name, input) {
  const { rig, agent } = await rigWithAgent({ remote: true });
  const { world } = rig;
  const { changes, store } = world.daemon.team;
  const stopWatching = changes.subscribe((id) => store.agents.get(id).wanted.type === 'running' || world.cutLink());
  expect(await rig.call(name, { ...AGENT, ...input })).toMatchObject(failure('OperationError', /This is recorded/));
  stopWatching();
  await rig.pass(20_000);
  world.restoreLink();
  return { rig, agent };
}

test.each([
  ['stop', 'control_agent', { action: 'stop' }],
  ['resume', 'control_agent', { action: 'resume' }],
  ['clear', 'clear_agent_conversation', {}],
])('a %s after a delete that waited for its host leaves the agent deleted', async (_, name, input) => {
  const { rig } = await postponed('delete_agent');
  expect(await rig.call(name, { ...AGENT, ...input })).toMatchObject(failure('ValidationError', /deleted/));
  await rig.until(async () => expect([await rig.agents(), rig.world.claudes]).toEqual([[], []]));
});

test('such an agent takes no message, and a second delete finishes the first', async () => {
  const { rig } = await postponed('delete_agent');
  const sent = await rig.call('send_message_to_agent', { ...AGENT, message: 'hello' });
  expect(sent).toMatchObject(failure('OperationError', /is being deleted/));
  expect(await rig.ok('delete_agent', AGENT)).toMatchObject({ kept_branch: null });
  expect(await rig.agents()).toEqual([]);
});

test('a stop after a clear that waited for its host leaves the agent cleared', async () => {
  const { rig } = await postponed('clear_agent_conversation', { preserve_state: false });
  const stop = await rig.call('control_agent', { ...AGENT, action: 'stop' });
  expect(stop).toMatchObject(failure('OperationError', /is cleared/));
  await rig.until(async () => expect(await rig.status()).toMatchObject({ status: 'CONVERSATION_CLEARED' }));
});
