import { EMPTY_HOOKS, startFloor } from './floor.ts';
import { headlessFloor } from './headless-floor.ts';
import { beside, median, medians, restedTime, timed, times, under } from './measure.ts';

const CREATIONS = 21;

export async function answered(rig, name, text) {
  const { state, error } = await rig.ask(name, text);
  if (state !== 'answered') throw new Error(`A message to ${name} is ${state}: ${error}`);
}

/** The median times of Muster and of each floor. */
async function firstReplies(rig, options, createFloors) {
  // A floor's tmux server is running already, and this keeps Muster's running too.
  await rig.agent({ agent_name: 'Agent_2', ...options });
  const readyTimes = [];
  const floorTime = (create) => async () => {
    let agent;
    const time = await restedTime(async () => (agent = await create()).ask('hello'))();
    await agent.end();
    return time;
  };
  const ourTime = async () => {
    const time = await restedTime(async () => {
      readyTimes.push(await timed(() => rig.agent({ agent_name: 'Agent_1', ...options })));
      await answered(rig, 'Agent_1', 'hello');
    })();
    await rig.ok('delete_agent', { agent_name: 'Agent_1' });
    return time;
  };
  const results = await medians(CREATIONS, ourTime, ...createFloors.map(floorTime));
  return { results, slowestReady: Math.max(...readyTimes) };
}

/** One process can be steadily faster than another, so there are several conversations. */
async function replies(rig, options, createFloors, { conversations = 5, rounds = 21, text = 'hello' } = {}) {
  const createOurs = async () => {
    const { agent_name } = await rig.agent(options);
    return { ask: (said) => answered(rig, agent_name, said), end: () => rig.ok('delete_agent', { agent_name }) };
  };
  const results = [];
  while (results.length < conversations) {
    const agents = await Promise.all([createOurs, ...createFloors].map((create) => create()));
    await Promise.all(agents.map((agent) => agent.ask('warm up')));
    results.push(await medians(rounds, ...agents.map((agent) => restedTime(() => agent.ask(text)))));
    await Promise.all(agents.map((agent) => agent.end()));
  }
  return results[0].map((_, contestant) => median(results.map((result) => result[contestant])));
}

export async function creation(startRig) {
  const rig = await startRig();
  const { results, slowestReady } = await firstReplies(rig, {}, [await startFloor(rig)]);
  return [
    under(`Create an agent, slowest of ${CREATIONS}`, slowestReady, 2000),
    times('In a terminal: create to first reply', ...results, 1.1),
  ];
}

export async function roundTrip(startRig) {
  const rig = await startRig();
  const [ours, floor, hooked] = await replies(rig, {}, [await startFloor(rig), await startFloor(rig, EMPTY_HOOKS)]);
  return [
    times('In a terminal: round trip', ours, floor, 1.3),
    beside("The floor with four of Muster's hooks, left empty", hooked, floor),
  ];
}

export async function largeMessage(startRig) {
  const rig = await startRig();
  // A conversation has room for few of these.
  const large = { conversations: 7, rounds: 1, text: 'a line of text\n'.repeat(66_667).slice(0, 1_000_000) };
  return [times('The same with 1,000,000 bytes', ...(await replies(rig, {}, [await startFloor(rig)], large)), 1.5)];
}

export async function headlessCreation(startRig) {
  const rig = await startRig();
  const { results } = await firstReplies(rig, { headless: true }, [headlessFloor(rig)]);
  return [times('Headless: create to first reply', ...results, 1.35)];
}

export async function headlessRoundTrip(startRig) {
  const rig = await startRig();
  return [times('Headless: round trip', ...(await replies(rig, { headless: true }, [headlessFloor(rig)])), 1.25)];
}

export async function remoteRoundTrip(startRig) {
  const rigs = [await startRig({ remote: true }), await startRig()];
  for (const rig of rigs) await rig.agent();
  const [remote, local] = await medians(41, ...rigs.map((rig) => restedTime(() => answered(rig, 'Agent_1', 'hello'))));
  return [times('Round trip over ssh on loopback', remote, local, 1.3, 'a local one')];
}
