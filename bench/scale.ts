import { Session } from 'node:inspector/promises';
import { startCrowd } from '../test/sim/crowd.ts';
import { times } from './measure.ts';

const TASKS_EACH = 10;
const SAMPLE_MICROSECONDS = 2000;
/** The simulated disk is the daemon's real SQLite. */
const DAEMON = /\/src\/|\/world\/disk\.ts/;
const WORLD = /\/(test|bridge)\//;

/** A sample belongs to the innermost of the project's functions. One with none, such as a collection, is the daemon's. */
function daemonShare({ nodes, samples }) {
  const byId = new Map(nodes.map((node) => [node.id, node]));
  const inWorld = new Set();
  const visit = ({ id, callFrame: { url }, children = [] }, isCallerWorld) => {
    const isOwn = !url.includes('/node_modules/');
    const isWorld = isOwn && DAEMON.test(url) ? false : (isOwn && WORLD.test(url)) || isCallerWorld;
    if (isWorld) inWorld.add(id);
    for (const child of children) visit(byId.get(child), isWorld);
  };
  visit(nodes[0], false);
  return samples.filter((id) => !inWorld.has(id)).length / samples.length;
}

/** The world runs in the same process, so a profile says how much of the CPU time to leave out. */
export async function cpuPerTask(agents) {
  const crowd = await startCrowd(agents);
  const inspector = new Session();
  inspector.connect();
  await inspector.post('Profiler.enable');
  await inspector.post('Profiler.setSamplingInterval', { interval: SAMPLE_MICROSECONDS });
  await inspector.post('Profiler.start');
  const before = process.cpuUsage();
  await crowd.work(agents * TASKS_EACH);
  const { user, system } = process.cpuUsage(before);
  const { profile } = await inspector.post('Profiler.stop');
  inspector.disconnect();
  crowd.assertEachDoneOnce();
  crowd.world.close();
  return (((user + system) / 1000) * daemonShare(profile)) / (agents * TASKS_EACH);
}

export async function scale() {
  // Otherwise the small team would pay for compiling the code, and flatter the large one.
  await cpuPerTask(50);
  const [few, many] = [await cpuPerTask(100), await cpuPerTask(1000)];
  return [
    times(
      "The daemon's CPU time for each of 10,000 tasks, with 1,000 simulated agents",
      many,
      few,
      2,
      'that of 100 agents',
    ),
  ];
}
