import { renameSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { UnfinishedUpdate } from '../../src/core/passing-errors.ts';
import { shellWord } from '../../src/core/shell-words.ts';
import { mendWorktree, refreshWorktree } from '../../src/git/worktrees.ts';
import { createProject, read, write } from './project.ts';

test('a missing worktree and an unsaved file are named, and are in the way only while they last', async () => {
  const { repo, site, agent, git, merge } = createProject({ 'shared.txt': 'first\n' });
  const worktree = await agent();
  renameSync(worktree.path, `${worktree.path}-away`);
  await expect(refreshWorktree(site, worktree)).rejects.toThrow('has been deleted');
  renameSync(`${worktree.path}-away`, worktree.path);
  await refreshWorktree(site, worktree);

  write(worktree.path, { 'shared.txt': 'two\n' });
  write(repo, { 'shared.txt': 'unsaved\n' });
  await expect(merge(worktree)).rejects.toThrow(/Uncommitted.*shared\.txt/);
  expect(read(repo, 'shared.txt')).toBe('unsaved\n');
  git(repo, 'stash');
  expect([(await merge(worktree)).outcome, read(repo, 'shared.txt')]).toEqual(['merged', 'two\n']);
});

test('an update that a failing filter cuts short is put back once the filter works', async () => {
  const files = { 'shared.txt': 'first\n', '.gitattributes': 'shared.txt filter=flaky\n' };
  const { repo, site, agent, git, commit } = createProject(files);
  const broken = join(repo, '.git/broken');
  for (const [key, value] of Object.entries({
    smudge: `test ! -e ${shellWord(broken)} && cat`,
    clean: 'cat',
    required: 'true',
  }))
    git(repo, 'config', `filter.flaky.${key}`, value);
  const worktree = await agent();
  commit(repo, { 'shared.txt': 'second\n' });
  write(repo, { '.git/broken': '' });
  await expect(refreshWorktree(site, worktree)).rejects.toThrow(UnfinishedUpdate);
  await expect(mendWorktree(site, worktree)).rejects.toThrow(UnfinishedUpdate);
  rmSync(broken);
  await mendWorktree(site, worktree);
  expect(read(worktree.path, 'shared.txt')).toBe('first\n');
});
