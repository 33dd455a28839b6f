import { join } from 'node:path';
import { LIMITS } from '../core/limits.ts';
import { Unreachable } from '../core/passing-errors.ts';
import { statePaths } from '../settings/paths.ts';
import { parseEnvironment } from './login-environment.ts';
import { Machine } from './machine.ts';
import { endProcesses, listProcesses } from './processes.ts';
import type { SshHost } from './ssh-host.ts';

/** `id` keeps this Muster's files there apart from any other's. */
export async function remoteMachine(host: SshHost, id: string): Promise<Machine> {
  const { stdout } = await host.run(['/usr/bin/env', '-0']);
  // These describe one connection, which an agent outlives.
  const env = Object.fromEntries(Object.entries(parseEnvironment(stdout)).filter(([name]) => !name.startsWith('SSH_')));
  const stateDir = join(env.HOME ?? '/', '.muster-remote', id);
  const socket = statePaths(stateDir).bridgeSocket;
  if (Buffer.byteLength(socket) > LIMITS.socketPathBytes || /[:%\\[\]]|\$\{/.test(socket)) {
    throw new Unreachable(
      host.name,
      `ssh cannot forward a socket at ${socket}. Use an account whose home folder has a shorter, plainer path.`,
    );
  }
  await host.writeFiles({ [join(stateDir, 'README')]: "Muster keeps its agents' launch files and sockets here.\n" });
  return new Machine(host, stateDir, env, host.name);
}

/** It goes with the state folder, and only a new connection can bring it back. */
export async function hasBridgeSocket({ host, stateDir }: Machine): Promise<boolean> {
  return (await host.run(['/bin/sh', '-c', '[ -S "$1" ]', 'sh', statePaths(stateDir).bridgeSocket])).code !== 1;
}

/**
 * After a link froze, its sshd may hold the bridges' connections for hours. Each of our links leaves a
 * marked process whose parent is that sshd, so the earlier ones can be told from anyone else's and ended.
 */
export async function endEarlierLinks(host: SshHost, mark: string): Promise<void> {
  const holders = await host.earlierHolders(mark);
  if (holders.length === 0) return;
  const parents = (await listProcesses(host, holders)).map(({ parent }) => parent);
  const names = await Promise.all(parents.map((pid) => host.run(['ps', '-o', 'comm=', '-p', String(pid)])));
  await endProcesses(host, [...holders, ...parents.filter((_, index) => names[index]?.stdout.includes('sshd'))], 0);
}
