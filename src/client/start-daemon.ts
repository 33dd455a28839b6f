import { spawn } from 'node:child_process';
import { chmodSync, closeSync, mkdirSync, openSync } from 'node:fs';
import { homedir } from 'node:os';
import { codeOf, messageOf, MusterError, operationError, resourceError } from '../core/errors.ts';
import { AGENT_MARK } from '../host/agent-marks.ts';
import { identityOf, identityVariable } from '../host/identity.ts';
import { nodeProgram } from '../host/node-program.ts';
import { withoutSessionVariables } from '../programs/claude/environment.ts';
import type { StatePaths } from '../settings/paths.ts';
import { builtFile } from './build.ts';
import { readLines } from './lines.ts';
import type { StartLine } from './protocol.ts';

/** One burst of work would grow V8's space for new objects to tens of megabytes, which an idle daemon then keeps. */
const SMALL_NURSERY = '--max-semi-space-size=1';

const ABOUT_THE_USER =
  /^(HOME|USER|LOGNAME|SHELL|PATH|LANG|LC_\w+|DISPLAY|WAYLAND_DISPLAY|XAUTHORITY|DBUS_SESSION_BUS_ADDRESS|SSH_AUTH_SOCK)$/;

/** Whatever an agent has in its environment would otherwise pass, through the daemon, to every later agent. */
function daemonEnvironment(env: NodeJS.ProcessEnv, home: string): Record<string, string> {
  const inherited = Object.entries(withoutSessionVariables(env)).filter(
    ([name]) => !env[AGENT_MARK] || ABOUT_THE_USER.test(name),
  );
  return { HOME: homedir(), ...Object.fromEntries(inherited), ...identityVariable(identityOf(env)), MUSTER_HOME: home };
}

/** Resolves once a daemon is listening, or another one holds the lock. */
export function startDaemon(paths: StatePaths): Promise<void> {
  const log = openLog(paths);
  const daemon = spawn(nodeProgram(), [SMALL_NURSERY, builtFile('daemon.js')], {
    cwd: '/',
    detached: true,
    env: daemonEnvironment(process.env, paths.home),
    stdio: ['ignore', 'pipe', log],
  });
  closeSync(log);
  return new Promise<void>((resolve, reject) => {
    daemon.on('error', reject);
    daemon.on('close', (code, signal) => {
      // One that was killed is simply started again.
      if (signal) resolve();
      else reject(operationError(`Muster's daemon exited with code ${code} as it started. See ${paths.log}.`));
    });
    if (!daemon.stdout) return;
    readLines(daemon.stdout, (text) => {
      const line = JSON.parse(text) as StartLine;
      if (line.type === 'failed') reject(new MusterError(line.errorType, line.error));
      else resolve();
    });
  }).finally(() => {
    daemon.stdout?.destroy();
    daemon.unref();
  });
}

function openLog({ home, log }: StatePaths): number {
  try {
    mkdirSync(home, { recursive: true, mode: 0o700 });
    // The folder's mode is all that keeps other users from the sockets in it.
    chmodSync(home, 0o700);
    return openSync(log, 'a', 0o600);
  } catch (error) {
    if (codeOf(error) === 'ENOSPC')
      throw resourceError(`The disk that holds ${home} is full. Free some space and try again.`);
    throw operationError(
      `Muster's state folder cannot be used (${messageOf(error)}). Mend it, or set MUSTER_HOME to a folder of your own.`,
    );
  }
}
