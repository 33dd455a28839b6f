// Finding Muster's tmux server when its socket does not lead to it.
import { dirname } from 'node:path';
import { operationError } from '../core/errors.ts';
import { complaintOf, type Host } from './host.ts';

const LIST_OWN_PROCESSES = 'ps -ww -U "$(id -u)" -o pid= -o args=';

/** A server keeps the command line of the client that started it. */
export async function findServers(host: Host, socket: string): Promise<number[]> {
  const result = await host.run(['/bin/sh', '-c', LIST_OWN_PROCESSES]);
  if (result.code !== 0) throw operationError(`Processes could not be listed: ${complaintOf(result)}`);
  // How ps prints a character outside ASCII depends on the system and the locale.
  const path = socket
    .replaceAll(/[$()*+.?[\\\]^{|}]/g, String.raw`\$&`)
    .replaceAll(/[^ -~]+/g, String.raw`(?:[^ -~]|\?|\\x[\da-f]{2}|\\\d{3}|\\?M(?:-\^?|\^).)+`);
  const server = new RegExp(`^ *(\\d+) .*tmux\\S* -u -S ${path} -f \\S.* new-session -d -s `, 'gm');
  return [...result.stdout.matchAll(server)].map(([, pid]) => Number(pid));
}

/** tmux makes its socket again when it gets SIGUSR1. */
export async function askForSocket(host: Host, socket: string, servers: readonly number[]): Promise<void> {
  const script = 'umask 077 && mkdir -p -- "$1" && shift && { kill -s USR1 "$@" || true; }';
  const result = await host.run(['/bin/sh', '-c', script, 'sh', dirname(socket), ...servers.map(String)]);
  if (result.code !== 0) throw operationError(`${dirname(socket)} could not be made again: ${complaintOf(result)}`);
}
