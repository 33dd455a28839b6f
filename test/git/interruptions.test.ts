import { execFileSync, spawn } from 'node:child_process';
import { existsSync, lstatSync, readdirSync, rmSync, truncateSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { withMark } from '../../src/git/orphans.ts';
import { changedFiles, reviewWork } from '../../src/git/review.ts';
import { createWorktree, mendWorktree, refreshWorktree } from '../../src/git/worktrees.ts';
import { localHost } from '../../src/host/local-host.ts';
import { createProject, read, write } from './project.ts';

const LONG = 'a line of the user\n'.repeat(5000);
const isCheckout = (argv, options, folder) => argv.join(' ').includes('read-tree -m') && options.cwd === folder;

/** A site on which git can write only the start of a large file in `folder`. With `thenDies`, nothing runs after that. */
function cuttingSite(site, folder, { thenDies = false } = {}) {
  let isDead = false;
  const run = async (argv, options) => {
    if (isDead) throw new Error('killed');
    if (!isCheckout(argv, options, folder)) return localHost.run(argv, options);
    isDead = thenDies;
    return localHost.run(['/bin/sh', '-c', 'ulimit -f 16; trap "" XFSZ; exec "$@"', 'sh', ...argv], options);
  };
  return { ...site, host: { ...localHost, run } };
}

test("a file cut short in an agent's checkout is put back, and is never its work", async () => {
  const { repo, site, agent, git, commit, merge } = createProject({ 'users.txt': `old\n${LONG}` });
  const worktree = await agent();
  write(worktree.path, { 'work.txt': 'work' });
  commit(repo, { 'users.txt': `new\n${LONG}`, 'b.txt': 'b' });
  const warnings = [];
  await merge(worktree, { warn: (text) => warnings.push(text) }, cuttingSite(site, worktree.path));
  expect(warnings).toEqual([expect.stringMatching(/not brought up to main[^]*users\.txt/)]);
  expect([read(worktree.path, 'users.txt'), git(worktree.path, 'status', '-s')]).toEqual([`old\n${LONG}`, '']);

  await expect(refreshWorktree(cuttingSite(site, worktree.path, { thenDies: true }), worktree)).rejects.toThrow(
    'killed',
  );
  expect(read(worktree.path, 'users.txt').length).toBeLessThan(LONG.length);
  await mendWorktree(site, worktree);
  expect([read(worktree.path, 'users.txt'), await changedFiles(site, worktree)]).toEqual([`old\n${LONG}`, []]);
});

test("a power cut in the user's checkout is undone, even if the merge is then called off, and spares later edits", async () => {
  const files = { 'b.txt': 'b', 'becomes-folder': 'file', 'edited.txt': 'e', 'gone/x': 'x', 'mine.txt': 'm' };
  const { repo, site, agent, git, commit, merge, landing } = createProject(files);
  const worktree = await agent();
  for (const name of ['becomes-folder', 'gone']) rmSync(join(worktree.path, name), { recursive: true });
  const work = { 'a.txt': 'two', 'b.txt': 'bee', 'becomes-folder/y': 'y', 'edited.txt': 'agent', 'new/long': LONG };
  commit(worktree.path, { ...work, 'same.txt': 'same' });
  write(repo, { 'mine.txt': 'unsaved', 'same.txt': 'same' });
  git(repo, 'add', 'same.txt');
  await expect(merge(worktree, {}, cuttingSite(site, repo, { thenDies: true }))).rejects.toThrow(
    'Commit nothing there',
  );
  expect([read(repo, 'a.txt'), lstatSync(join(repo, '.git/index.lock')).isSymbolicLink()]).toEqual(['two', true]);
  truncateSync(join(repo, 'b.txt'));
  write(repo, { 'edited.txt': 'the user, afterwards' });

  expect(await landing.hasLanded(worktree, git(worktree.path, 'rev-parse', 'HEAD'))).toBe(false);
  expect(git(repo, 'status', '-s').split('\n')).toEqual([' M edited.txt', ' M mine.txt', 'A  same.txt']);
  expect([read(repo, 'edited.txt'), existsSync(join(repo, 'new'))]).toEqual(['the user, afterwards', false]);
  git(repo, 'checkout', 'edited.txt');
  await merge(worktree);
  expect([git(repo, 'status', '-s'), read(repo, 'new/long')]).toEqual([' M mine.txt', LONG]);
  expect(readdirSync(join(site.stateDir, 'checkout-updates'))).toEqual([]);
});

test('a disk without room is found before any file is touched', async () => {
  const { top, repo, site, agent, git, merge } = createProject();
  const worktree = await agent();
  write(worktree.path, { 'a.txt': LONG });
  write(top, { 'bin/df': '#!/bin/sh\necho "tmpfs 8192 8150 42 99% /"' }, 0o755);
  site.env.PATH = `${top}/bin:${site.env.PATH}`;
  const before = lstatSync(join(repo, 'a.txt')).ctimeMs;
  await expect(merge(worktree)).rejects.toThrow(/is full: .* 42 kB are free/);
  expect([git(repo, 'status', '-s'), lstatSync(join(repo, 'a.txt')).ctimeMs]).toEqual(['', before]);
});

test("the user's own git only delays a landing, and its lock is left to it", async () => {
  const { repo, site, agent, merge } = createProject();
  const worktree = await agent();
  write(worktree.path, { 'a.txt': 'two' });
  write(repo, { '.git/index.lock': 'theirs' });
  const locks = [];
  const run = async (argv, options) => {
    if (argv.join(' ').includes('ln -s') && locks.push(read(repo, '.git/index.lock')) === 2)
      rmSync(join(repo, '.git/index.lock'));
    return localHost.run(argv, options);
  };
  await merge(worktree, {}, { ...site, host: { ...localHost, run } });
  expect([locks, read(repo, 'a.txt')]).toEqual([['theirs', 'theirs'], 'two']);
});

test('a retry finds the obstacle before any check', async () => {
  const { repo, agent, merge } = createProject();
  const worktree = await agent();
  write(worktree.path, { 'a.txt': 'two' });
  write(repo, { 'a.txt': 'unsaved' });
  let checks = 0;
  const check = async () => ({ passed: ++checks > 0, log: '' });
  for (const looksAhead of [false, true])
    await expect(merge(worktree, { check, looksAhead })).rejects.toThrow('Uncommitted');
  write(repo, { 'a.txt': 'one\n' });
  expect([checks, (await merge(worktree, { looksAhead: true })).outcome]).toEqual([1, 'merged']);
});

test("a dead daemon's git ends before the next one's starts, and another Muster's is left alone", async () => {
  const { top, site } = createProject();
  const orphan = async (stateDir, script) => {
    const mark = await withMark({ ...localHost }, stateDir, async (given) => given);
    return () => spawn('/bin/sh', ['-c', script, mark], { cwd: top, stdio: ['pipe', 'ignore', 'ignore'] });
  };
  const starters = [
    await orphan(site.stateDir, 'sleep 0.3; touch finished'),
    await orphan(site.stateDir, 'read never'),
    await orphan(`${site.stateDir}-other`, 'read never'),
  ];
  const [, stuck, other] = starters.map((start) => start());
  const stateOf = ({ pid }) =>
    execFileSync('/bin/sh', ['-c', `ps -o stat= -p ${pid} || :`], { encoding: 'utf8' }).trim();
  const seen = await withMark({ ...localHost }, site.stateDir, async () => [stateOf(stuck), stateOf(other)]);
  other.kill();
  expect([existsSync(join(top, 'finished')), ...seen]).toEqual([
    true,
    expect.stringMatching(/^$|^Z/),
    expect.stringMatching(/^S/),
  ]);
});

test('a diff that is too large names and leaves out its largest file', async () => {
  const { site, agent } = createProject();
  const worktree = await agent();
  write(worktree.path, {
    'a.txt': 'first of all\n',
    'dump.sql': `${'x'.repeat(1023)}\n`.repeat(66_000),
    'z.txt': 'last\n',
  });
  const { diff, leftOut, files } = await reviewWork(site, worktree);
  expect([leftOut, files.length]).toEqual([['dump.sql'], 3]);
  expect(diff).toMatch(/^diff --git a\/a\.txt[^]*\+first of all[^]*\+last\n$/);
});

test('the locks of a git that a power cut ended as it moved the base are removed', async () => {
  const { repo, agent, git, merge, dyingAt } = createProject();
  const worktree = await agent();
  write(worktree.path, { 'a.txt': 'two' });
  await expect(merge(worktree, {}, dyingAt('muster: merge'))).rejects.toThrow('killed');
  write(worktree.commonDir, { 'refs/heads/main.lock': '', 'HEAD.lock': '' });
  await merge(worktree);
  expect([read(repo, 'a.txt'), git(repo, 'status', '-s')]).toEqual(['two', '']);
});

test('a cut file that the agent commits before it is put back stops the merge', async () => {
  const { repo, site, agent, commit, merge } = createProject({ 'users.txt': `old\n${LONG}` });
  const worktree = await agent();
  commit(repo, { 'users.txt': `new\n${LONG}` });
  await expect(refreshWorktree(cuttingSite(site, worktree.path, { thenDies: true }), worktree)).rejects.toThrow(
    'killed',
  );
  commit(worktree.path, { 'work.txt': 'work' });
  await expect(merge(worktree)).rejects.toMatchObject({
    message: expect.stringContaining('users.txt'),
    details: { untidy: true },
  });
  expect(read(repo, 'users.txt')).toBe(`new\n${LONG}`);
  await refreshWorktree(site, worktree, { shelveAs: 'damaged' });
  commit(worktree.path, { 'users.txt': `newer\n${LONG}` });
  expect((await merge(worktree)).outcome).toBe('merged');
});

test('a new worktree that was not flushed is checked out again', async () => {
  const { site, plan, dyingAt } = createProject();
  const { worktree } = await plan();
  await expect(createWorktree(dyingAt('sync -f'), worktree)).rejects.toThrow('killed');
  truncateSync(join(worktree.path, 'a.txt'));
  await createWorktree(site, worktree);
  expect(await changedFiles(site, worktree)).toEqual([]);
});

test('an edit that git was told to overlook is not taken for a cut file', async () => {
  const { repo, agent, git, merge } = createProject({ settings: 'name=shop\nproduction=true\n' });
  const worktree = await agent();
  write(worktree.path, { settings: 'name=store\nproduction=true\n' });
  git(repo, 'update-index', '--assume-unchanged', 'settings');
  write(repo, { settings: 'name=shop\n' });
  await expect(merge(worktree)).rejects.toThrow('settings');
  expect(read(repo, 'settings')).toBe('name=shop\n');
});
