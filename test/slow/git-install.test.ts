import { rmSync } from 'node:fs';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { expect, test } from 'vitest';
import { copyWorkingTree, demoOf, git, INSTALL_MS, npm } from '../support/packaging.ts';

test('installed globally from a git URL, it builds itself and runs the demo', { timeout: INSTALL_MS }, async () => {
  const { root, source } = await copyWorkingTree();
  await git(source, 'init');
  await git(source, 'add', '--all');
  await git(source, 'commit', '--message', 'The working tree');
  await npm(root, 'install', '--global', '--prefix', join(root, 'global'), `git+${pathToFileURL(source).href}`);
  rmSync(source, { recursive: true });
  expect(await demoOf(join(root, 'global/bin/muster'), root)).toContain('Nothing was left behind');
});
