import { readFileSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import { localHost } from '../src/host/local-host.ts';
import { listProcesses } from '../src/host/processes.ts';
import { startFloor } from './floor.ts';
import { medians, timed, times, under } from './measure.ts';
import { answered } from './one-agent.ts';
import { seedMessages } from './seed.ts';

const AGENTS = 32;
const ROUNDS = 3;
const IDLE_MS = 20_000;
const MAX_WAIT_MS = 50_000;
const everyone = (work) => Promise.all(Array.from({ length: AGENTS }, (_, index) => work(`Agent_${index + 1}`)));

export const residentMb = async (pid) => (await listProcesses(localHost, [pid]))[0].residentKb / 1024;

/** The daemon's own and its children's, from /proc, which counts in hundredths of a second. */
function cpuMs(pid) {
  const fields = readFileSync(`/proc/${pid}/stat`, 'utf8').split(') ')[1].split(' ');
  return fields.slice(11, 15).reduce((sum, ticks) => sum + Number(ticks) * 10, 0);
}

export async function fullTeam(startRig) {
  const rig = await startRig({ settings: { max_agents_per_session: AGENTS } });
  await rig.session();
  const createFloor = await startFloor(rig);
  const calls = [];
  const floorTime = async () => {
    const agents = [];
    const time = await timed(() =>
      everyone(async () => {
        const agent = await createFloor();
        agents.push(agent);
        await agent.ask('hello');
      }),
    );
    await Promise.all(agents.map((agent) => agent.end()));
    return time;
  };
  const ourTime = async () => {
    const time = await timed(() =>
      everyone(async (agent_name) => {
        calls.push(await timed(() => rig.agent({ agent_name })));
        calls.push(await timed(() => answered(rig, agent_name, 'hello')));
      }),
    );
    await everyone((agent_name) => rig.ok('delete_agent', { agent_name }));
    return time;
  };
  const [ours, floor] = await medians(ROUNDS, ourTime, floorTime);
  await everyone((agent_name) => rig.agent({ agent_name }).then(() => answered(rig, agent_name, 'hello')));
  return [
    times(`${AGENTS} agents created at once, each answering`, ours, floor, 1.2),
    under('The longest of those calls; none failed', Math.max(...calls), MAX_WAIT_MS),
    await idleCost(rig, 'in terminals'),
    await revival(rig),
    ...(await statusTimes(rig)),
  ];
}

export async function headlessTeam(startRig) {
  const rig = await startRig({ settings: { max_agents_per_session: AGENTS } });
  await everyone((name) => rig.agent({ agent_name: name, headless: true }).then(() => answered(rig, name, 'hello')));
  return [
    await idleCost(rig, 'headless'),
    { ...(await revival(rig)), work: 'Daemon killed, until those are reachable again' },
  ];
}

async function idleCost(rig, kind) {
  const pid = await rig.daemonPid();
  await sleep(2000);
  const before = cpuMs(pid);
  await sleep(IDLE_MS);
  const [percent, megabytes] = [((cpuMs(pid) - before) / IDLE_MS) * 100, await residentMb(pid)];
  const measured = `${megabytes.toFixed(0)} MB, ${percent.toFixed(2)}% of a core`;
  return {
    work: `Daemon with ${AGENTS} idle agents, ${kind}`,
    measured,
    target: 'under 100 MB and 1%',
    holds: megabytes < 100 && percent < 1,
  };
}

/** A new daemon answers its first call once every bridge polls it again, or after 1.5 s. So only less is proof. */
async function revival(rig) {
  const [time] = await medians(5, async () => {
    process.kill(await rig.daemonPid(), 'SIGKILL');
    const elapsed = await timed(() => rig.agents());
    await everyone((name) => answered(rig, name, 'still there?'));
    return elapsed;
  });
  return { ...under(`Daemon killed, until ${AGENTS} agents are reachable again`, time, 2000), holds: time < 1500 };
}

async function statusTimes(rig) {
  const statusEvery = async (pauseMs, rounds) =>
    (await medians(rounds, () => sleep(pauseMs).then(() => timed(() => rig.ok('get_session_status')))))[0];
  const statusWith = async (more) => {
    await seedMessages(rig, more);
    await rig.agents();
    await sleep(4000);
    return statusEvery(50, 41);
  };
  const [few, many] = [await statusWith(10_000), await statusWith(90_000)];
  return [
    under(`\`get_session_status\`, ${AGENTS} agents and 10,000 messages`, few, 50),
    times('The same with 100,000 messages', many, few, 1.5, 'that'),
    // By then the last measure of the agents' memory is too old to show.
    under('The same after 11 s without a call', await statusEvery(11_000, 5), 50),
  ];
}
