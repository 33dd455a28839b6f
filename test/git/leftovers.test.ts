import { existsSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { createProject, read, write } from './project.ts';

test.for([false, true])(
  'what one task ignores is no part of the next, and comes back with that task (hardened: %s)',
  async (hardened) => {
    const { repo, agent, git, landing, merge, remove, rescueDir } = createProject({}, { hardened });
    const worktree = await agent();
    write(worktree.path, {
      '.gitignore': '.env*\nbuild/\n*.key\n',
      'build/out.js': '',
      'keys/a b.key': 'secret',
      '.env': 'stays',
      '.cache/.gitignore': '*',
    });
    const { offer } = await landing.offer(worktree, { message: null });
    const { warning } = await landing.refresh(worktree, { shelveAs: 'first' });
    expect(warning).toMatch(/no longer ignored here.*build\/ and keys\/a b\.key\.$/);
    expect(git(worktree.path, 'status', '-s', '--ignored')).toBe('!! .cache/\n!! .env');
    write(worktree.path, { 'second.txt': '' });
    await merge(worktree);
    expect(git(repo, 'ls-files').split('\n')).toEqual(['.gitignore', 'a.txt', 'second.txt']);

    await landing.refresh(worktree, { shelveAs: 'second', start: offer.commit });
    expect([read(worktree.path, 'keys/a b.key'), git(worktree.path, 'status', '-s')]).toEqual(['secret', '']);
    await landing.refresh(worktree, { shelveAs: 'first' });
    await remove(worktree);
    expect(read(rescueDir, 'set-aside/keys/a b.key')).toBe('secret');
  },
);

test('a submission that drops ignore rules costs its reviewer no file, and puts none on a branch', async () => {
  const { agent, commit, landing } = createProject();
  const [author, reviewer] = [await agent(), await agent('two')];
  write(reviewer.path, { '.env': 'token', 'node_modules/x/i.js': 'installed' });
  const start = commit(author.path, { '.gitignore': '' });
  await landing.refresh(reviewer, { shelveAs: 'shelf', start });
  expect(await landing.refresh({ ...reviewer, spare: start }, { shelveAs: 'shelf' })).toEqual({
    shelvedOn: null,
    warning: null,
  });
  expect([read(reviewer.path, '.env'), read(reviewer.path, 'node_modules/x/i.js')]).toEqual(['token', 'installed']);
});

test('work that is shelved never stays in the checkout, whatever is in the way of the base', async () => {
  const { repo, agent, git, commit, landing } = createProject({ 'config.json': 'shared' });
  const worktree = await agent();
  git(worktree.path, 'rm', '--cached', 'config.json');
  write(worktree.path, { 'config.json': 'own', '.gitignore': '.env*\nconfig.json\n', 'first.txt': '' });
  await landing.refresh(worktree, { shelveAs: 'first' });
  expect([read(worktree.path, 'config.json'), existsSync(join(worktree.path, 'first.txt'))]).toEqual(['shared', false]);

  write(worktree.path, { '.env': 'own', 'second.txt': '' });
  write(repo, { '.env': 'shared' });
  git(repo, 'add', '-f', '.env');
  commit(repo, {});
  await expect(landing.refresh(worktree, { shelveAs: 'second' })).rejects.toThrow('would be overwritten: .env');
});

test('a submodule that one task adds is no part of the next', async () => {
  const { top, agent, git, init, landing } = createProject();
  const worktree = await agent();
  git(worktree.path, 'submodule', 'add', init(join(top, 'library'), { 'lib.txt': 'lib' }), 'lib');
  const { offer } = await landing.offer(worktree, { message: null });
  await landing.refresh(worktree, { shelveAs: 'first' });
  expect([git(worktree.path, 'status', '-s'), existsSync(join(worktree.path, 'lib'))]).toEqual(['', false]);
  await landing.refresh(worktree, { shelveAs: 'second', start: offer.commit });
  expect(read(worktree.path, 'lib/lib.txt')).toBe('lib');
});

test('each file of a folder is judged by itself, and a move that fails puts them back', async () => {
  const { repo, agent, git, commit, landing } = createProject({ '.gitignore': '.env\nout/*\n!out/*.json\n' });
  const worktree = await agent();
  write(worktree.path, { '.gitignore': '.env\nout/\n', 'out/a.js': '', 'out/secret.json': '', '.env': 'own' });
  write(repo, { '.env': 'shared' });
  git(repo, 'add', '-f', '.env');
  commit(repo, {});
  await expect(landing.refresh(worktree, { shelveAs: 'first' })).rejects.toThrow('would be overwritten');
  expect(git(worktree.path, 'ls-files', '--others')).toBe('.env\nout/a.js\nout/secret.json');
  rmSync(join(worktree.path, '.env'));
  await landing.refresh(worktree, { shelveAs: 'first' });
  expect(git(worktree.path, 'ls-files', '--others')).toBe('out/a.js');
});

test('work that is shelved in the middle of a merge need not meet its conflict again', async () => {
  const { repo, agent, git, commit, landing, merge } = createProject();
  const worktree = await agent();
  commit(worktree.path, { 'a.txt': 'own\n' });
  commit(repo, { 'a.txt': 'theirs\n' });
  expect(() => git(worktree.path, 'merge', 'main')).toThrow('git');
  await landing.refresh(worktree, { shelveAs: 'first' });
  await landing.refresh(worktree, { shelveAs: 'second', start: 'refs/heads/first' });
  expect(await merge(worktree)).toMatchObject({ outcome: 'conflict', conflicts: ['a.txt'] });
  write(worktree.path, { 'a.txt': 'both\n' });
  expect([(await merge(worktree)).outcome, read(repo, 'a.txt')]).toEqual(['merged', 'both\n']);
});
