import { existsSync, readFileSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { changedFiles, reviewWork } from '../../src/git/review.ts';
import { createProject, read, write } from './project.ts';

const PASSED = { passed: true, log: '' };

test('a review includes uncommitted work and leaves the index alone', async () => {
  const { repo, site, agent, commit } = createProject({ gone: 'x\n' });
  const worktree = await agent();
  commit(worktree.path, { 'a.txt': 'two\n' }, 'Count on');
  commit(repo, { 'a.txt': 'deux\n', other: '' });
  rmSync(join(worktree.path, 'gone'));
  write(worktree.path, { '*.txt': 'star\n', 'gone/é\t': '\0' });
  const index = () => readFileSync(join(worktree.commonDir, 'worktrees/one/index'));
  const before = index();
  expect(await reviewWork(site, worktree, { path: '*.txt' })).toMatchObject({
    commits: [{ subject: 'Count on', author: 'Ada' }],
    files: [{ path: '*.txt', status: 'added', additions: 1, deletions: 0 }],
    diff: expect.stringContaining('+star'),
    conflicts: ['a.txt'],
    uncommitted: true,
  });
  expect(await changedFiles(site, worktree)).toEqual(['*.txt', 'a.txt', 'gone', 'gone/é\t']);
  expect(index()).toEqual(before);
});

test('of two merges at once, the conflicting one changes nothing, and its markers are never merged', async () => {
  const { repo, agent, git, commit, merge } = createProject();
  const [one, two] = [await agent(), await agent('two')];
  write(one.path, { 'a.txt': 'from one\n' });
  commit(two.path, { 'a.txt': 'from two\n' });
  const conflict = { outcome: 'conflict', conflicts: ['a.txt'] };
  const results = [];
  // The second has been stacked, and is being checked, as the first lands.
  results[1] = await merge(two, { check: async () => (results[0] = await merge(one)) });
  expect(results).toEqual([{ outcome: 'merged', commit: git(repo, 'rev-parse', 'HEAD') }, conflict]);
  expect(git(one.path, 'rev-parse', 'HEAD')).toBe(results[0].commit);
  expect([git(repo, 'status', '-s'), git(one.path, 'status', '-s')]).toEqual(['', '']);

  expect(() => git(two.path, 'merge', 'main')).toThrow();
  expect(await merge(two)).toEqual(conflict);
  git(two.path, 'add', '-A');
  await expect(merge(two)).rejects.toThrow('merge is unfinished');
  commit(two.path, {});
  expect(await merge(two)).toEqual(conflict);
  commit(two.path, { 'a.txt': 'both\n' });
  expect([(await merge(two)).outcome, read(repo, 'a.txt')]).toEqual(['merged', 'both\n']);
});

test("the user's edits survive, or the merge is refused", async () => {
  const { repo, agent, git, merge } = createProject({ 'b.txt': 'b' });
  const worktree = await agent();
  write(worktree.path, { 'a.txt': 'agent', '.env': 'agent', 'new/file': 'agent' });
  git(worktree.path, 'add', '-f', '.env');
  write(repo, { 'a.txt': 'user', 'b.txt': 'user', '.env': 'user', new: 'user' });
  await expect(merge(worktree)).rejects.toMatchObject({ details: { paths: ['a.txt', '.env', 'new'] } });
  expect([git(repo, 'rev-parse', 'HEAD'), read(repo, '.env')]).toEqual([worktree.baseCommit, 'user']);
  write(repo, { 'a.txt': 'one\n' });
  for (const name of ['.env', 'new']) rmSync(join(repo, name));
  await merge(worktree);
  expect([git(repo, 'status', '-s'), read(repo, 'a.txt')]).toEqual([' M b.txt', 'agent']);
});

test('the check sees the merged result, holds up no creation, and runs again if the base moves', async () => {
  const project = createProject({ 'app/x': 'x', '.worktreeinclude': '.env' });
  const { top, repo, agent, git, commit, merge, scratchPath } = project;
  const linked = join(top, 'linked');
  git(repo, 'worktree', 'add', '-b', 'side', linked);
  write(linked, { 'app/.env': 'E' });
  const worktree = await agent('one', { root: join(linked, 'app') });
  write(worktree.directory, { x: 'new' });
  git(repo, 'worktree', 'add', '--detach', scratchPath);
  const failing = async () => ({ passed: false, log: 'red' });
  expect(await merge(worktree, { check: failing })).toEqual({ outcome: 'check_failed', log: 'red' });
  expect(git(repo, 'rev-parse', 'side')).toBe(worktree.baseCommit);
  const seen = [];
  const check = async (directory) => {
    seen.push([read(directory, 'x'), read(directory, '.env'), existsSync(join(directory, 'later'))]);
    if (seen.length === 1) commit(linked, { 'app/later': (await agent('two')).branch });
    return PASSED;
  };
  await merge(worktree, { check });
  expect(seen).toEqual([false, true].map((later) => ['new', 'E', later]));
  expect([read(linked, 'app/x'), read(repo, 'app/x')]).toEqual(['new', 'x']);
});

test.each(['merge', 'squash'])('work done during a %s is left in place and merges cleanly later', async (strategy) => {
  const { repo, site, agent, commit, merge } = createProject();
  const worktree = await agent();
  commit(worktree.path, { 'a.txt': 'two\n' });
  write(worktree.path, { 'b.txt': 'draft\n' });
  const check = async () => {
    write(worktree.path, { 'a.txt': 'three\n', 'b.txt': 'final\n' });
    return PASSED;
  };
  await merge(worktree, { strategy, check });
  expect([read(repo, 'a.txt'), read(worktree.path, 'a.txt')]).toEqual(['two\n', 'three\n']);
  expect(await reviewWork(site, worktree, {})).toMatchObject({ commits: [], diff: expect.stringContaining('-draft') });
  expect((await merge(worktree, { strategy })).outcome).toBe('merged');
  expect([read(repo, 'a.txt'), read(repo, 'b.txt')]).toEqual(['three\n', 'final\n']);
  expect(await changedFiles(site, worktree)).toEqual([]);
});

test.each(['ln -s', 'read-tree -m', 'mv -f "$GIT_INDEX_FILE"', 'muster: merge', 'muster: follow'])(
  'killed at "%s", it lands once',
  async (step) => {
    const { repo, agent, git, commit, merge, dyingAt } = createProject();
    const worktree = await agent();
    commit(repo, { 'c.txt': 'c' });
    write(worktree.path, { 'a.txt': 'two', 'b.txt': 'b' });
    await expect(merge(worktree, { strategy: 'squash' }, dyingAt(step))).rejects.toThrow('killed');
    await merge(worktree, { strategy: 'squash' });
    for (const folder of [repo, worktree.path])
      expect([git(folder, 'log', '--format=%s'), git(folder, 'status', '-s')]).toEqual(['Land it\nChange\nChange', '']);
  },
);

test('a submodule commit is merged only once it is pushed', async () => {
  const { repo, agent, git, commit, merge, addSubmodule } = createProject();
  addSubmodule();
  const worktree = await agent();
  const inner = commit(join(worktree.path, 'lib'), { 'new.txt': 'new' });
  commit(worktree.path, {});
  await expect(merge(worktree)).rejects.toThrow('Push that commit');
  git(join(worktree.path, 'lib'), 'push', 'origin', 'HEAD:refs/heads/new');
  await merge(worktree);
  expect(git(repo, 'rev-parse', 'main:lib')).toBe(inner);
});

test("the user's files go back if the base cannot be moved", async () => {
  const { repo, agent, git, merge } = createProject();
  const worktree = await agent();
  write(worktree.path, { 'a.txt': 'two', 'b.txt': 'b' });
  write(worktree.commonDir, { 'refs/heads/main.lock': '' });
  await expect(merge(worktree)).rejects.toThrow('main.lock');
  expect([git(repo, 'status', '-s'), read(repo, 'a.txt')]).toEqual(['', 'one\n']);
});

test('a base that is checked out nowhere moves without touching any files', async () => {
  const { repo, agent, git, merge } = createProject();
  git(repo, 'branch', 'side');
  const worktree = await agent('one', { base: 'side' });
  write(worktree.path, { 'a.txt': 'two' });
  await merge(worktree);
  expect([git(repo, 'show', 'side:a.txt'), read(repo, 'a.txt')]).toEqual(['two', 'one\n']);
  expect((await merge(worktree)).outcome).toBe('nothing');
});
