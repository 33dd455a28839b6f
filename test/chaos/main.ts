// `npm run chaos [seed]`
import { runChaos } from './chaos.ts';
import { judge } from './judge.ts';

const seed = Number(process.argv[2] ?? 1);
const startedAt = Date.now();
const run = await runChaos({ seed, messages: 1000, kills: { daemon: 50, server: 20, agent: 20 } });
const faults = judge(run);
const count = (wanted) => run.outcomes.filter(({ state }) => state === wanted).length;

console.log(`Seed ${seed}, ${Math.round((Date.now() - startedAt) / 1000)} s. Killed: ${JSON.stringify(run.killed)}`);
console.log(`${run.outcomes.length} messages: ${count('answered')} answered, ${count('failed')} reported as failed.`);
console.log(faults.join('\n') || 'None lost, repeated or out of order, no wrong reply, and no process left.');
process.exitCode = faults.length > 0 ? 1 : 0;
