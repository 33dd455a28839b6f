import { localHost } from '../src/host/local-host.ts';
import { findMarked, listProcesses } from '../src/host/processes.ts';
import { startCluster } from '../test/support/cluster.ts';
import { withRepository } from '../test/support/repository.ts';
import { answered } from './one-agent.ts';

const AGENTS = 8;

/** The pods' own processes lack this user's mark, so they are not counted. */
async function megabytesOf({ root }) {
  const processes = await listProcesses(localHost, await findMarked(localHost, 'MUSTER_THROWAWAY', root));
  return processes.reduce((sum, { residentKb }) => sum + residentKb, 0) / 1024;
}

export async function pods(startRig) {
  const cluster = await startCluster();
  try {
    const rig = withRepository(await startRig((await cluster.namespace()).rigOptions));
    await rig.session();
    const add = async () => answered(rig, (await rig.worker({ host: 'k8s' })).agent_name, 'hello');
    const none = await megabytesOf(rig);
    await add();
    const one = await megabytesOf(rig);
    for (let made = 0; made < AGENTS; made++) await add();
    const each = ((await megabytesOf(rig)) - one) / AGENTS;
    await rig.ok('delete_session', { session_id: 'main', force: true });
    return [
      {
        work: "This machine's memory for each further agent in a pod",
        measured: `${each.toFixed(1)} MB; the first, with the one kubectl, ${(one - none).toFixed(0)} MB`,
        target: 'under 20 MB',
        holds: each < 20,
      },
    ];
  } finally {
    await cluster.stop();
  }
}
