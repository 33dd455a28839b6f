import { execFileSync } from 'node:child_process';
import { existsSync, readdirSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { habitWarnings } from '../../src/git/habits.ts';
import { withOwnSettings } from '../../src/git/own-settings.ts';
import { changedFiles } from '../../src/git/review.ts';
import { refreshWorktree } from '../../src/git/worktrees.ts';
import { localHost } from '../../src/host/local-host.ts';
import { createProject, read, write } from './project.ts';

const NO_MOULD = '#!/bin/sh\nif git diff --cached | grep MOULD; then exit 1; fi\n';

test("a set-up changes neither the user's settings nor their hooks, and can still find their checkout", async () => {
  const { repo, site, agent, git } = createProject();
  write(repo, { '.git/hooks/pre-push': 'theirs', '.env': 'KEY=1' });
  git(repo, 'config', 'project.name', 'shop');
  const worktree = await agent();
  const before = [read(repo, '.git/config'), readdirSync(join(repo, '.git/hooks')), git(repo, 'for-each-ref')];
  const setup = `set -e
    echo ours >"$(git rev-parse --git-path hooks)/pre-push"; touch "$(git rev-parse --git-path hooks)/commit-msg"
    git config --local core.hooksPath "$PWD/.hooks"; git config project.name
    cat "$(git rev-parse --git-common-dir)/../.env"; echo; git worktree list --porcelain | head -n 1
    for name in pre-push post-merge; do ln -sf "$PWD/hook" "$(git rev-parse --git-common-dir)/hooks/$name"; done
    git pack-refs --all; exit 7`;
  const { code, stdout } = await localHost.run(['/bin/sh', '-c', withOwnSettings(setup)], {
    cwd: worktree.path,
    env: site.env,
  });
  expect([code, stdout]).toEqual([7, `shop\nKEY=1\nworktree ${repo}\n`]);
  expect([read(repo, '.git/config'), readdirSync(join(repo, '.git/hooks')), git(repo, 'for-each-ref')]).toEqual(before);
  expect([read(repo, '.git/hooks/pre-push'), git(worktree.path, 'rev-parse', '--git-common-dir')]).toEqual([
    'theirs',
    worktree.commonDir,
  ]);
});

test("hooks that an agent pointed into its worktree go back to the user's checkout when it is removed", async () => {
  const { repo, agent, git, remove } = createProject();
  const worktree = await agent();
  git(worktree.path, 'config', 'core.hooksPath', join(worktree.path, '.husky/_'));
  expect((await remove(worktree)).kept).toEqual([expect.stringContaining('core.hooksPath')]);
  expect(git(repo, 'config', 'core.hooksPath')).toBe(join(repo, '.husky/_'));
});

test.each([
  ['an ignored folder', { '.husky/_/.gitignore': '*' }, false, true],
  ['a folder that is only untracked', {}, false, false],
  ['an ignored folder, at a hardened site', { '.husky/_/.gitignore': '*' }, true, false],
])('hooks in %s guard the worktree, or a warning says that they do not', async (_, ignore, hardened, isCopied) => {
  const { repo, site, agent, git, commit } = createProject({}, { hardened });
  write(repo, { '.husky/_/pre-commit': NO_MOULD, ...ignore }, 0o755);
  git(repo, 'config', 'core.hooksPath', '.husky/_');
  const worktree = await agent();
  expect([existsSync(join(worktree.path, '.husky/_')), await changedFiles(site, worktree)]).toEqual([isCopied, []]);
  expect(await habitWarnings(site, worktree)).toEqual(isCopied ? [] : [expect.stringContaining('.husky/_')]);
  if (isCopied) expect(() => commit(worktree.path, { 'b.txt': 'MOULD' })).toThrow();
});

test('uncommitted work meets the pre-commit hook, and lands as the hook leaves it', async () => {
  const { repo, agent, merge } = createProject();
  const worktree = await agent();
  write(repo, { '.git/hooks/pre-commit': `${NO_MOULD}echo tidy >b.txt; git add b.txt` }, 0o755);
  write(worktree.path, { 'b.txt': 'MOULD' });
  await expect(merge(worktree)).rejects.toMatchObject({
    message: expect.stringContaining('+MOULD'),
    details: { untidy: true },
  });
  write(worktree.path, { 'b.txt': 'messy' });
  await merge(worktree);
  expect(read(repo, 'b.txt')).toBe('tidy\n');
});

test("every commit that Muster lands is signed if the user's are, or a hardened site says that it is not", async () => {
  const { top, repo, site, agent, git, commit, merge } = createProject();
  const key = join(top, 'key');
  execFileSync('ssh-keygen', ['-q', '-t', 'ed25519', '-N', '', '-f', key]);
  write(top, { signers: `* ${read(top, 'key.pub')}` });
  const worktree = await agent();
  const settings = {
    'commit.gpgSign': 'true',
    'gpg.format': 'ssh',
    'user.signingKey': key,
    'gpg.ssh.allowedSignersFile': join(top, 'signers'),
  };
  for (const setting of Object.entries(settings)) git(repo, 'config', ...setting);
  write(worktree.path, { 'b.txt': 'b' });
  commit(repo, { 'c.txt': 'c' });
  await refreshWorktree(site, worktree);
  write(worktree.path, { 'd.txt': 'd' });
  git(repo, 'config', 'user.signingKey', join(top, 'unplugged'));
  await expect(merge(worktree)).rejects.toThrow('unplugged');
  git(repo, 'config', 'user.signingKey', key);
  await merge(worktree);
  expect(git(repo, 'log', '--format=%G?', `${worktree.baseCommit}..`).split('\n')).toEqual(Array(5).fill('G'));
  expect([await habitWarnings(site, worktree), await habitWarnings({ ...site, hardened: true }, worktree)]).toEqual([
    [],
    [expect.stringContaining('signed')],
  ]);
});

test('a base that is behind its upstream gives a warning', async () => {
  const { top, repo, site, agent, git, commit } = createProject();
  const clone = join(top, 'clone');
  git(top, 'clone', repo, clone);
  const worktree = await agent('one', { root: clone });
  expect(await habitWarnings(site, worktree)).toEqual([]);
  commit(repo, { 'b.txt': 'b' });
  git(clone, 'fetch');
  expect(await habitWarnings(site, worktree)).toEqual([expect.stringContaining('main is 1 commit behind origin/main')]);
});

test('a bare repository names its checkouts, and a session in one of them works', async () => {
  const { top, repo, agent, plan, git, merge } = createProject();
  const [folder, bare, main] = ['shop', 'shop/.bare', 'shop/main'].map((name) => join(top, name));
  git(top, 'clone', '--bare', repo, bare);
  await expect(plan('x', { root: bare })).rejects.toThrow('git worktree add');
  git(bare, 'worktree', 'add', main, 'main');
  const advice = `Make the session in a checkout instead, such as ${main},`;
  for (const root of [folder, bare]) await expect(plan('x', { root })).rejects.toThrow(advice);
  write(folder, { '.git': 'gitdir: ./.bare\n' });
  await expect(plan('x', { root: folder })).rejects.toThrow(advice);
  const worktree = await agent('one', { root: main });
  write(worktree.path, { 'a.txt': 'two' });
  await merge(worktree);
  expect([read(main, 'a.txt'), git(main, 'status', '-s'), git(worktree.path, 'status', '-s')]).toEqual(['two', '', '']);
});

test('a set-up that adds a filter which the user lacks fails, since its files would be merged unfiltered', async () => {
  const { repo, site, agent, git } = createProject();
  const { path } = await agent();
  const command = withOwnSettings('git config filter.cipher.clean cat', { isMerged: true });
  const setUp = () => localHost.run(['/bin/sh', '-c', command], { cwd: path, env: site.env });
  expect(await setUp()).toMatchObject({ code: 1, stderr: expect.stringContaining('filter.cipher.clean') });
  git(repo, 'config', 'filter.cipher.clean', 'cat -');
  expect((await setUp()).code).toBe(0);
});

test('a committed hook gets its ignored helper, and one that cannot run gives a warning', async () => {
  const { repo, agent, git, commit, merge } = createProject();
  write(repo, { '.husky/pre-commit': '#!/bin/sh\n. "${0%/*}/_/husky.sh"\n' }, 0o755);
  commit(repo, {});
  write(repo, { '.husky/_/.gitignore': '*', '.husky/_/husky.sh': 'a-tool-that-is-not-installed' });
  git(repo, 'config', 'core.hooksPath', '.husky');
  const worktree = await agent();
  write(worktree.path, { 'b.txt': 'b' });
  const warnings = [];
  expect((await merge(worktree, { warn: (text) => warnings.push(text) })).outcome).toBe('merged');
  expect(warnings).toEqual([expect.stringMatching(/cannot run[^]*a-tool-that-is-not-installed/)]);
});
