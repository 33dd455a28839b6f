import { expect, test } from 'vitest';
import { createRig, gate, rigWithAgent } from '../rig.ts';

const AGENT = { agent_name: 'Agent_1' };

const restarted = (rig, { process_id }) =>
  rig.shows({ status: 'ACTIVE', process_id: expect.toSatisfy((pid) => pid !== process_id) });

test("a crash does not get round the person's Esc", async () => {
  const { rig, agent } = await rigWithAgent();
  const step = gate();
  await rig.send('Agent_1', rig.model.cue(step));
  await rig.send('Agent_1', 'held back');
  await rig.wait(step.reached);
  rig.claude(agent).pressEscape();
  await rig.shows({ activity: 'paused' });
  rig.claude(agent).kill();
  await restarted(rig, agent);
  expect(await rig.status()).toMatchObject({ activity: 'paused', queued_messages: 1 });
});

test('an agent that crashes on every start backs off, and ends in ERROR with its last output', async () => {
  const { rig, agent } = await rigWithAgent();
  const starts = [];
  const crash = ({ claude }) => {
    starts.push(rig.world.time.now());
    claude.boot = async () => claude.kill({ code: 1, signal: null }, 'segment fault 42');
  };
  rig.world.on('started', crash);
  rig.claude(agent).kill();
  await rig.shows({ status: 'ERROR', error: expect.stringMatching(/6 times[^]*segment fault 42/) });
  expect(starts.slice(1).map((time, index) => time - starts[index] >= 500 * 2 ** index)).toEqual(Array(4).fill(true));

  const sent = await rig.ask('Agent_1', 'when you can');
  expect(sent).toMatchObject({ state: 'queued', warnings: [expect.stringContaining('resume')] });
  rig.world.off('started', crash);
  await rig.control('resume');
  expect(await rig.settled(sent)).toMatchObject([{ state: 'answered' }]);
});

test.each([
  ['crash', (rig, agent) => (rig.claude(agent).kill(), restarted(rig, agent))],
  ['stop', (rig) => rig.control('stop')],
  ['clear', (rig) => rig.ok('clear_agent_conversation', AGENT)],
  ['delete', (rig) => rig.ok('delete_agent', AGENT)],
])("a %s leaves none of the agent's processes, and touches no other agent's", async (_, end) => {
  const { rig, agent } = await rigWithAgent();
  const neighbour = await rig.agent();
  rig.host.strays.add(agent.agent_id).add(neighbour.agent_id);
  await end(rig, agent);
  expect([...rig.host.strays]).toEqual([neighbour.agent_id]);
  expect(await rig.status('Agent_2')).toMatchObject({ activity: 'idle', process_id: neighbour.process_id });
});

test('twenty cycles of create and delete leave no process and no launch files', async () => {
  const rig = createRig();
  await Promise.all(
    [1, 2].map(async () => {
      for (let cycle = 0; cycle < 10; cycle++)
        await rig.ok('delete_agent', { agent_name: (await rig.agent()).agent_name });
    }),
  );
  expect([rig.host.terminals.size, rig.host.launchFiles.size]).toEqual([0, 0]);
});
