import { mkdirSync, mkdtempSync, rmSync, symlinkSync, truncateSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join, relative } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { localHost } from '../../src/host/local-host.ts';
import { IMPORT_LIMITS } from '../../src/task-files/limits.ts';
import { readTaskFiles } from '../../src/task-files/read.ts';

function folderWith(...names) {
  const root = mkdtempSync(join(tmpdir(), "muster's [tasks] "));
  onTestFinished(() => rmSync(root, { recursive: true }));
  for (const name of names) {
    mkdirSync(dirname(join(root, name)), { recursive: true });
    writeFileSync(join(root, name), name);
  }
  return root;
}

const namesAt = async (root, path = '') =>
  (await readTaskFiles(localHost, join(root, path))).files
    .map((file) => relative(root, file.path))
    .toSorted((a, b) => (a < b ? -1 : 1));

test('a folder gives its task files, in any letter case', async () => {
  const wanted = ['Development/Tasks/TASK_3.MD', 'Development/todo.md', 'task-1.md', 'tasks/TASK_2_oven.md'];
  expect(await namesAt(folderWith(...wanted, 'README.md', 'TASK_1.md.bak', 'old/TASK_4.md'))).toEqual(wanted);
});

test('a TODO.md brings the task files near it, and a task file comes alone', async () => {
  const root = folderWith('TODO.md', 'TASK_1.md', 'tasks/TASK_2.md', 'development/TASK_3.md');
  expect(await namesAt(root, 'TODO.md')).toEqual(['TASK_1.md', 'TODO.md', 'tasks/TASK_2.md']);
  const path = join(root, 'TASK_1.md');
  expect(await readTaskFiles(localHost, path)).toEqual({
    files: [{ path, bytes: Buffer.from('TASK_1.md') }],
    warnings: [],
  });
});

test('links in a folder are not followed', async () => {
  const [root, outside] = [folderWith('TASK_1.md'), folderWith('TASK_2.md')];
  symlinkSync(outside, join(root, 'tasks'));
  symlinkSync(join(outside, 'TASK_2.md'), join(root, 'TASK_2.md'));
  expect(await namesAt(root)).toEqual(['TASK_1.md']);
});

test('a missing path, a folder without tasks and a pipe are refused', async () => {
  const root = folderWith('README.md');
  await localHost.run(['mkfifo', join(root, 'TASK_1.md')]);
  await expect(namesAt(root, 'absent')).rejects.toThrow('does not exist');
  await expect(namesAt(root)).rejects.toThrow('holds no task file');
  await expect(namesAt(root, 'TASK_1.md')).rejects.toThrow('neither a regular file nor a folder');
});

test.each([
  [['specs/001-rye/tasks.md']],
  [['.kiro/specs/rye/tasks.md']],
  [['.taskmaster/tasks/tasks.json']],
  [['.beads/issues.jsonl']],
  [['backlog/drafts/draft-1 - Fry.md', 'backlog/tasks/task-1 - Bake.md', 'backlog/tasks/task-2-mix.md']],
])("a project's folder gives %j", async (names) => {
  expect(await namesAt(folderWith(...names, 'README.md', 'package.json'))).toEqual(names);
});

test('a folder with several lists names them', async () => {
  const lists = ['specs/a/tasks.md', 'specs/b/tasks.md'];
  await expect(namesAt(folderWith(...lists))).rejects.toThrow(`2 task lists: ${lists.join(', ')}`);
  const { warnings } = await readTaskFiles(localHost, folderWith(...lists, 'TODO.md', 'tasks/TASK_1a.md'));
  expect(warnings).toEqual([expect.stringContaining(lists.join(', ')), expect.stringContaining('tasks/TASK_1a.md')]);
});

test('too many bytes are refused', async () => {
  const names = Array.from({ length: 7 }, (_, number) => `TASK_${number}.md`);
  const root = folderWith(...names);
  for (const name of names) truncateSync(join(root, name), IMPORT_LIMITS.fileBytes);
  await expect(namesAt(root)).rejects.toThrow('come to over 50 MB');
  truncateSync(join(root, 'TASK_3.md'), IMPORT_LIMITS.fileBytes + 1);
  await expect(namesAt(root)).rejects.toThrow('TASK_3.md is over 8 MB');
});
