// npm run simulate -- --seeds 1000 --from 1
import { parseArgs } from 'node:util';
import { simulate } from './fuzz/run.ts';

const { values } = parseArgs({
  options: {
    seeds: { type: 'string', default: '1000' },
    from: { type: 'string', default: '1' },
    trace: { type: 'string', default: '60' },
  },
});
const [seeds, from, traceLines] = ['seeds', 'from', 'trace'].map((name) => {
  if (/^\d+$/.test(values[name])) return Number(values[name]);
  console.error(`--${name} must be a whole number, not ${JSON.stringify(values[name])}.`);
  return process.exit(2);
});

const startedAt = performance.now();
const failed = [];
for (let seed = from; seed < from + seeds; seed++) {
  const { failure } = await simulate(seed, { traceLines });
  if (!failure) continue;
  console.log(failed.push(seed) === 1 ? failure : failure.split('\n')[0].slice(0, 200));
}
const seconds = Math.round((performance.now() - startedAt) / 1000);
console.log(`${seeds - failed.length} of ${seeds} seeds passed in ${seconds} s.`);
if (failed.length > 0) console.log(`To see one again: npm run simulate -- --seeds 1 --from ${failed[0]} --trace 500`);
process.exitCode = failed.length > 0 ? 1 : 0;
