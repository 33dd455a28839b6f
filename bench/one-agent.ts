import { setTimeout as sleep } from 'node:timers/promises';
import { startFloor } from './floor.ts';
import { medians, timed, times, under } from './measure.ts';

/** Claude Code is still at work for a moment after a reply, and the next contestant should find the machine idle. */
const rest = () => sleep(150);

export async function answered(rig, name, text) {
  const { state, error } = await rig.ask(name, text);
  if (state !== 'answered') throw new Error(`A message to ${name} is ${state}: ${error}`);
}

const restedTime = (work) => async (round) => {
  await rest();
  return timed(() => work(round));
};

export async function creation(startRig) {
  const rig = await startRig();
  const createFloor = await startFloor(rig);
  await rig.session();
  const readyTimes = [];
  const [ours, floor] = await medians(
    15,
    async () => {
      const time = await restedTime(async () => {
        readyTimes.push(await timed(() => rig.agent({ agent_name: 'Agent_1' })));
        await answered(rig, 'Agent_1', 'hello');
      })();
      await rig.ok('delete_agent', { agent_name: 'Agent_1' });
      return time;
    },
    async () => {
      let agent;
      const time = await restedTime(async () => (agent = await createFloor()).ask('hello'))();
      await agent.end();
      return time;
    },
  );
  return [
    under('Create an agent, slowest of 15', Math.max(...readyTimes), 2000),
    times('Create an agent and get its first reply', ours, floor, 1.2),
  ];
}

export async function roundTrips(startRig) {
  const rig = await startRig();
  const createFloor = await startFloor(rig);
  const compare = async (rounds, text) => {
    const [{ agent_name: name }, floor] = [await rig.agent(), await createFloor()];
    await Promise.all([answered(rig, name, 'warm up'), floor.ask('warm up')]);
    const pair = await medians(
      rounds,
      restedTime(() => answered(rig, name, text)),
      restedTime(() => floor.ask(text)),
    );
    await Promise.all([rig.ok('delete_agent', { agent_name: name }), floor.end()]);
    return pair;
  };
  const [ours, floor] = await compare(61, 'hello');
  // A conversation has no room for many of these, so each gets a new one.
  const large = [];
  for (let round = 0; round < 5; round++)
    large.push(await compare(1, 'a line of text\n'.repeat(66_667).slice(0, 1_000_000)));
  const [oursLarge, floorLarge] = await medians(
    5,
    (round) => large[round][0],
    (round) => large[round][1],
  );
  return [
    times('Round trip to an idle agent', ours, floor, 1.15),
    times('Round trip of a 1,000,000-byte message', oursLarge, floorLarge, 1.5),
  ];
}

export async function remoteRoundTrip(startRig) {
  const rigs = [await startRig({ remote: true }), await startRig()];
  for (const rig of rigs) await rig.agent();
  const [remote, local] = await medians(41, ...rigs.map((rig) => restedTime(() => answered(rig, 'Agent_1', 'hello'))));
  return [times('Round trip over ssh on loopback', remote, local, 1.3, 'a local one')];
}
