import { join } from 'node:path';
import { expect, test } from 'vitest';
import { createRig, failure, writeFile } from '../support/harness.ts';
import { withRepository } from '../support/repository.ts';

const MAIN = { session_id: 'main' };
const repoRig = async (options = {}) => withRepository(await createRig(options));

test('ids follow every id yet mentioned, an unknown dependency warns, and a cycle is refused by name', async () => {
  const rig = await repoRig();
  const added = await rig.addTasks(
    { title: 'Roof', depends_on: ['walls', 'task_9'] },
    { title: 'Walls', priority: 'high' },
  );
  expect(added.tasks).toMatchObject([
    { task_id: 'TASK_1', status: 'NOT_STARTED', priority: 'MEDIUM', depends_on: ['TASK_2', 'TASK_9'], assignee: null },
    { task_id: 'TASK_2', priority: 'HIGH' },
  ]);
  expect(added.warnings).toEqual([expect.stringMatching(/TASK_1 depends on TASK_9, which is not on the board/)]);
  expect((await rig.addTasks({ title: 'Paint' })).tasks[0].task_id).toBe('TASK_10');

  const cycle = [
    { title: 'Egg', depends_on: ['Hen'] },
    { title: 'Hen', depends_on: ['Egg'] },
  ];
  expect(await rig.call('add_tasks', { ...MAIN, tasks: cycle })).toMatchObject(
    failure('ValidationError', /"Egg" → TASK_12 "Hen" → TASK_11/),
  );
  expect(await rig.call('update_task', { ...MAIN, task_id: 'TASK_2', depends_on: ['TASK_1'] })).toMatchObject(
    failure('ValidationError', /TASK_1 → TASK_2/),
  );
  expect(await rig.call('add_tasks', { ...MAIN, tasks: [{ title: 'X', depends_on: ['Cellar'] }] })).toMatchObject(
    failure('ValidationError', /"Cellar".*no task/),
  );
  expect(await rig.call('add_tasks', MAIN)).toMatchObject(failure('ValidationError', /either tasks or import_path/));
  expect(await rig.tasks()).toHaveLength(3);
  expect((await rig.cli(['tasks', 'list', 'main'])).stdout).toMatch(
    /TASK_1 +not started +medium +- +TASK_2 TASK_9 +Roof/,
  );
});

test('an import is safe to repeat: it applies what the files changed, and keeps what the board did', async () => {
  const rig = await repoRig();
  await rig.session();
  const sheet = (number, priority) =>
    writeFile(
      join(rig.project, `development/tasks/TASK_${number}.md`),
      `# TASK_${number}: Part ${number}\n\n**Status**: NOT_STARTED\n**Priority**: ${priority}\n`,
    );
  sheet(1, 'LOW');
  sheet(2, 'LOW');
  writeFile(join(rig.project, 'development/TODO.md'), '- [ ] TASK_1: Part 1\n- [ ] Tidy up\n');
  const importAll = () => rig.ok('add_tasks', { ...MAIN, import_path: 'development' });
  const first = await importAll();
  expect((await importAll()).tasks).toEqual(first.tasks);

  await rig.ok('update_task', { ...MAIN, task_id: 'TASK_1', status: 'COMPLETE' });
  sheet(1, 'HIGH');
  expect((await importAll()).tasks).toMatchObject([
    { status: 'COMPLETE', priority: 'HIGH' },
    { priority: 'LOW' },
    { task_id: 'TASK_3', title: 'Tidy up' },
  ]);

  for (const number of [1, 2])
    writeFile(
      join(rig.project, `development/tasks/TASK_${number}.md`),
      `# TASK_${number}: Part ${number}\n\n**Status**: IN_PROGRESS\n`,
    );
  expect(await importAll()).toMatchObject({
    tasks: [{ status: 'COMPLETE' }, { status: 'IN_PROGRESS' }, {}],
    warnings: expect.arrayContaining([expect.stringContaining('No agent here has TASK_2')]),
  });

  await rig.addTasks({ title: 'Made here' });
  sheet(4, 'LOW');
  expect(await rig.call('add_tasks', { ...MAIN, import_path: 'development' })).toMatchObject(
    failure('ValidationError', /TASK_4 is "Made here"/),
  );
  rig.configure({ allowed_roots: [rig.project] });
  expect(await rig.call('add_tasks', { ...MAIN, import_path: rig.home })).toMatchObject(
    failure('SecurityError', /allowed_roots/),
  );
});

test('an export imports to the same board, and overwrites nothing unasked', async () => {
  const rig = await repoRig();
  await rig.addTasks(
    { title: 'A *starred* title', description: '# Own heading\r\n**Status**: COMPLETE\n\ttabbed', priority: 'LOW' },
    { title: 'B', depends_on: ['TASK_1', 'TASK_7'] },
  );
  await rig.ok('update_task', { ...MAIN, task_id: 'TASK_2', status: 'BLOCKED' });
  expect(await rig.cli(['tasks', 'export', 'main', 'out'])).toMatchObject({
    code: 0,
    stdout: expect.stringContaining('Wrote 2 tasks'),
  });
  await rig.ok('create_session', { root_path: rig.project, session_name: 'copy' });
  const whole = (session_id) =>
    Promise.all(
      ['TASK_1', 'TASK_2'].map(async (task_id) => (await rig.ok('list_tasks', { session_id, task_id })).tasks),
    );
  const before = await whole('main');
  for (const session of ['copy', 'main']) {
    expect((await rig.cli(['tasks', 'add', session, 'out'])).code).toBe(0);
    expect(await whole(session)).toEqual(before);
  }

  writeFile(join(rig.project, 'out/TODO.md'), 'my own notes');
  expect(await rig.cliJson('tasks', 'export', 'main', 'out')).toMatchObject(
    failure('OperationError', /TODO.md exists and differs/),
  );
  expect(rig.read('out/TODO.md')).toBe('my own notes');
});

test('a long board comes in pages', async () => {
  const rig = await repoRig();
  const added = await rig.addTasks(
    ...Array.from({ length: 1000 }, (_, index) => ({
      title: `Task number ${index}`,
      depends_on: index ? [`TASK_${index}`] : [],
    })),
  );
  const ids = added.tasks.map(({ task_id }) => task_id);
  for (let offset = added.next_offset; offset !== null;) {
    const page = await rig.ok('list_tasks', { ...MAIN, offset });
    expect(JSON.stringify(page).length).toBeLessThan(50_500);
    ids.push(...page.tasks.map(({ task_id }) => task_id));
    offset = page.next_offset;
  }
  expect(ids).toEqual(Array.from({ length: 1000 }, (_, index) => `TASK_${index + 1}`));
});
