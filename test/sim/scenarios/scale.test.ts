import { expect, onTestFinished, test } from 'vitest';
import { WorkQueue } from '../../../src/engine/work-queue.ts';
import { Database } from '../../../src/store/database.ts';
import { startCrowd } from '../crowd.ts';
import { gate, say } from '../rig.ts';
import { COMPLETE, teamRig } from '../teamwork.ts';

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

test('an idle agent gets its reserved task as soon as the task before it is complete', async () => {
  const rig = teamRig();
  const first = gate(COMPLETE);
  await rig.agent({ take_tasks: true });
  await rig.agent();
  await rig.addTasks(
    { title: 'First', description: rig.model.cue(first) },
    rig.task('Second', gate(), { depends_on: ['First'] }),
  );
  await rig.ok('update_task', { session_id: 'main', task_id: 'TASK_2', assignee: 'Agent_2' });
  await rig.pass(2000);
  first.open();
  await rig.pass(2000);
  expect(await rig.tasks()).toMatchObject([{ status: 'COMPLETE' }, { status: 'IN_PROGRESS', assignee: 'Agent_2' }]);
});

/** Agent_1 is idle with a task ready for it, which Agent_2 takes when `other` is opened. */
async function raceForOneTask() {
  const rig = teamRig();
  const { agent_id: slow } = await rig.agent({ take_tasks: true });
  await rig.agent({ take_tasks: true });
  const [reply, other] = [gate(say('done')), gate()];
  await rig.send('Agent_1', rig.model.cue(reply));
  await rig.send('Agent_2', rig.model.cue(other));
  await rig.addTasks(rig.task('Only', gate()));
  const { queue } = rig.world.daemon.team.engine.work;
  const wake = queue.wake.bind(queue);
  queue.wake = (id) => id === slow || wake(id);
  reply.open();
  await rig.pass(3000);
  return { rig, other };
}

test('a wait for an agent ends once another takes the task that it could have had', async () => {
  const { rig, other } = await raceForOneTask();
  const waiting = rig.ok('wait_for_agents', { agent_names: ['Agent_1'], timeout_seconds: 10 });
  await rig.pass(1000);
  other.open();
  expect((await waiting).timed_out).toBe(false);
});

test('the user then hears that it has finished', async () => {
  const { rig, other } = await raceForOneTask();
  expect(rig.world.desktop.notices).toEqual([]);
  other.open();
  await rig.pass(3000);
  expect(rig.world.desktop.notices).toEqual([{ title: 'Agent_1 has finished', body: 'done' }]);
});
