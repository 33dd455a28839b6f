import { expect, test } from 'vitest';
import { addTasks, dependencyWarnings } from '../../src/operations/board/adding.ts';
import { importTasks } from '../../src/operations/board/importing.ts';
import { updateTask } from '../../src/operations/board/updating.ts';
import { recordsOn, scratchStore, sessionRecord } from '../support/records.ts';

const times = (count, make) => Array.from({ length: count }, (_, index) => make(index));

function emptyBoard() {
  const records = recordsOn(scratchStore());
  const session = sessionRecord();
  records.store.sessions.save(session);
  return { records, id: session.id };
}

/** Processor time, since the time on the clock depends on what else the machine is doing. */
function cost(work) {
  const before = process.cpuUsage();
  const result = work();
  const { user, system } = process.cpuUsage(before);
  return { result, time: user + system };
}

test('dependencies by title cost about as much as it did to fill the board', () => {
  const { records, id } = emptyBoard();
  const old = times(5000, (index) => ({ title: `Old ${index}` }));
  const filling = cost(() => addTasks(records, id, old));
  const orders = times(500, (index) => ({ title: `New ${index}`, depends_on: [`old ${index}`] }));
  const { result, time } = cost(() => {
    const added = addTasks(records, id, orders);
    const changed = updateTask(records, id, 'TASK_5000', { depends_on: times(200, (index) => `Old ${index}`) });
    return [added.at(-1).dependsOn, changed.dependsOn.at(-1), dependencyWarnings(records, added)];
  });
  expect(result).toEqual([['TASK_500'], 'TASK_200', []]);
  expect(time).toBeLessThan(filling.time * 3);
});

test('a repeated import matches tasks of one title in order', () => {
  const { records, id } = emptyBoard();
  const entry = { id: null, title: 'Same', description: '', status: 'NOT_STARTED', dependsOn: [], assignee: null };
  const run = (entries) =>
    importTasks(
      records,
      id,
      {
        format: 'ADDER+',
        lists: [
          { path: 'TODO.md', name: null, tasks: entries.map((more) => ({ ...entry, priority: 'LOW', ...more })) },
        ],
      },
      (warning) => expect.unreachable(warning),
    ).map((task) => task.id);
  expect(run([{}, {}, {}])).toEqual(['TASK_1', 'TASK_2', 'TASK_3']);
  expect(run([{}, {}, { id: 'TASK_2' }, {}])).toEqual(['TASK_1', 'TASK_3', 'TASK_2', 'TASK_4']);
});
