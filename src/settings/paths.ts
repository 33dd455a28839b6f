import { homedir } from 'node:os';
import { join, resolve } from 'node:path';
import { validationError } from '../core/errors.ts';
import { LIMITS } from '../core/limits.ts';

/** The longest socket's name has to fit too. */
const MAX_HOME_BYTES = LIMITS.socketPathBytes - 13;

export const expandHome = (path: string, home: string): string => path.replace(/^~(?=\/|$)/, () => home);

export function statePaths(home: string) {
  return {
    home,
    config: join(home, 'config.json'),
    database: join(home, 'muster.db'),
    lock: join(home, 'daemon.lock'),
    watchdogPipe: join(home, 'daemon.pipe'),
    log: join(home, 'daemon.log'),
    daemonSocket: join(home, 'daemon.sock'),
    bridgeSocket: join(home, 'bridge.sock'),
  };
}

export const agentFolder = (home: string, agentId: string): string => join(home, 'agents', agentId);

export type StatePaths = ReturnType<typeof statePaths>;

export function findState(env: NodeJS.ProcessEnv = process.env): StatePaths {
  const home = resolve(expandHome(env.MUSTER_HOME || '~/.muster', homedir()));
  if (Buffer.byteLength(home) > MAX_HOME_BYTES) {
    throw validationError(
      `The state folder's path, ${home}, is too long for the sockets in it. ` +
        `Set MUSTER_HOME to a path of at most ${MAX_HOME_BYTES} bytes.`,
    );
  }
  return statePaths(home);
}
