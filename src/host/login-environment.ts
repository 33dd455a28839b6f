import type { Environment, Host } from './host.ts';

export interface LoginEnvironment {
  env: Environment;
  warning: string | null;
}

const SHELL_TIMEOUT_MS = 6000;
const MARK = '__muster_environment__';
/** Plain enough for sh, bash, zsh and fish. The marks set it apart from whatever the rc files print. */
const PRINT_ENVIRONMENT = `echo ${MARK}; /usr/bin/env -0; echo ${MARK}`;
/** Where package managers put programs, for when Claude Desktop's bare PATH is all that there is. */
const USUAL_FOLDERS = ['/opt/homebrew/bin', '/usr/local/bin', '/opt/local/bin', '/usr/bin', '/bin'];

export const foldersOf = (path = ''): string[] => path.split(':').filter((folder) => folder.startsWith('/'));

export const searchFolders = (env: Environment): string[] => [...new Set([...foldersOf(env.PATH), ...USUAL_FOLDERS])];

/** The environment that the user has in a terminal. Claude Desktop starts its servers with almost none. */
export async function readLoginEnvironment(host: Host, given: Environment): Promise<LoginEnvironment> {
  // Before the shell, since many rc files start an empty ssh-agent of their own when they find none.
  const base = { ...(await launchdAgent(host, given)), ...given };
  const shell = base.SHELL || '/bin/sh';
  const interactive = await ask(host, [shell, '-i', '-l'], base);
  if (interactive) return { env: interactive, warning: null };
  const quiet = await ask(host, [shell, '-l'], base);
  return {
    env: quiet ?? base,
    warning:
      `Your shell, ${shell}, did not start within ${SHELL_TIMEOUT_MS / 1000} s, so this agent lacks what your rc files set. ` +
      'Skip their slow parts when MUSTER_READING_ENVIRONMENT is set, or use agent_env in config.json.',
  };
}

/** On some versions of macOS the variable is only in the service's own environment. */
const ASK_LAUNCHD = `command -v launchctl >/dev/null || exit 0
launchctl getenv SSH_AUTH_SOCK
launchctl print "gui/$(id -u)/com.openssh.ssh-agent" | sed -n 's/^[[:space:]]*SSH_AUTH_SOCK => //p'`;

/** A terminal on a Mac has its ssh-agent from launchd and not from an rc file, and MCP clients do not pass it on. */
async function launchdAgent(host: Host, base: Environment): Promise<Environment> {
  if (base.SSH_AUTH_SOCK !== undefined) return {};
  const env = { PATH: [...foldersOf(base.PATH), '/usr/bin', '/bin'].join(':') };
  const { stdout } = await host.run(['/bin/sh', '-c', ASK_LAUNCHD], { env, timeoutMs: SHELL_TIMEOUT_MS });
  const socket = stdout.split('\n').find((line) => line.startsWith('/'));
  return socket ? { SSH_AUTH_SOCK: socket } : {};
}

async function ask(host: Host, shell: string[], base: Environment): Promise<Environment | null> {
  const env = { ...base, MUSTER_READING_ENVIRONMENT: '1' };
  const { stdout } = await host.run([...shell, '-c', PRINT_ENVIRONMENT], {
    env,
    cwd: base.HOME,
    timeoutMs: SHELL_TIMEOUT_MS,
  });
  const start = stdout.indexOf(`${MARK}\n`);
  const end = stdout.lastIndexOf(`\0${MARK}`);
  if (start < 0 || end < start) return null;
  const { MUSTER_READING_ENVIRONMENT: _, ...found } = parseEnvironment(stdout.slice(start + MARK.length + 1, end));
  // Debian's /etc/profile starts PATH afresh, which would lose what the caller had on it.
  return { ...found, PATH: [...new Set([...foldersOf(found.PATH), ...foldersOf(base.PATH)])].join(':') };
}

/** From the output of `env -0`. */
export function parseEnvironment(text: string): Environment {
  const entries = text.split('\0').map((entry) => /^([A-Za-z_]\w*)=(.*)$/s.exec(entry) ?? []);
  return Object.fromEntries(entries.flatMap(([, name, value = '']) => (name ? [[name, value]] : [])));
}
