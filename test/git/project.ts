import { execFileSync } from 'node:child_process';
import { mkdirSync, mkdtempSync, readFileSync, realpathSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { onTestFinished } from 'vitest';
import { planWorktree } from '../../src/git/plan.ts';
import { removeWorktree } from '../../src/git/removal.ts';
import { createWorktree } from '../../src/git/worktrees.ts';
import { localHost } from '../../src/host/local-host.ts';
import { gitLanding } from '../../src/landing/git-landing.ts';
import { isSandboxLitter } from '../../src/programs/claude/confined-git.ts';
import { mergeThrough } from './merging.ts';

export const read = (folder, name) => readFileSync(join(folder, name), 'utf8');

export function write(folder, files, mode?) {
  for (const [name, text] of Object.entries<string>(files)) {
    mkdirSync(dirname(join(folder, name)), { recursive: true });
    writeFileSync(join(folder, name), text, { mode });
  }
}

/** A repository in an awkwardly named folder. The code under test gets no git identity. */
export function createProject(files = {}, { hardened = false } = {}) {
  const top = realpathSync(mkdtempSync(join(tmpdir(), 'muster-git-')));
  onTestFinished(() => rmSync(top, { recursive: true, force: true }));
  const env = { PATH: '/opt/homebrew/bin:/usr/local/bin:/usr/bin:/bin', HOME: top, GIT_CONFIG_NOSYSTEM: '1' };
  write(top, { '.gitconfig': '[protocol "file"]\nallow = always\n[init]\ndefaultBranch = main\n' });
  const site = {
    host: localHost,
    env,
    stateDir: join(top, 'state'),
    hardened,
    placeholders: ['.bashrc', '.mcp.json'],
    isLitter: isSandboxLitter,
  };
  const git = (cwd, ...args) =>
    execFileSync('git', ['-c', 'user.name=Ada', '-c', 'user.email=ada@example.com', ...args], {
      cwd,
      env,
      encoding: 'utf8',
      stdio: 'pipe',
    }).trimEnd();
  const commit = (folder, changes, subject = 'Change') => {
    write(folder, changes);
    git(folder, 'add', '-A');
    git(folder, 'commit', '-m', subject);
    return git(folder, 'rev-parse', 'HEAD');
  };
  const init = (folder, contents) => {
    git(top, 'init', folder);
    commit(folder, contents);
    return folder;
  };
  const repo = init(join(top, `it's a "repo" $é*`), {
    'a.txt': 'one\n',
    '.gitignore': '.env*\nnode_modules\n',
    ...files,
  });
  const plan = (name = 'one', wish = {}) =>
    planWorktree(site, { root: repo, path: join(top, 'work trees', name), branch: `muster/${name}`, ...wish });
  const rescueDir = join(top, 'rescued');
  const scratchPath = join(top, 'scratch');
  return {
    top,
    repo,
    site,
    rescueDir,
    scratchPath,
    git,
    commit,
    init,
    plan,
    agent: async (name?, wish?) => {
      const { worktree } = await plan(name, wish);
      await createWorktree(site, worktree);
      return worktree;
    },
    addSubmodule: () => {
      git(repo, 'submodule', 'add', init(join(top, 'library'), { 'lib.txt': 'lib\n' }), 'lib');
      commit(repo, {});
    },
    /** Another checkout, as the remote `origin`. */
    addRemote: () => {
      const remote = join(top, 'remote');
      git(top, 'clone', repo, remote);
      git(repo, 'remote', 'add', 'origin', remote);
      return remote;
    },
    landing: gitLanding(async () => site),
    merge: (worktree, options = {}, at = site) =>
      mergeThrough(
        gitLanding(async () => at),
        worktree,
        { path: scratchPath, ...options },
      ),
    remove: (worktree, options = {}, at = site) =>
      removeWorktree(at, worktree, { rescueDir, readyAt: 0, discard: false, ...options }),
    /** The site as seen by a process that dies just before the first command that mentions `word`. */
    dyingAt: (word) => {
      let dead = false;
      const run = (argv, options) => {
        dead ||= `${argv.join(' ')} ${options?.input}`.includes(word);
        return dead ? Promise.reject(new Error('killed')) : localHost.run(argv, options);
      };
      return { ...site, host: { ...localHost, run } };
    },
  };
}
