import { existsSync, readdirSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { unmergedWork } from '../../src/git/removal.ts';
import { reviewWork } from '../../src/git/review.ts';
import { refreshWorktree } from '../../src/git/worktrees.ts';
import { createProject, read, write } from './project.ts';

const PROGRAMS = ['driver', 'filter', 'fsmonitor', 'hook', 'nested'];

test.each([
  [false, PROGRAMS],
  [true, []],
])('with hardened %s, these planted programs run: %j', async (hardened, expected) => {
  const files = { '.gitattributes': '*.txt filter=x merge=x\n', 'a.txt': '1\n2\n3\n4\n5\n' };
  const { top, repo, site, agent, git, commit, init, merge, remove } = createProject(files, { hardened });
  const marks = join(top, 'marks');
  const mark = (name) => `touch ${marks}/${name}`;
  init(join(repo, 'lib'), { '.gitattributes': '* filter=y\n', file: 'a' });
  commit(repo, {});
  const worktree = await agent();
  const nested = init(join(worktree.path, 'lib'), { '.gitattributes': '* filter=y\n', file: 'a' });
  commit(repo, { 'a.txt': 'one\n2\n3\n4\n5\n' });
  git(nested, 'config', 'filter.y.clean', `${mark('nested')}; cat`);
  git(repo, 'config', 'filter.x.clean', `${mark('filter')}; cat`);
  git(repo, 'config', 'merge.x.driver', `${mark('driver')}; git merge-file %A %O %B`);
  git(repo, 'config', 'core.fsmonitor', `${mark('fsmonitor')}; false`);
  const hook = `#!/bin/sh\n${mark('hook')}`;
  write(repo, { '.git/hooks/post-checkout': hook, '.git/hooks/reference-transaction': hook }, 0o755);
  write(worktree.path, { 'a.txt': '1\n2\n3\n4\nfive\n', 'lib/file': 'b' });
  write(marks, { '.keep': '' });

  await agent('two');
  await reviewWork(site, worktree, {});
  await unmergedWork(site, worktree);
  if (!hardened) {
    // Where it may look inside, the merge sees work that it would leave behind.
    await expect(merge(worktree)).rejects.toThrow('repository of its own');
    git(nested, 'checkout', 'file');
    git(nested, 'update-ref', 'refs/remotes/origin/main', 'HEAD');
  }
  await merge(worktree);
  await refreshWorktree(site, worktree, {});
  await remove(worktree);
  expect(read(repo, 'a.txt')).toBe('one\n2\n3\n4\nfive\n');
  expect(readdirSync(marks).toSorted()).toEqual(['.keep', ...expected]);
});

test('a redirected .git or commondir is not followed', async () => {
  const { top, repo, site, agent, git, init, merge } = createProject({}, { hardened: true });
  const worktree = await agent();
  const decoy = join(init(join(top, 'decoy'), { x: '' }), '.git');
  git(decoy, 'config', 'core.fsmonitor', `touch ${top}/ran; false`);
  write(worktree.path, { '.git': `gitdir: ${decoy}\n`, 'b.txt': 'b' });
  write(worktree.commonDir, { 'worktrees/one/commondir': decoy });
  await merge(worktree);
  expect(read(repo, 'b.txt')).toBe('b');
  write(worktree.commonDir, { commondir: decoy });
  await expect(reviewWork(site, worktree, {})).rejects.toMatchObject({ type: 'SecurityError' });
  expect(existsSync(join(top, 'ran'))).toBe(false);
});
