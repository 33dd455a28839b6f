import { readFileSync, renameSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { createRig, writeFile } from '../support/harness.ts';
import { withRepository } from '../support/repository.ts';

const warned = (pattern) => ({ warnings: expect.arrayContaining([expect.stringMatching(pattern)]) });

test('a task that cannot be given or merged waits, says why, blames nobody, and goes on by itself', async () => {
  const rig = withRepository(await createRig());
  await rig.session({ auto_merge: true, check_command: `echo ran >> ${rig.root}/checks` });
  const { working_directory: folder } = await rig.worker({ take_tasks: true });
  renameSync(folder, `${folder}-away`);
  writeFile(join(rig.project, 'shared.txt'), 'unsaved\n');
  await rig.addTasks(rig.task('edit', 'echo two > shared.txt'));
  await expect
    .poll(rig.status)
    .toMatchObject({ take_tasks: true, ...warned(/TASK_1 could not be given.*has been deleted/) });
  renameSync(`${folder}-away`, folder);

  const unmerged = warned(/could not be merged yet.*Uncommitted.*shared\.txt/);
  await expect.poll(rig.status).toMatchObject(unmerged);
  expect(await rig.ok('wait_for_agents')).toMatchObject({ timed_out: false, agents: [unmerged] });
  expect([await rig.statuses(), rig.read('shared.txt')]).toEqual([['REVIEW'], 'unsaved\n']);
  rig.git(rig.project, 'stash');
  await expect.poll(rig.statuses).toEqual(['COMPLETE']);
  await expect.poll(async () => (await rig.status()).warnings).toEqual([]);
  expect([rig.read('shared.txt'), rig.read('../checks'), rig.model.turns().length]).toEqual(['two\n', 'ran\n', 1]);
});

test('messages wait while a worktree is half updated, even once its task is cancelled', async () => {
  const rig = withRepository(await createRig());
  const broken = join(rig.root, 'broken');
  rig.commit(rig.project, '.gitattributes', 'shared.txt filter=flaky\n');
  for (const [key, value] of Object.entries({ smudge: `test ! -e ${broken} && cat`, clean: 'cat', required: 'true' }))
    rig.git(rig.project, 'config', `filter.flaky.${key}`, value);
  const { working_directory: folder } = await rig.worker({ take_tasks: true });
  rig.commit(rig.project, 'shared.txt', 'second\n');
  writeFile(broken, '');
  await rig.addTasks({ title: 'any' });
  await expect.poll(rig.status).toMatchObject(warned(/messages wait until its worktree is put back/));
  await rig.ok('update_task', { session_id: 'main', task_id: 'TASK_1', status: 'CANCELLED' });
  const sent = await rig.send('Agent_1', 'hello', { timeout_seconds: 0 });
  expect([(await rig.settled(sent))[0].state, rig.model.turns()]).toEqual(['queued', []]);
  rmSync(broken);
  await expect.poll(() => rig.settled(sent)).toMatchObject([{ state: 'answered' }]);
  expect([readFileSync(join(folder, 'shared.txt'), 'utf8'), (await rig.status()).warnings]).toEqual(['first\n', []]);
});
