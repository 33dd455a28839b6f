import { EMPTY_HOOKS, startFloor, UNWATCHED } from './floor.ts';
import { beside, median, medians, restedTime, timed, times, under } from './measure.ts';

const CREATIONS = 21;

export async function answered(rig, name, text) {
  const { state, error } = await rig.ask(name, text);
  if (state !== 'answered') throw new Error(`A message to ${name} is ${state}: ${error}`);
}

export async function creation(startRig) {
  const rig = await startRig();
  const createFloor = await startFloor(rig);
  // The floor's tmux server is running already, and this keeps Muster's running too.
  await rig.agent({ agent_name: 'Agent_2' });
  const readyTimes = [];
  const floorTime = (env) => async () => {
    let agent;
    const time = await restedTime(async () => (agent = await createFloor(env)).ask('hello'))();
    await agent.end();
    return time;
  };
  const [ours, floor, unwatched] = await medians(
    CREATIONS,
    async () => {
      const time = await restedTime(async () => {
        readyTimes.push(await timed(() => rig.agent({ agent_name: 'Agent_1' })));
        await answered(rig, 'Agent_1', 'hello');
      })();
      await rig.ok('delete_agent', { agent_name: 'Agent_1' });
      return time;
    },
    floorTime(),
    floorTime(UNWATCHED),
  );
  return [
    under(`Create an agent, slowest of ${CREATIONS}`, Math.max(...readyTimes), 2000),
    times('Create an agent and get its first reply', ours, floor, 1.2),
    beside('The same, against an unwatched floor', ours, unwatched),
  ];
}

export async function roundTrips(startRig) {
  const rig = await startRig();
  const createFloors = [await startFloor(rig), await startFloor(rig, EMPTY_HOOKS)];
  const createOurs = async () => {
    const { agent_name } = await rig.agent();
    return { ask: (text) => answered(rig, agent_name, text), end: () => rig.ok('delete_agent', { agent_name }) };
  };
  // One process can be steadily faster than another, and a conversation has room for few large messages.
  const compare = async ({ conversations, rounds }, text) => {
    const results = [];
    while (results.length < conversations) {
      const agents = await Promise.all([createOurs, ...createFloors].map((create) => create()));
      await Promise.all(agents.map((agent) => agent.ask('warm up')));
      results.push(await medians(rounds, ...agents.map((agent) => restedTime(() => agent.ask(text)))));
      await Promise.all(agents.map((agent) => agent.end()));
    }
    return results[0].map((_, contestant) => median(results.map((result) => result[contestant])));
  };
  const [ours, floor, hooked] = await compare({ conversations: 5, rounds: 21 }, 'hello');
  const large = 'a line of text\n'.repeat(66_667).slice(0, 1_000_000);
  const [oursLarge, floorLarge] = await compare({ conversations: 7, rounds: 1 }, large);
  return [
    times('Round trip to an idle agent', ours, floor, 1.15),
    beside("The floor with four of Muster's hooks, left empty", hooked, floor),
    times('Round trip of a 1,000,000-byte message', oursLarge, floorLarge, 1.5),
  ];
}

export async function remoteRoundTrip(startRig) {
  const rigs = [await startRig({ remote: true }), await startRig()];
  for (const rig of rigs) await rig.agent();
  const [remote, local] = await medians(41, ...rigs.map((rig) => restedTime(() => answered(rig, 'Agent_1', 'hello'))));
  return [times('Round trip over ssh on loopback', remote, local, 1.3, 'a local one')];
}
