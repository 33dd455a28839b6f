import { expect, test } from 'vitest';
import { gate, rigWithAgent } from '../rig.ts';

async function pausedWithQueue() {
  const { rig, agent } = await rigWithAgent();
  const claude = rig.claude(agent);
  await rig.ask('Agent_1', 'remember PELICAN');
  const endless = gate();
  const cut = await rig.send('Agent_1', rig.model.cue(endless));
  const held = await rig.send('Agent_1', 'held back');
  await rig.wait(endless.reached);
  claude.pressEscape();
  await rig.until(async () =>
    expect(await rig.status()).toMatchObject({
      activity: 'paused',
      queued_messages: 1,
      warnings: [expect.stringContaining('Esc')],
    }),
  );
  expect(await rig.settled(cut, held)).toMatchObject([{ state: 'interrupted' }, { state: 'queued' }]);
  expect(rig.model.prompts()).not.toContain('held back');
  return { rig, agent, claude, held };
}

test('Esc pauses the agent and holds its queue until the person types', async () => {
  const { rig, claude, held } = await pausedWithQueue();
  claude.enter('go on');
  await rig.until(async () => expect(await rig.settled(held)).toMatchObject([{ state: 'answered' }]));
  expect(rig.model.calls.at(-1).history).toMatch(/go on.*held back/);
});

test('resume lifts a pause by relaunching in the same conversation', async () => {
  const { rig, agent, claude, held } = await pausedWithQueue();
  const resumed = await rig.control('resume');
  expect(resumed).toMatchObject({ status: 'ACTIVE', conversation_id: agent.conversation_id });
  expect(claude.exit).not.toBeNull();
  expect(await rig.settled(held)).toMatchObject([{ state: 'answered' }]);
  expect(rig.model.calls.at(-1).history).toContain('PELICAN');
});

test('a message sent the moment after /exit resumes the agent', async () => {
  const { rig, agent } = await rigWithAgent();
  await rig.wait(rig.claude(agent).leave({ byPerson: true }));
  expect(rig.world.daemon.team.store.agents.get(agent.agent_id).terminal).not.toBeNull();
  expect(await rig.ask('Agent_1', 'wake up')).toMatchObject({ state: 'answered' });
});
