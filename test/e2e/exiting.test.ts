import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { createRig, failure } from '../support/harness.ts';
import { addMod } from '../support/mods.ts';

/** An agent whose exit takes a second, nearly all that Claude Code allows. `heldEvent` waits for that exit to begin. */
async function slowToExit(heldEvent) {
  const rig = await createRig();
  const [begun, held] = ['begun', 'held'].map((name) => join(rig.root, name));
  const hook = (event, script) =>
    `on('${event}', ($, e, next) => $.process.run(['sh', '-c', '${script}']).then(() => next(e)));`;
  addMod(
    rig,
    `export function register(on) {
      ${hook('classic.SessionEnd', `touch ${begun}; sleep 1`)}
      ${heldEvent ? hook(heldEvent, `touch ${held}; until [ -e ${begun} ]; do sleep 0.02; done`) : ''}
    }`,
  );
  const appears = (path) => expect.poll(() => existsSync(path), { interval: 10 }).toBe(true);
  const agent = await rig.agent();
  return {
    rig,
    agent,
    exitBegun: () => appears(begun),
    isHeld: () => appears(held),
    // Unlike a send, a broadcast does not wait for the delivery.
    post: async (message) =>
      (await rig.ok('broadcast_message', { session_id: agent.session_id, message, prepend_adder: false })).messages[0],
  };
}

test.each([
  ['/exit', (rig, agent) => rig.person(agent).enter('/exit')],
  ['SIGTERM', (_, agent) => process.kill(agent.process_id, 'SIGTERM')],
])('a message sent during an exit by %s arrives once, in the next process', async (_, end) => {
  const { rig, agent, exitBegun } = await slowToExit();
  await end(rig, agent);
  await exitBegun();
  expect(await rig.ask('Agent_1', 'wake up')).toMatchObject({ state: 'answered' });
  expect(rig.model.prompts()).toEqual(['wake up']);
  expect((await rig.status()).process_id).not.toBe(agent.process_id);
});

test('a message that a stop overtakes waits for the resume', async () => {
  const { rig, post, isHeld } = await slowToExit('tool.register');
  const sent = await post('hello');
  await isHeld();
  await rig.control('stop');
  await rig.control('resume');
  expect(await rig.settled(sent)).toMatchObject([{ state: 'answered' }]);
  expect(rig.model.prompts()).toEqual(['hello']);
});

test('a message that comes back unseen during a clear is cancelled with the rest', async () => {
  const { rig, post, isHeld } = await slowToExit('tool.register');
  const sent = [await post('for the old conversation'), await post('and this')];
  await isHeld();
  expect(await rig.ok('clear_agent_conversation', { agent_name: 'Agent_1' })).toMatchObject({ cancelled_messages: 2 });
  expect(await rig.settled(...sent)).toMatchObject([{ state: 'cancelled' }, { state: 'cancelled' }]);
});

test('an exit fails a command in plain words, and is no refusal of the tools', async () => {
  const { rig, agent, isHeld } = await slowToExit('tool.register');
  await isHeld();
  const compacted = rig.call('control_agent', { agent_name: 'Agent_1', action: 'compact' });
  await expect.poll(rig.status).toMatchObject({ activity: 'working' });
  process.kill(agent.process_id, 'SIGTERM');
  expect(await compacted).toMatchObject(failure('OperationError', /Claude Code was exiting/));
  expect((await rig.status()).warnings).not.toContainEqual(expect.stringContaining('tools'));
});
