import { medians, timed, under } from './measure.ts';

export async function oneAgent(startRig) {
  const rig = await startRig();
  await rig.session();
  const [create] = await medians(9, async () => {
    const time = await timed(() => rig.agent({ agent_name: 'Agent_1' }));
    await rig.ok('delete_agent', { agent_name: 'Agent_1' });
    return time;
  });
  await rig.agent({ agent_name: 'Agent_1' });
  const [roundTrip] = await medians(51, (round) => timed(() => rig.ask('Agent_1', `message ${round}`)));
  return [under('Create an agent', create, 2000), under('Round trip to an idle agent', roundTrip, 200)];
}
