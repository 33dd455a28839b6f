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
  rig.host.files.delete(`${rig.project}/specs/rye/tasks.md`);
  const moved = await load('moved/specs/rye/tasks.md', rye.replace('[ ]', '[x]'));
  expect(moved.warnings).toContainEqual(expect.stringMatching(/rye in .* is gone.* read as one list/));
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

test('a renumbered list keeps each task with its title, and a new title is a warning', async () => {
  const { rig, load, rows } = await importRig();
  await load('tasks.md', '- [ ] 1. Mix\n- [ ] 2. Bake\n- [ ] 3. Sell\n');
  await rig.ok('update_task', { ...MAIN, task_id: 'TASK_1', status: 'COMPLETE' });
  await load('tasks.md', '- [ ] 1. Weigh\n- [ ] 2. Mix\n- [ ] 3. Bake\n- [ ] 4. Sell\n');
  const { warnings } = await load('tasks.md', '- [ ] 1. Weigh\n- [ ] 2. Mix\n- [ ] 3. Bake\n- [ ] 4. Sell out\n');
  expect(warnings).toEqual(['TASK_3 was "Sell" and is now "Sell out".']);
  expect(await rows()).toEqual([
    'TASK_1 2 COMPLETE Mix',
    'TASK_2 3 NOT_STARTED Bake',
    'TASK_3 4 NOT_STARTED Sell out',
    'TASK_4 1 NOT_STARTED Weigh',
  ]);
});

test('another list with the same ids in the same place overwrites nothing', async () => {
  const { load, rows } = await importRig();
  const first = '- [ ] TASK_1: Mix\n- [x] TASK_2: Bake\n';
  await load('TODO.md', first);
  const { warnings } = await load('development/TODO.md', '- [ ] TASK_1: Paint\n- [ ] TASK_2: Sweep\n');
  expect(warnings).toContainEqual(expect.stringContaining('read as another list'));
  await load('TODO.md', first);
  expect(await rows()).toEqual([
    'TASK_1 TASK_1 NOT_STARTED Mix',
    'TASK_2 TASK_2 COMPLETE Bake',
    'TASK_3 TASK_1 NOT_STARTED Paint',
    'TASK_4 TASK_2 NOT_STARTED Sweep',
  ]);
});

test.each([
  ['a checklist', (mark) => `- [${mark}] Write tests\n- [${mark}] Update docs\n`],
  ['ADDER+', (mark) => `- [${mark}] TASK_1: Write tests\n- [${mark}] TASK_2: Update docs\n`],
])('two lists of %s with the same titles share no status', async (_, list) => {
  const { rig, load } = await importRig();
  await load('web/TODO.md', list(' '));
  expect((await load('api/TODO.md', list('x'))).warnings).toContainEqual(expect.stringContaining('as two lists'));
  const { tasks } = await rig.ok('list_tasks', MAIN);
  expect(tasks.map(({ status }) => status)).toEqual(['NOT_STARTED', 'NOT_STARTED', 'COMPLETE', 'COMPLETE']);
});

test('an entry that gains or loses its id, and a tag that is renamed, make no second task', async () => {
  const { load, rows } = await importRig();
  await load('TODO.md', '- [ ] TASK_1: Mix\n- [ ] Bake\n');
  await load('TODO.md', '- [ ] Mix\n- [ ] TASK_7: Bake\n');
  const tag = { tasks: [{ id: 1, title: 'Sell' }] };
  await load('tasks.json', { master: tag });
  await load('tasks.json', { main: tag });
  expect(await rows()).toEqual([
    'TASK_1 NOT_STARTED Mix',
    'TASK_2 TASK_7 NOT_STARTED Bake',
    'TASK_3 1 NOT_STARTED Sell',
  ]);
});

test('a new sub-task of a task that the board has cancelled is not ready', async () => {
  const { rig, load } = await importRig();
  await load('tasks.md', '- [ ] 1. Bake\n');
  await rig.ok('update_task', { ...MAIN, task_id: 'TASK_1', status: 'CANCELLED' });
  expect(await load('tasks.md', '- [ ] 1. Bake\n  - [ ] 1.1 Heat\n')).toMatchObject({
    ready: 0,
    warnings: expect.arrayContaining(['TASK_2 is BLOCKED, since it is part of TASK_1, which is CANCELLED.']),
  });
});

test.each([
  [
    'a new number with an old title is new work',
    ['- [ ] TASK_1: Mix\n- [x] TASK_2: Tidy\n', '- [ ] TASK_1: Mix\n- [ ] TASK_9: Tidy\n'],
    ['TASK_1 TASK_1 NOT_STARTED Mix', 'TASK_2 TASK_2 COMPLETE Tidy', 'TASK_9 TASK_9 NOT_STARTED Tidy'],
  ],
  [
    'namesakes keep to their parents',
    ['- [x] 1. Rye\n  - [x] 1.1 Taste\n', '- [ ] 1. Spelt\n  - [ ] 1.1 Taste\n- [x] 2. Rye\n  - [x] 2.1 Taste\n'],
    [
      'TASK_1 2 COMPLETE Rye TASK_2',
      'TASK_2 2.1 COMPLETE Taste',
      'TASK_3 1 NOT_STARTED Spelt TASK_4',
      'TASK_4 1.1 NOT_STARTED Taste',
    ],
  ],
  [
    'namesakes keep to their headings',
    ['## Rye\n- [x] Taste\n## Spelt\n- [ ] Taste\n', '## Spelt\n- [ ] Taste\n'],
    ['TASK_1 COMPLETE Taste', 'TASK_2 NOT_STARTED Taste'],
  ],
  [
    'a new title goes to the latest task of its id',
    ['- [x] 1. Mix\n- [x] 2. Bake\n', '- [ ] 1. Paint\n- [ ] 2. Sweep\n', '- [ ] 1. Paint\n- [ ] 2. Sweep up\n'],
    ['TASK_1 1 COMPLETE Mix', 'TASK_2 2 COMPLETE Bake', 'TASK_3 1 NOT_STARTED Paint', 'TASK_4 2 NOT_STARTED Sweep up'],
  ],
])('%s', async (_, versions, expected) => {
  const { load, rows } = await importRig();
  for (const text of versions) await load('plan.md', text);
  expect(await rows()).toEqual(expected);
});

test('a reworded item and a copied tag are warnings', async () => {
  const { load } = await importRig();
  await load('TODO.md', '- [ ] Bake ry\n');
  expect((await load('TODO.md', '- [ ] Bake rye\n')).warnings).toContainEqual(
    expect.stringContaining('"Bake ry", is no longer'),
  );
  const tag = { tasks: [{ id: 1, title: 'Sell' }] };
  expect((await load('tasks.json', { master: tag, copy: tag })).warnings).toContainEqual(
    expect.stringContaining('of copy is also in master'),
  );
});

test('another feature is not taken for one that is gone', async () => {
  const { rig, load } = await importRig();
  const spec = (name, mark) => `- [${mark}] T001 Set up\n- [ ] T002 Bake ${name}\n- [${mark}] T003 Test\n`;
  await load('specs/rye/tasks.md', spec('rye', 'x'));
  rig.host.files.delete(`${rig.project}/specs/rye/tasks.md`);
  await load('specs/spelt/tasks.md', spec('spelt', ' '));
  expect((await rig.ok('list_tasks', MAIN)).tasks).toHaveLength(6);
});
