import { existsSync, rmSync, utimesSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { unmergedWork } from '../../src/git/removal.ts';
import { createProject, read, write } from './project.ts';

test('what is left goes to the branch, and changed ignored files are rescued', async () => {
  const { repo, site, agent, git, commit, remove, rescueDir, dyingAt } = createProject();
  const worktree = await agent();
  commit(worktree.path, { 'b.txt': 'b' });
  write(worktree.path, { '-c\n.txt': 'c', 'x/.env': 'new', '.env.old': '', 'node_modules/y': '' });
  utimesSync(join(worktree.path, '.env.old'), 1, 1);
  expect(await unmergedWork(site, worktree)).toBe('1 unmerged commit and 1 uncommitted file');
  await expect(remove(worktree, { readyAt: 5000 }, dyingAt('muster-removing'))).rejects.toThrow('killed');
  expect(await remove(worktree, { readyAt: 5000 })).toEqual({
    keptBranch: 'muster/one',
    kept: [`${rescueDir} keeps 1 changed ignored file: x/.env.`],
  });
  expect([git(repo, 'show', 'muster/one:-c\n.txt'), read(rescueDir, 'x/.env')]).toEqual(['c', 'new']);
  expect([existsSync(worktree.path), git(repo, 'rev-list', '--count', 'main..muster/one')]).toEqual([false, '2']);
  expect((await remove(worktree)).keptBranch).toBe('muster/one');
});

test('a squash by the user leaves nothing, even once the base has changed the same lines', async () => {
  const { repo, site, agent, git, commit, remove } = createProject();
  const worktree = await agent();
  commit(worktree.path, { 'a.txt': 'two\n' });
  commit(worktree.path, { 'b.txt': 'b' });
  write(worktree.path, { '.bashrc': '', '.claude/.cc-writes/x': 'x' }, 0o444);
  git(repo, 'merge', '--squash', worktree.branch);
  commit(repo, {});
  commit(repo, { 'a.txt': 'three\n' });
  expect(await unmergedWork(site, worktree)).toBeNull();
  expect(await remove(worktree)).toEqual({ keptBranch: null, kept: [] });
  expect(git(repo, 'for-each-ref', '--format=%(refname)')).toBe('refs/heads/main');
});

test('a detached HEAD and the branch that it left are both kept, even with the folder gone', async () => {
  const { repo, site, agent, git, commit, remove } = createProject();
  const [worktree, other] = [await agent(), await agent('other')];
  commit(worktree.path, { 'b.txt': 'b' });
  git(worktree.path, 'checkout', '--detach', 'main');
  const detached = commit(worktree.path, { 'c.txt': 'c' });
  expect(await unmergedWork(site, worktree)).toBe('2 unmerged commits');
  for (const { path } of [worktree, other]) rmSync(path, { recursive: true });
  expect(await remove(worktree)).toEqual({ keptBranch: 'muster/one', kept: [expect.stringContaining('one-rescued')] });
  expect(git(repo, 'rev-parse', 'muster/one-rescued')).toBe(detached);
  expect(git(repo, 'worktree', 'list')).toContain('muster/other');
});

test('work in submodules and nested repositories is kept with its history', async () => {
  const { site, agent, git, commit, init, remove, rescueDir, addSubmodule } = createProject();
  addSubmodule();
  const worktree = await agent();
  expect(await unmergedWork(site, worktree)).toBeNull();
  const inner = commit(join(worktree.path, 'lib'), { 'new.txt': 'new' });
  init(join(worktree.path, 'nested'), { n: 'n' });
  expect(await unmergedWork(site, worktree)).toBe('work inside nested and lib');
  expect((await remove(worktree)).kept).toHaveLength(2);
  expect(git(join(rescueDir, 'lib'), 'rev-parse', 'HEAD')).toBe(inner);
  expect(git(join(rescueDir, 'lib'), 'status', '--porcelain')).toBe('');
  expect(git(join(rescueDir, 'nested'), 'show', 'HEAD:n')).toBe('n');
});

test('nothing is removed if saving fails, or if it is not ours', async () => {
  const { repo, agent, plan, remove, rescueDir } = createProject();
  const worktree = await agent();
  write(worktree.path, { '.env': 'precious' });
  await expect(remove(worktree, { rescueDir: join(repo, 'a.txt/x') })).rejects.toThrow('Could not save');
  const { worktree: unmade } = await plan('unmade');
  write(unmade.path, { theirs: 'theirs' });
  await remove(unmade, { discard: true });
  expect(read(unmade.path, 'theirs')).toBe('theirs');
  rmSync(repo, { recursive: true });
  expect((await remove(worktree)).kept).toEqual([expect.stringContaining(rescueDir)]);
  expect([read(rescueDir, '.env'), existsSync(worktree.path)]).toEqual(['precious', false]);
});

test('discarding saves nothing', async () => {
  const { repo, agent, git, remove, rescueDir } = createProject();
  const worktree = await agent();
  write(worktree.path, { '.env': '', made: '' });
  expect(await remove(worktree, { discard: true })).toEqual({ keptBranch: null, kept: [] });
  expect([git(repo, 'branch'), existsSync(rescueDir), existsSync(worktree.path)]).toEqual(['* main', false, false]);
});
