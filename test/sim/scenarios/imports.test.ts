import { expect, test } from 'vitest';
import { teamRig } from '../teamwork.ts';

const MAIN = { session_id: 'main' };

async function importRig() {
  const rig = teamRig();
  await rig.session();
  const load = (path, content, more = {}) => {
    rig.host.files.set(`${rig.project}/${path}`, typeof content === 'string' ? content : JSON.stringify(content));
    return rig.ok('add_tasks', { ...MAIN, import_path: path, ...more });
  };
  const rows = async () =>
    (await rig.ok('list_tasks', MAIN)).tasks.map((task) =>
      [task.task_id, task.source_id, task.status, task.title, ...task.depends_on].filter(Boolean).join(' '),
    );
  return { rig, load, rows };
}

test('two lists with the same ids keep apart, and each is known again after a move', async () => {
  const { rig, load, rows } = await importRig();
  await rig.addTasks({ title: 'Made here' });
  const rye = '- [ ] T001 Set up\n- [ ] T002 Bake rye\n';
  const expected = { format: 'spec-kit', counts: { NOT_STARTED: 2 }, ready: 1 };
  expect(await load('specs/rye/tasks.md', rye, { dry_run: true })).toMatchObject(expected);
  expect(await load('specs/rye/tasks.md', rye)).toMatchObject(expected);
  await load('specs/spelt/tasks.md', '- [ ] T001 Set up\n');
  await load('moved/specs/rye/tasks.md', rye.replace('[ ]', '[x]'));
  await load('moved/specs/rye/tasks.md', rye.replace('[ ]', '[x]').replace('Bake', 'Burn'));
  expect(await rows()).toEqual([
    'TASK_1 NOT_STARTED Made here',
    'TASK_2 T001 COMPLETE Set up',
    'TASK_3 T002 NOT_STARTED Burn rye TASK_2',
    'TASK_4 T001 NOT_STARTED Set up',
  ]);
});

test('tags and projects of Task Master keep apart, and a note goes with the status that caused it', async () => {
  const { load, rows } = await importRig();
  const tag = (title, status) => ({ tasks: [{ id: 1, title, status }] });
  const first = await load('a/tasks.json', { master: tag('Mix', 'deferred'), next: tag('Mix', 'pending') });
  expect(first.tasks[0]).toMatchObject({ status: 'BLOCKED', note: expect.stringContaining('deferred') });
  await load('b/tasks.json', { master: tag('Sell', 'pending') });
  const again = await load('a/tasks.json', { master: tag('Mix', 'pending'), next: tag('Mix', 'done') });
  expect(again.tasks[0].note).toBeNull();
  expect(await rows()).toEqual(['TASK_1 1 NOT_STARTED Mix', 'TASK_2 1 COMPLETE Mix', 'TASK_3 1 NOT_STARTED Sell']);
});

test('a cycle and a dependency on nothing are warnings, and a corrected list applies', async () => {
  const { load, rows } = await importRig();
  const list = (needs) => ({
    tasks: [
      { id: 1, title: 'A', dependencies: needs },
      { id: 2, title: 'B', dependencies: [1] },
    ],
  });
  const { warnings } = await load('tasks.json', list([2, 9]));
  expect(warnings).toEqual([expect.stringContaining('"9", which its list lacks'), expect.stringContaining('a cycle')]);
  expect(await rows()).toEqual(['TASK_1 1 NOT_STARTED A TASK_2', 'TASK_2 2 NOT_STARTED B']);
  await load('tasks.json', list([]));
  expect(await rows()).toEqual(['TASK_1 1 NOT_STARTED A', 'TASK_2 2 NOT_STARTED B TASK_1']);
});
