import { expect, test } from 'vitest';
import { rigWithAgent, skipUnlessIsolated } from '../../support/harness.ts';

skipUnlessIsolated();

test('an idle agent asks the model for nothing, unless agent_env turns the recap on', async () => {
  const { rig } = await rigWithAgent({ subscriber: true });
  const converse = async (name) => {
    for (const word of ['one', 'two', 'three', 'four']) await rig.ask(name, word);
  };
  await converse('Agent_1');
  // This one falls idle later, so its recap shows that the first one's time has passed.
  rig.configure({ agent_env: { CLAUDE_CODE_ENABLE_AWAY_SUMMARY: '1' } });
  await rig.agent();
  await converse('Agent_2');
  const requestsOf = (name) =>
    [...rig.model.calls, ...rig.model.errands].filter(({ system }) => system.includes(`You are ${name}`));
  await expect.poll(() => requestsOf('Agent_2').length, { timeout: 420_000, interval: 1000 }).toBeGreaterThan(4);
  expect(requestsOf('Agent_1').map(({ prompt }) => prompt)).toEqual(['one', 'two', 'three', 'four']);
  expect(rig.model.errands).toEqual([]);
});
