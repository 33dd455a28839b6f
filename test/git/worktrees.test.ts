import { existsSync, lstatSync, rmSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { createWorktree, refreshWorktree } from '../../src/git/worktrees.ts';
import { createProject, read, write } from './project.ts';

test('six worktrees are created at once', async () => {
  const { agent, git, addSubmodule } = createProject();
  addSubmodule();
  const worktrees = await Promise.all(['a', 'b', 'c', 'd', 'e', 'f'].map((name) => agent(name)));
  for (const { path, branch } of worktrees)
    expect([git(path, 'branch', '--show-current'), read(path, 'lib/lib.txt')]).toEqual([branch, 'lib\n']);
});

test('a plan names what is left out, and takes no existing branch', async () => {
  const { repo, git, plan, site, remove } = createProject();
  git(repo, 'checkout', '-b', 'feature');
  git(repo, 'branch', 'muster/one');
  write(repo, { 'a.txt': 'edited' });
  site.env.GIT_DIR = '/nowhere';
  const { worktree, warnings } = await plan();
  delete site.env.GIT_DIR;
  expect(worktree).toMatchObject({ base: 'feature', branch: 'muster/one-2' });
  expect(warnings).toEqual([expect.stringMatching(`feature at ${worktree.baseCommit.slice(0, 12)}.*a.txt`)]);
  expect((await plan('x', { branch: 'main/x' })).worktree.branch).toBe('main-x');
  git(repo, 'branch', worktree.branch);
  await expect(createWorktree(site, worktree)).rejects.toThrow('has just created');
  await remove(worktree, { discard: true });
  expect(git(repo, 'rev-parse', worktree.branch)).toBe(worktree.baseCommit);
});

test('a plan that cannot work says why', async () => {
  const { top, repo, git, plan, site } = createProject();
  const refusal = (text) => ({ type: 'ValidationError', message: expect.stringContaining(text) });
  write(top, { 'plain/file': '' });
  await expect(plan('x', { root: join(top, 'plain') })).rejects.toMatchObject(refusal('git init'));
  await expect(plan('x', { base: '--all' })).rejects.toMatchObject(refusal('no local branch'));
  await expect(plan('x', { branch: '-f' })).rejects.toMatchObject(refusal('branch name'));
  git(top, 'init', 'empty');
  await expect(plan('x', { root: join(top, 'empty') })).rejects.toMatchObject(refusal('no commit'));
  git(repo, 'checkout', '--detach');
  await expect(plan()).rejects.toMatchObject(refusal('detached'));
  write(top, { 'bin/git': '#!/bin/sh\necho git version 2.37.1' }, 0o755);
  site.env.PATH = join(top, 'bin');
  await expect(plan()).rejects.toThrow('2.38 or later');
});

test('included files are copied, and node_modules never is', async () => {
  const { top, repo, plan, site } = createProject({ '.worktreeinclude': '.env*\n!.env.no\nnotes\nnode_modules\n' });
  write(repo, { '.env': 'A', ':-x y/.env': 'B', '.env.no': '', notes: '', 'node_modules/x/.env': '' });
  write(top, { secret: 'C' });
  symlinkSync(join(top, 'secret'), join(repo, '.env.link'));
  const { worktree } = await plan();
  expect(await createWorktree(site, worktree)).toEqual([expect.stringContaining('node_modules')]);
  expect(['.env', ':-x y/.env', '.env.link'].map((name) => read(worktree.path, name))).toEqual(['A', 'B', 'C']);
  expect(lstatSync(join(worktree.path, '.env.link')).isFile()).toBe(true);
  expect(['.env.no', 'notes', 'node_modules'].filter((name) => existsSync(join(worktree.path, name)))).toEqual([]);
});

test('a submodule that cannot be filled is a warning', async () => {
  const { top, plan, site, addSubmodule } = createProject();
  addSubmodule();
  rmSync(join(top, 'library'), { recursive: true });
  expect(await createWorktree(site, (await plan()).worktree)).toEqual([expect.stringContaining('(lib) could not')]);
});

test('an interrupted creation is finished, and a finished one is left alone', async () => {
  const { top, plan, site, dyingAt, git } = createProject();
  symlinkSync(top, join(top, 'link'));
  const { worktree } = await plan('one', { path: join(top, 'link/new/one') });
  await expect(createWorktree(dyingAt('worktree add'), worktree)).rejects.toThrow('killed');
  await createWorktree(site, worktree);
  rmSync(join(worktree.commonDir, 'worktrees/one/index'));
  rmSync(join(worktree.path, 'a.txt'));
  await createWorktree(site, worktree);
  write(worktree.path, { 'a.txt': 'work' });
  await createWorktree(site, worktree);
  expect(git(worktree.path, 'status', '--porcelain')).toBe(' M a.txt');
});

test('a refresh follows the base, merges it in, warns of a conflict, and shelves', async () => {
  const { repo, agent, site, git, commit, dyingAt } = createProject();
  const worktree = await agent();
  const tip = commit(repo, { 'b.txt': 'b' });
  await expect(refreshWorktree(dyingAt('update-ref'), worktree, {})).rejects.toThrow('killed');
  expect(await refreshWorktree(site, worktree, { shelveAs: 'shelf' })).toEqual({ shelvedOn: null, warning: null });
  expect(git(worktree.path, 'rev-parse', 'HEAD')).toBe(tip);

  write(worktree.path, { 'a.txt': 'mine' });
  commit(repo, { 'c.txt': 'c' });
  expect(await refreshWorktree(site, worktree, {})).toEqual({ shelvedOn: null, warning: null });
  expect([read(worktree.path, 'a.txt'), read(worktree.path, 'c.txt')]).toEqual(['mine', 'c']);

  commit(repo, { 'a.txt': 'theirs' });
  write(worktree.path, { 'new.txt': 'new' });
  expect((await refreshWorktree(site, worktree, {})).warning).toContain('conflicts in a.txt');
  git(repo, 'branch', 'shelf');
  await expect(refreshWorktree(dyingAt('read-tree -m'), worktree, { shelveAs: 'shelf' })).rejects.toThrow('killed');
  expect((await refreshWorktree(site, worktree, { shelveAs: 'shelf' })).shelvedOn).toBe('shelf-2');
  expect([git(repo, 'show', 'shelf-2:new.txt'), read(worktree.path, 'a.txt')]).toEqual(['new', 'theirs']);
  expect(git(worktree.path, 'status', '--porcelain')).toBe('');
});
