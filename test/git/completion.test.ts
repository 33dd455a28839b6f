import { mkdirSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { createProject, read, write } from './project.ts';

const forTask = (more = {}) => ({ task: { takenAt: Date.now(), isUnattended: true, wasAsked: false, ...more } });

test('a deleted worktree is not an empty task, and what a later write makes of it deletes nothing', async () => {
  const { repo, agent, git, commit, merge, remove, rescueDir } = createProject();
  const worktree = await agent();
  rmSync(worktree.path, { recursive: true });
  for (const isUnattended of [true, false])
    await expect(merge(worktree, forTask({ isUnattended }))).rejects.toThrow('has been deleted');
  write(worktree.path, { 'later.txt': 'later' });
  await expect(merge(worktree, forTask())).rejects.toThrow('has been deleted');
  await remove(worktree);
  expect([git(repo, 'rev-parse', 'HEAD'), read(rescueDir, 'later.txt')]).toEqual([worktree.baseCommit, 'later']);

  const other = await agent('two');
  commit(other.path, { 'b.txt': 'b' });
  rmSync(other.path, { recursive: true });
  await expect(merge(other, forTask())).rejects.toThrow('has been deleted');
  expect(await merge(other, forTask({ isUnattended: false }))).toMatchObject({
    outcome: 'merged',
    withoutCheckout: true,
  });
});

test('work that the agent left on a branch, in a stash or in a worktree of its own is not nothing', async () => {
  const { agent, git, commit, merge } = createProject({ '.gitignore': 'side\n' });
  const worktree = await agent();
  const options = forTask({ isUnattended: false, wasAsked: true });
  expect((await merge(worktree, options)).outcome).toBe('nothing');
  git(worktree.path, 'switch', '-c', 'idea');
  commit(worktree.path, { 'b.txt': 'b' });
  git(worktree.path, 'switch', worktree.branch);
  write(worktree.path, { 'a.txt': 'draft' });
  git(worktree.path, 'stash');
  git(worktree.path, 'worktree', 'add', '--detach', 'side');
  await expect(merge(worktree, options)).rejects.toMatchObject({
    message: expect.stringMatching(/the branch idea, stash@\{0\} and the worktree .*side\./),
    details: { untidy: true },
  });
});

test("an agent is asked once about changes that may be the user's", async () => {
  const { top, repo, agent, git, commit, merge } = createProject();
  const worktree = await agent();
  const { task } = forTask();
  mkdirSync(join(top, 'away'));
  git(repo, 'worktree', 'add', '-b', 'feature', join(top, 'away'));
  commit(join(top, 'away'), { 'b.txt': 'b' });
  write(repo, { 'stray.txt': '' });
  await expect(merge(worktree, { task })).rejects.toMatchObject({
    message: expect.stringMatching(/the branch feature, the worktree .*away and .*stray\.txt/),
    details: { asks: true },
  });
  for (const more of [{ wasAsked: true }, { isUnattended: false }, { takenAt: Date.now() + 2000 }])
    expect((await merge(worktree, { task: { ...task, ...more } })).outcome).toBe('nothing');
});

test('a task that landed just before the daemon died is found on the base', async () => {
  const { repo, agent, git, merge, dyingAt } = createProject();
  const worktree = await agent();
  const options = forTask();
  write(worktree.path, { 'b.txt': 'b' });
  write(repo, { 'mine.txt': '' });
  await expect(merge(worktree, options, dyingAt('muster: follow'))).rejects.toThrow('killed');
  expect(await merge(worktree, options)).toEqual({ outcome: 'merged', commit: git(repo, 'rev-parse', 'HEAD') });
});

test('an agent is asked about its commits elsewhere, even if it has other changes, but not about a visited branch', async () => {
  const { top, repo, agent, git, commit, merge } = createProject();
  const worktree = await agent();
  const options = forTask();
  git(repo, 'worktree', 'add', '-b', 'theirs', join(top, 'away'));
  commit(join(top, 'away'), { 'theirs.txt': '' });
  git(worktree.path, 'switch', '--detach', 'theirs');
  git(worktree.path, 'switch', '-c', 'muster/one-fix', worktree.branch);
  commit(worktree.path, { 'b.txt': 'b' });
  git(worktree.path, 'switch', '--detach', worktree.branch);
  const detached = commit(worktree.path, { 'c.txt': 'c' }).slice(0, 12);
  git(worktree.path, 'switch', worktree.branch);
  write(worktree.path, { 'd.txt': 'd' });
  await expect(merge(worktree, options)).rejects.toMatchObject({
    message: expect.stringContaining(`in the commit ${detached} and the branch muster/one-fix, which`),
    details: { asks: true },
  });
  expect((await merge(worktree, { task: { ...options.task, wasAsked: true } })).outcome).toBe('merged');
});

test('a submodule that has moved on without being staged is neither nothing nor reset', async () => {
  const { top, agent, git, commit, merge, addSubmodule } = createProject();
  addSubmodule();
  const worktree = await agent();
  const newer = commit(join(top, 'library'), { 'lib.txt': 'newer' });
  git(worktree.path, 'submodule', 'update', '--remote');
  await expect(merge(worktree, forTask())).rejects.toThrow('lib is on a newer commit');
  expect(git(join(worktree.path, 'lib'), 'rev-parse', 'HEAD')).toBe(newer);
});

test("a stash from another branch is asked about, a detached commit stops a caller's merge, and a squashed branch neither", async () => {
  const { agent, git, commit, merge } = createProject();
  const worktree = await agent();
  const { task } = forTask();
  git(worktree.path, 'switch', '-c', 'idea');
  write(worktree.path, { 'a.txt': 'draft' });
  git(worktree.path, 'stash');
  git(worktree.path, 'switch', '--detach');
  await expect(merge(worktree, { task })).rejects.toMatchObject({ details: { asks: true } });
  git(worktree.path, 'stash', 'pop');
  const detached = commit(worktree.path, {});
  git(worktree.path, 'switch', worktree.branch);
  await expect(merge(worktree, { task: { ...task, isUnattended: false } })).rejects.toThrow(detached.slice(0, 12));
  git(worktree.path, 'merge', '--squash', detached);
  expect((await merge(worktree, { task })).outcome).toBe('merged');
});

test('work that is done with the base checked out goes back to the agent', async () => {
  const { repo, agent, git, merge } = createProject();
  const worktree = await agent();
  git(repo, 'switch', '-c', 'mine');
  git(worktree.path, 'switch', 'main');
  write(worktree.path, { 'a.txt': 'two' });
  await expect(merge(worktree)).rejects.toMatchObject({ details: { untidy: true } });
});
