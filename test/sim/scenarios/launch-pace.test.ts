import { expect, test } from 'vitest';
import { createRig, rigWithAgent } from '../rig.ts';
import { LAUNCHES_AT_ONCE } from '../world/daemon.ts';

/** Agents whose programs start, and then do nothing until the test loads their mod. */
async function crowdOf(rig, count) {
  const started = [];
  await rig.session();
  rig.world.on('started', ({ claude }) => {
    claude.boot = async () => {};
    started.push(claude);
  });
  for (let index = 0; index < count; index++) {
    void rig.world.call('create_agent', { session_id: 'main' });
    await rig.pass(100);
  }
  await rig.pass(200);
  return { started, names: () => started.map(({ launch }) => launch.name) };
}

const first = (count) => Array.from({ length: count }, (_, index) => `Agent_${index + 1}`);

test('launches go a few at a time, in order, and one that is ready or slow makes way', async () => {
  const rig = createRig();
  const { started, names } = await crowdOf(rig, LAUNCHES_AT_ONCE + 2);
  expect(names()).toEqual(first(LAUNCHES_AT_ONCE));
  started[0].loadMod();
  await rig.pass(200);
  expect(names()).toEqual(first(LAUNCHES_AT_ONCE + 1));
  await rig.pass(3000);
  expect(names()).toEqual(first(LAUNCHES_AT_ONCE + 2));
});

test('a stop, or a launch on another machine, does not wait for the crowd', async () => {
  const { rig, agent } = await rigWithAgent();
  await rig.ok('create_session', { root_path: rig.project, session_name: 'far', host: 'box' });
  const { names } = await crowdOf(rig, LAUNCHES_AT_ONCE + 1);
  void rig.world.call('control_agent', { agent_name: 'Agent_1', action: 'stop' });
  void rig.world.call('create_agent', { session_id: 'far', agent_name: 'Agent_9' });
  const claude = rig.claude(agent);
  await rig.pass(200);
  expect([claude.isExiting, names().slice(LAUNCHES_AT_ONCE)]).toEqual([true, ['Agent_9']]);
});
