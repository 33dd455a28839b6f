import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { failure } from '../support/harness.ts';
import { addMod } from '../support/mods.ts';
import { reusedRig } from './shared-rig.ts';

const reuse = reusedRig();
const AGENT = { agent_name: 'Agent_1' };

/** Keeps the daemon's first message from the bridge. */
const holdCommand = (hold) => `on('http.fetch', async ($, event, next) => {
  const reply = await next(event);
  if (/submit/.test(JSON.stringify(reply))) await ${hold};
  return reply;
})`;
const holdTools = (hold) => `on('tool.register', ($, event, next) => ${hold}.then(() => next(event)))`;

/**
 * An agent in which something is held up until its exit. In a `slow` exit it is then let go, and a hook of the
 * user's takes up all the time that Claude Code allows, so that Muster's never runs. Otherwise it is never let go.
 */
async function heldUntilExit(holder, { slow }) {
  const rig = await reuse();
  const [held, exiting] = ['held', 'exiting'].map((name) => join(rig.root, name));
  const shell = (script) => `$.process.run(['sh', '-c', '${script}'])`;
  const wait = slow ? `until [ -e ${exiting} ]; do sleep 0.02; done` : 'sleep 60';
  addMod(
    rig,
    `export function register(on) {
      ${holder(shell(`[ -e ${exiting} ] || { touch ${held}; ${wait}; }`))};
      on('classic.SessionEnd', ($, event, next) => ${shell(`touch ${exiting}; sleep ${slow ? 5 : 0}`)}.then(() => next(event)));
    }`,
  );
  const agent = await rig.agent();
  return {
    rig,
    agent,
    isHeld: () => expect.poll(() => existsSync(held)).toBe(true),
    // Unlike a send, a broadcast does not wait for the delivery.
    post: async (message) =>
      (await rig.ok('broadcast_message', { session_id: agent.session_id, message, prepend_adder: false })).messages[0],
  };
}

const ENDINGS = {
  '/exit': (rig, agent) => rig.person(agent).enter('/exit'),
  SIGTERM: (_, agent) => process.kill(agent.process_id, 'SIGTERM'),
};

test.for([
  { ending: '/exit', slow: true },
  { ending: 'SIGTERM', slow: false },
])('a message that $ending overtakes arrives once, in the next process (slow: $slow)', async ({ ending, slow }) => {
  const { rig, agent, post, isHeld } = await heldUntilExit(holdCommand, { slow });
  const sent = await post('wake up');
  await isHeld();
  await ENDINGS[ending](rig, agent);
  expect(await rig.settled(sent)).toMatchObject([{ state: 'answered' }]);
  expect(rig.model.prompts()).toEqual(['wake up']);
  expect((await rig.status()).process_id).not.toBe(agent.process_id);
});

test('an exit fails a command in plain words, and is no refusal of the tools', async () => {
  const { rig, agent, isHeld } = await heldUntilExit(holdTools, { slow: true });
  await isHeld();
  const compacted = rig.call('control_agent', { ...AGENT, action: 'compact' });
  await expect.poll(rig.status).toMatchObject({ activity: 'working' });
  process.kill(agent.process_id, 'SIGTERM');
  expect(await compacted).toMatchObject(failure('OperationError', /Claude Code was exiting/));
  expect((await rig.status()).warnings).not.toContainEqual(expect.stringContaining('tools'));
});
