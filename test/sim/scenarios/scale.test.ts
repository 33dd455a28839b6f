import { expect, onTestFinished, test } from 'vitest';
import { WorkQueue } from '../../../src/engine/work-queue.ts';
import { Database } from '../../../src/store/database.ts';
import { startCrowd } from '../crowd.ts';

/** A spy would keep every call. */
function count(owner, method, counts, name, amountOf = (_) => 1) {
  const original = owner[method];
  owner[method] = function (...args) {
    const result = original.apply(this, args);
    counts[name] = (counts[name] ?? 0) + amountOf(result);
    return result;
  };
  return () => (owner[method] = original);
}

async function workPerTask(agents, tasks, options) {
  const crowd = await startCrowd(agents);
  onTestFinished(() => crowd.world.close());
  const counts = {};
  const stops = [
    count(WorkQueue.prototype, 'join', counts, 'steps'),
    count(crowd.world.daemon.team.changes, 'announce', counts, 'announcements'),
    count(Database.prototype, 'row', counts, 'queries'),
    count(Database.prototype, 'records', counts, 'rows', (rows) => rows.length),
  ];
  await crowd.work(tasks, options).finally(() => stops.forEach((stop) => stop()));
  crowd.assertEachDoneOnce();
  return Object.entries(counts).map(([name, total]) => [name, total / tasks]);
}

test.each([
  ['all are busy', [6, 12], [60, 120]],
  ['most are idle', [6, 18, { width: 3 }], [60, 18, { width: 3 }]],
])('ten times the agents do not double the work for each task, when %s', async (_, small, large) => {
  const few = Object.fromEntries(await workPerTask(...small));
  const many = await workPerTask(...large);
  expect(many.filter(([name, amount]) => amount > 2 * few[name])).toEqual([]);
});
