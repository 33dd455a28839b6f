import { basename, dirname, join, resolve } from 'node:path';
import { readIfThere } from '../../host/files.ts';
import type { Environment, Host } from '../../host/host.ts';

const SHELL_FILES = ['.bash_profile', '.bashrc', '.profile', '.zprofile', '.zshrc'];
const TOOL_FILES = ['.gitconfig', '.gitmodules', '.idea', '.mcp.json', '.ripgreprc', '.vscode'];

/** Where these are missing from the workspace, the sandbox puts a file in the way so that they cannot be made. */
export const SANDBOX_PLACEHOLDERS = [...SHELL_FILES, ...TOOL_FILES];

export const isSandboxLitter = (path: string): boolean => /(^|\/)\.claude\/\.cc-writes(\/|$)/.test(path);

export interface Repository {
  topFolder: string;
  /** The checkout that a worktree belongs to, or else this one. */
  mainFolder: string;
  /** What decides which programs git runs, when someone outside the sandbox uses it. */
  controlPaths: string[];
}

const gitIn =
  (host: Host, env: Environment, cwd: string) =>
  async (...args: string[]): Promise<string> => {
    const { code, stdout } = await host.run(['git', ...args], { cwd, env });
    return code === 0 ? stdout.replace(/\n$/, '') : '';
  };

export async function findRepository(host: Host, env: Environment, workspace: string): Promise<Repository | null> {
  const git = gitIn(host, env, workspace);
  const [places, origins] = await Promise.all([
    git('rev-parse', '--show-toplevel', '--git-dir', '--git-common-dir', '--git-path', 'hooks'),
    git('config', '--list', '--show-origin', '--name-only', '-z'),
  ]);
  const [top, own, common, hooks] = places.split('\n').map((path) => resolve(workspace, path));
  if (!top || !own || !common || !hooks) return null;
  const configs = origins
    .split('\0')
    .flatMap((entry) => (entry.startsWith('file:') ? resolve(top, entry.slice(5)) : []));
  const pointers = [
    ...(own === join(top, '.git') ? [] : [join(top, '.git')]),
    ...(own === common ? [] : ['commondir', 'gitdir', 'config.worktree'].map((name) => join(own, name))),
  ];
  // Husky points git at .husky/_, whose scripts run those in the folder above.
  const hookScripts = basename(hooks) === '_' ? dirname(hooks) : hooks;
  const paths = new Set([join(common, 'config'), join(common, 'hooks'), hookScripts, ...configs, ...pointers]);
  // It is the usual way to turn hooks off, and commands must still be able to write to it.
  paths.delete('/dev/null');
  return {
    topFolder: top,
    mainFolder: basename(common) === '.git' ? dirname(common) : top,
    controlPaths: [...paths],
  };
}

/**
 * `git add -A` fails on a placeholder. This writes an ignore file for them at `path`, and returns the variables that
 * give it to the agent's git alone. It takes the place of the user's global ignore file, so it includes that.
 */
export async function ignorePlaceholders(
  host: Host,
  env: Environment,
  { workspace, home, path }: { workspace: string; home: string; path: string },
): Promise<Environment> {
  const git = gitIn(host, env, workspace);
  const [configured, prefix] = await Promise.all([
    git('config', '--path', 'core.excludesFile'),
    git('rev-parse', '--show-prefix'),
  ]);
  const usual = join(env.XDG_CONFIG_HOME || join(home, '.config'), 'git/ignore');
  const own = await readIfThere(host, resolve(workspace, configured || usual));
  // A placeholder is never a folder, so a real .vscode stays in sight.
  const patterns = SANDBOX_PLACEHOLDERS.flatMap((name) => [`/${prefix}${name}`, `!/${prefix}${name}/`]);
  await host.writeFiles({ [path]: [...patterns, own].join('\n') });
  const index = Number(env.GIT_CONFIG_COUNT) || 0;
  return {
    GIT_CONFIG_COUNT: String(index + 1),
    [`GIT_CONFIG_KEY_${index}`]: 'core.excludesFile',
    [`GIT_CONFIG_VALUE_${index}`]: path,
  };
}

/** A Claude Code that is killed during a command leaves its placeholders, and `config.lock` then breaks `git config`. */
export async function removePlaceholders(
  host: Host,
  env: Environment,
  workspace: string,
  { lockToo }: { lockToo: boolean },
): Promise<void> {
  const common = lockToo && (await gitIn(host, env, workspace)('rev-parse', '--git-common-dir'));
  const paths = [
    ...SANDBOX_PLACEHOLDERS.map((name) => join(workspace, name)),
    ...(common ? [resolve(workspace, common, 'config.lock')] : []),
  ];
  await host.run([
    'find',
    ...paths,
    '-prune',
    '-type',
    'f',
    '-size',
    '0',
    '-perm',
    '444',
    '-exec',
    'rm',
    '-f',
    '{}',
    '+',
  ]);
}
