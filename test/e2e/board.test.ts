import { join } from 'node:path';
import { expect, test } from 'vitest';
import { createRig, failure, writeFile } from '../support/harness.ts';
import { withRepository } from '../support/repository.ts';

const MAIN = { session_id: 'main' };
const repoRig = async (options = {}) => withRepository(await createRig(options));

test('an export imports to the same board, and overwrites nothing unasked', async () => {
  const rig = await repoRig();
  await rig.addTasks(
    { title: 'A *starred* title', description: '# Own heading\r\n**Status**: COMPLETE\n\ttabbed', priority: 'LOW' },
    { title: 'B', depends_on: ['TASK_1', 'TASK_7'] },
  );
  expect((await rig.cli(['tasks', 'list', 'main'])).stdout).toMatch(/TASK_2 +not started +medium +- +TASK_1 TASK_7 +B/);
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
  const before = (await whole('main')).map(([task]) => [{ ...task, source_id: task.task_id }]);
  for (const session of ['copy', 'main']) {
    expect((await rig.cli(['tasks', 'add', session, 'out'])).code).toBe(0);
    expect(await whole(session)).toEqual(before);
  }

  writeFile(join(rig.project, 'out/TODO.md'), 'my own notes');
  expect(await rig.cliJson('tasks', 'export', 'main', 'out')).toMatchObject(
    failure('OperationError', /TODO.md exists and differs/),
  );
  expect(rig.read('out/TODO.md')).toBe('my own notes');

  rig.configure({ allowed_roots: [rig.project] });
  expect(await rig.call('add_tasks', { ...MAIN, import_path: rig.home })).toMatchObject(
    failure('SecurityError', /allowed_roots/),
  );
});
