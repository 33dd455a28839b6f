import { gate } from '../test/support/model.ts';
import { medians, timed, under } from './measure.ts';

export async function crash(startRig) {
  const rig = await startRig();
  await rig.agent();
  const [noticed] = await medians(5, async () => {
    await rig.ask('Agent_1', 'ready?');
    const step = gate();
    const sent = await rig.send('Agent_1', rig.model.cue(step));
    await step.reached;
    process.kill((await rig.status()).process_id, 'SIGKILL');
    return timed(() => rig.settled(sent));
  });
  return [under('Agent killed, until its message is reported as failed', noticed, 2000)];
}
