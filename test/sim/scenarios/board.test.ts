import { expect, test } from 'vitest';
import { failure } from '../rig.ts';
import { teamRig } from '../teamwork.ts';

const MAIN = { session_id: 'main' };

test('ids follow every id yet mentioned, an unknown dependency warns, and a cycle is refused by name', async () => {
  const rig = teamRig();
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
});

test('an import is safe to repeat: it applies what the files changed, and keeps what the board did', async () => {
  const rig = teamRig();
  await rig.session();
  const writeFile = (path, text) => rig.host.files.set(`${rig.project}/${path}`, text);
  const sheet = (number, priority) =>
    writeFile(
      `development/tasks/TASK_${number}.md`,
      `# TASK_${number}: Part ${number}\n\n**Status**: NOT_STARTED\n**Priority**: ${priority}\n`,
    );
  sheet(1, 'LOW');
  sheet(2, 'LOW');
  writeFile('development/TODO.md', '- [ ] TASK_1: Part 1\n- [ ] Tidy up\n');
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
    writeFile(`development/tasks/TASK_${number}.md`, `# TASK_${number}: Part ${number}\n\n**Status**: IN_PROGRESS\n`);
  expect(await importAll()).toMatchObject({
    tasks: [{ status: 'COMPLETE' }, { status: 'IN_PROGRESS' }, {}],
    warnings: expect.arrayContaining([expect.stringContaining('No agent here has TASK_2')]),
  });

  await rig.addTasks({ title: 'Made here' });
  sheet(4, 'LOW');
  const renumbered = await importAll();
  expect(renumbered.tasks.at(-1)).toMatchObject({ task_id: 'TASK_5', source_id: 'TASK_4', title: 'Part 4' });
  expect(renumbered.warnings).toContainEqual(expect.stringContaining("The board's TASK_4 is another task"));
  expect((await importAll()).tasks).toEqual(renumbered.tasks);
  rig.world.configure({ allowed_roots: [rig.project] });
  expect(await rig.call('add_tasks', { ...MAIN, import_path: '/home' })).toMatchObject(
    failure('SecurityError', /allowed_roots/),
  );
});

test('a long board comes in pages', async () => {
  const rig = teamRig();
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
