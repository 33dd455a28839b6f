import { existsSync, mkdirSync, rmSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { withOwnSettings } from '../../src/git/own-settings.ts';
import { localHost } from '../../src/host/local-host.ts';
import { CLAUDE_RULES } from '../../src/programs/claude/rules.ts';
import { createProject, read, write } from './project.ts';

test("uncommitted work is committed on the agent's branch, under the given words or the names of its files", async () => {
  const { repo, agent, git, commit, landing, merge } = createProject();
  const worktree = await agent();
  write(worktree.path, { 'src/b.txt': 'b' });
  commit(repo, { 'c.txt': 'c' });
  await landing.refresh(worktree, {});
  git(worktree.path, 'switch', '-c', 'idea');
  write(worktree.path, { 'a.txt': 'two' });
  const { offer } = await landing.offer(worktree, { message: 'Count on' });
  expect([git(worktree.path, 'status', '-sb'), git(worktree.path, 'rev-parse', 'HEAD')]).toEqual([
    '## muster/one',
    offer.commit,
  ]);
  await merge(worktree);
  expect(git(repo, 'log', '--format=%s', `${worktree.baseCommit}..`).split('\n').toSorted()).toEqual([
    'Change',
    'Count on',
    'Land it',
    'Merge main into muster/one',
    'Update b.txt',
  ]);
});

test('a conflict names the commits on the base that changed those files, and no others', async () => {
  const { repo, agent, commit, landing, merge } = createProject();
  const [first, second] = [await agent(), await agent('two')];
  write(first.path, { 'a.txt': 'first' });
  commit(second.path, { 'a.txt': 'second' });
  const landed = await merge(first);
  commit(repo, { 'other.txt': '' });
  expect(await landing.offer(second, { message: null })).toEqual({
    conflict: { paths: ['a.txt'], commits: [{ commit: landed.commit, subject: 'Land it' }] },
  });
});

test("the check's checkout keeps what its set-up made and nothing that a check left, even a check that was killed", async () => {
  const {
    site,
    agent,
    git,
    commit,
    landing,
    scratchPath: path,
  } = createProject({ 'lock.json': '1', '.gitignore': 'node_modules\ndist\n' });
  const worktree = await agent();
  const checkOut = (files, inputs = ['*.json']) =>
    landing.checkOut(worktree, { path, commit: commit(worktree.path, files), setup: { command: 'install', inputs } });
  const first = await checkOut({ 'gone.txt': '' });
  write(path, { 'node_modules/x': 'installed' });
  await first.keepSetup();
  write(path, { 'dist/stale': '', 'stray/file': '', 'a.txt': 'spoilt' });
  git(path, 'init', 'nested');
  await localHost.run(
    ['/bin/sh', '-c', withOwnSettings('touch "$(git rev-parse --git-dir)/index.lock"; kill -9 $PPID')],
    { cwd: path, env: site.env },
  );
  rmSync(join(worktree.path, 'gone.txt'));
  expect((await checkOut({})).isSetUp).toBe(true);
  expect([git(path, 'status', '-s', '--ignored'), read(path, 'a.txt'), existsSync(join(path, 'gone.txt'))]).toEqual([
    '!! node_modules/',
    'one\n',
    false,
  ]);
  expect(git(path, 'rev-parse', 'HEAD', '--git-common-dir').split('\n')).toEqual([
    git(worktree.path, 'rev-parse', 'HEAD'),
    worktree.commonDir,
  ]);

  const changed = await checkOut({ 'lock.json': '2' });
  expect([changed.isSetUp, git(path, 'status', '-s', '--ignored')]).toEqual([false, '']);
  write(path, { 'node_modules/x': 'installed' });
  await changed.keepSetup();
  rmSync(join(path, 'node_modules'), { recursive: true });
  expect((await checkOut({ 'b.txt': 'the set-up is gone' })).isSetUp).toBe(false);
  await (await checkOut({ 'b.txt': 'a slip' }, ['lokc.json'])).keepSetup();
  expect((await checkOut({ 'b.txt': 'again' }, ['lokc.json'])).isSetUp).toBe(false);
  rmSync(join(path, '.git'));
  await checkOut({ 'b.txt': 'anew' });
  expect(read(path, 'b.txt')).toBe('anew');
});

test("a check's files inside what the set-up made are erased, and a change to the set-up's own has it run again", async () => {
  const {
    repo,
    agent,
    git,
    commit,
    landing,
    scratchPath: path,
  } = createProject({
    'lock.json': '1',
    'pkg/i.ts': '',
    '.gitignore': 'node_modules\ndist\n.env\n',
    '.worktreeinclude': '.env',
  });
  write(repo, { '.env': 'first' });
  const worktree = await agent();
  const checkOut = () =>
    landing.checkOut(worktree, {
      path,
      commit: git(worktree.path, 'rev-parse', 'HEAD'),
      setup: { command: 'install', inputs: ['*.json'] },
    });
  const setUp = async () => {
    const { isSetUp, keepSetup } = await checkOut();
    expect([isSetUp, git(path, 'ls-files', '--others')]).toEqual([false, '.env']);
    write(path, { 'dist/own.js': '', 'pkg/node_modules/x': '' });
    await keepSetup();
  };
  await setUp();
  write(path, { 'dist/stale.js': '', 'pkg/dist/i.js': '' });
  write(repo, { '.env': 'second' });
  expect([(await checkOut()).isSetUp, git(path, 'ls-files', '--others'), read(path, '.env')]).toEqual([
    true,
    '.env\ndist/own.js\npkg/node_modules/x',
    'second',
  ]);
  write(path, { 'dist/own.js': 'spoilt' });
  await setUp();
  git(worktree.path, 'rm', '-r', 'pkg');
  commit(worktree.path, {});
  await setUp();
  commit(worktree.path, { 'lock.json': '2' });
  const { keepSetup } = await checkOut();
  write(path, { '.env': 'with a key that the set-up made' });
  await keepSetup();
  await setUp();
});

test('a submodule that cannot be fetched is not checked at its old commit', async () => {
  const { top, agent, git, commit, landing, addSubmodule, scratchPath: path } = createProject();
  addSubmodule();
  const worktree = await agent();
  const checkOut = () =>
    landing.checkOut(worktree, { path, commit: git(worktree.path, 'rev-parse', 'HEAD'), setup: null });
  await checkOut();
  write(path, { 'lib/.gitignore': '*', 'lib/built': '' });
  await checkOut();
  expect([read(path, 'lib/lib.txt'), existsSync(join(path, 'lib/built'))]).toEqual(['lib\n', false]);
  commit(join(worktree.path, 'lib'), { 'lib.txt': 'broken' });
  commit(worktree.path, {});
  rmSync(join(top, 'library'), { recursive: true });
  expect([(await checkOut()).warnings, existsSync(join(path, 'lib/lib.txt'))]).toEqual([
    [expect.stringContaining('could not be filled')],
    false,
  ]);
});

test("what a maintainer took out of a squashed pull request does not come back with its author's next work", async () => {
  const { repo, agent, git, commit, landing, merge } = createProject();
  const worktree = await agent();
  write(worktree.path, { 'first.txt': '', 'debug.txt': '' });
  const { offer } = await landing.offer(worktree, { message: null });
  write(worktree.path, { 'later.txt': '' });
  await landing.recordSquash(worktree, offer, commit(repo, { 'first.txt': '' }));
  await landing.refresh(worktree, {});
  await merge(worktree);
  expect(git(repo, 'ls-files').split('\n')).toEqual(['.gitignore', 'a.txt', 'first.txt', 'later.txt']);
});

test("a submission cannot configure its reviewer through the base's links, nor hide a change from the diff", async () => {
  const { repo, agent, commit, landing } = createProject({ 'tools/ai/settings.json': 'base', 'docs/rules.md': 'base' });
  symlinkSync('tools/ai/', join(repo, '.claude'));
  symlinkSync('rules.md', join(repo, 'docs/link.md'));
  symlinkSync('docs/link.md', join(repo, 'CLAUDE.md'));
  commit(repo, {});
  const author = await agent();
  write(author.path, {
    '.claude/settings.json': 'theirs',
    'CLAUDE.md': 'theirs',
    '.gitattributes': '* -diff',
    'docs/b.md': '',
  });
  const { offer } = await landing.offer(author, { message: null });
  expect((await landing.withhold(author, offer, CLAUDE_RULES.isConfiguration)).paths).toEqual([
    '.gitattributes',
    'docs/rules.md',
    'tools/ai/settings.json',
  ]);
});

test("a reviewer's checkout has the base's settings, hooks and servers, whatever the submission does to them", async () => {
  const { agent, git, landing } = createProject({ '.claude/settings.json': 'base', 'CLAUDE.md': 'base' });
  const [author, reviewer] = [await agent(), await agent('two')];
  for (const name of ['.claude', 'CLAUDE.md']) rmSync(join(author.path, name), { recursive: true });
  mkdirSync(join(author.path, 'own'));
  symlinkSync('own', join(author.path, '.claude'));
  write(author.path, {
    'own/settings.json': 'theirs',
    '.MCP.json': 'theirs',
    'app/.claude/hooks/x': 'theirs',
    'a.txt': 'work',
  });
  const { offer } = await landing.offer(author, { message: null });
  const { commit, paths } = await landing.withhold(author, offer, CLAUDE_RULES.isConfiguration);
  await landing.refresh(reviewer, { shelveAs: 'shelf', start: commit });
  expect(git(reviewer.path, 'ls-files').split('\n')).toEqual([
    '.claude/settings.json',
    '.gitignore',
    'CLAUDE.md',
    'a.txt',
    'own/settings.json',
  ]);
  expect([read(reviewer.path, '.claude/settings.json'), read(reviewer.path, 'a.txt'), paths.length]).toEqual([
    'base',
    'work',
    5,
  ]);
});

test('no remote, a missing base, a refused push and a remote that is gone each have their own message, with no password', async () => {
  const { top, repo, agent, plan, git, landing, addRemote } = createProject();
  await expect(landing.findRemote(repo)).rejects.toThrow('has no remote');
  const remote = addRemote();
  await expect(plan('x', { remote: 'origin', base: 'release' })).rejects.toThrow('origin has no branch "release"');
  const worktree = await agent('one', { remote: 'origin' });
  write(remote, { '.git/hooks/pre-receive': '#!/bin/sh\necho Only on Fridays; exit 1' }, 0o755);
  const push = () => landing.push(worktree, worktree.baseCommit, 'task');
  await expect(push()).rejects.toThrow(/push of task to origin was refused.*Only on Fridays/);
  git(remote, 'config', 'receive.hideRefs', 'refs/heads/task');
  write(remote, { '.git/hooks/pre-receive': '#!/bin/sh' });
  await expect(push()).rejects.toThrow(/was refused.*hidden ref/);
  git(repo, 'remote', 'set-url', 'origin', `file://me:SECRET@${top}/gone`);
  for (const failure of [await push().catch((error) => error), await landing.fetch(worktree).catch((error) => error)])
    expect(failure.message).toMatch(/^Could not (push to|fetch main from) origin(?!.*SECRET)/);
  expect((await plan('two', { remote: 'origin' })).worktree.baseCommit).toBe(worktree.baseCommit);
});
