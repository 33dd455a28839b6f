import { expect, test } from 'vitest';
import { runChaos } from '../chaos/chaos.ts';
import { judge, judgeTeamwork } from '../chaos/judge.ts';
import { runTeamworkChaos } from '../chaos/teamwork.ts';

test("through kills at each kind of moment, every task lands once and the user's work stays whole", async () => {
  const run = await runTeamworkChaos({ seed: 7, agents: 2, tasks: 6, killsOfEach: 2 });
  expect(judgeTeamwork(run)).toEqual([]);
  expect(Object.values(run.killed).map(({ daemon, power }) => daemon + power)).toEqual([2, 2, 2, 2]);
});

test('a short chaos run loses, repeats and leaves nothing', { timeout: 300_000 }, async () => {
  const run = await runChaos({ seed: 7, messages: 80, kills: { daemon: 6, server: 3, agent: 4 } });
  expect(judge(run)).toEqual([]);
  expect([run.outcomes.length, run.killed.daemon, run.killed.server]).toEqual([80, 6, 3]);
});
