// `npm run chaos [seed] [messages|teamwork] [terminal|headless]`
import { runChaos } from './chaos.ts';
import { judge, judgeTeamwork } from './judge.ts';
import { runTeamworkChaos } from './teamwork.ts';

const seed = Number(process.argv[2] ?? 1);

const PARTS = {
  async messages(headless) {
    const run = await runChaos({ seed, headless, messages: 1000, kills: { daemon: 50, server: 20, agent: 20 } });
    const count = (wanted) => run.outcomes.filter(({ state }) => state === wanted).length;
    return {
      killed: run.killed,
      summary: `${run.outcomes.length} messages: ${count('answered')} answered, ${count('failed')} reported as failed.`,
      faults: judge(run),
      verdict: 'None lost, repeated or out of order, no wrong reply, and no process left.',
    };
  },
  async teamwork(headless) {
    const run = await runTeamworkChaos({ seed, headless, agents: 4, tasks: 24, killsOfEach: 6 });
    return {
      killed: run.killed,
      summary: `${run.tasks.length} tasks, beside ${run.userCommits} commits of the user's.`,
      faults: judgeTeamwork(run),
      verdict: "Each task landed once, main has every line of the user's, and their checkout is clean.",
    };
  },
};

const chosen = (argument, all) => (argument ? [argument] : all);
const runs = chosen(process.argv[3], Object.keys(PARTS)).flatMap((part) =>
  chosen(process.argv[4], ['terminal', 'headless']).map((kind) => [part, kind]),
);
for (const [part, kind] of runs) {
  const startedAt = Date.now();
  const { killed, summary, faults, verdict } = await PARTS[part](kind === 'headless');
  console.log(
    `Seed ${seed}, ${part}, ${kind}, ${Math.round((Date.now() - startedAt) / 1000)} s. Killed: ${JSON.stringify(killed)}`,
  );
  console.log(`${summary}\n${faults.join('\n') || verdict}`);
  if (faults.length > 0) process.exitCode = 1;
}
