import { expect, test } from 'vitest';
import { rigWithAgent } from '../rig.ts';

/** An agent whose bridge has been handed these messages, and does not act on them before its exit. */
async function heldUntilExit(...texts) {
  const { rig, agent } = await rigWithAgent();
  const claude = Object.assign(rig.claude(agent), { takesNothing: true });
  const sent = [];
  // Unlike a send, a broadcast does not wait for the delivery.
  for (const message of texts)
    sent.push(...(await rig.ok('broadcast_message', { session_id: 'main', message, prepend_adder: false })).messages);
  await rig.pass(500);
  expect(rig.world.daemon.team.store.messages.get(sent[0].message_id).stage).toBe('handed');
  return { rig, agent, claude, sent };
}

const ENDINGS = {
  '/exit': (rig, claude) => rig.wait(claude.leave({ byPerson: true })),
  SIGTERM: (rig, claude) => rig.wait(claude.leave({ byPerson: false })),
  'a stop': (rig) => rig.control('stop').then(() => rig.control('resume')),
};

test.for(Object.keys(ENDINGS).flatMap((ending) => [true, false].map((slow) => ({ ending, slow }))))(
  'a message that $ending overtakes arrives once, in the next process (slow: $slow)',
  async ({ ending, slow }) => {
    const { rig, agent, claude, sent } = await heldUntilExit('wake up');
    claude.hasSlowExit = slow;
    await ENDINGS[ending](rig, claude);
    expect(await rig.settled(...sent)).toMatchObject([{ state: 'answered' }]);
    expect(rig.model.prompts()).toEqual(['wake up']);
    expect((await rig.status()).process_id).not.toBe(agent.process_id);
  },
);

test('a message that comes back unseen during a clear is cancelled with the rest', async () => {
  const { rig, sent } = await heldUntilExit('for the old conversation', 'and this');
  expect(await rig.ok('clear_agent_conversation', { agent_name: 'Agent_1' })).toMatchObject({ cancelled_messages: 2 });
  expect(await rig.settled(...sent)).toMatchObject([{ state: 'cancelled' }, { state: 'cancelled' }]);
});
