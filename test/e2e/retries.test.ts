import { renameSync } from 'node:fs';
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

  await expect.poll(rig.status).toMatchObject(warned(/could not be merged yet.*Uncommitted.*shared\.txt/));
  expect([await rig.statuses(), rig.read('shared.txt')]).toEqual([['REVIEW'], 'unsaved\n']);
  rig.git(rig.project, 'stash');
  await expect.poll(rig.statuses).toEqual(['COMPLETE']);
  await expect.poll(async () => (await rig.status()).warnings).toEqual([]);
  expect([rig.read('shared.txt'), rig.read('../checks'), rig.model.turns().length]).toEqual(['two\n', 'ran\n', 1]);
});
