import { expect, test } from 'vitest';
import { judgeTeamwork } from '../chaos/judge.ts';
import { runTeamworkChaos } from '../chaos/teamwork.ts';

test("through kills at each kind of moment, every task lands once and the user's work stays whole", async () => {
  const run = await runTeamworkChaos({ seed: 7, agents: 2, tasks: 6, killsOfEach: 2 });
  expect(judgeTeamwork(run)).toEqual([]);
  expect(Object.values(run.killed).map(({ daemon, power }) => daemon + power)).toEqual([2, 2, 2, 2]);
});
