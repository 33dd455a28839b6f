// ssh into a pod that has no open port: an sshd for one connection, on the streams of an exec.
import { once } from 'node:events';
import { createServer, type AddressInfo } from 'node:net';
import type { WebSocket } from 'ws';
import { operationError } from '../../core/errors.ts';
import { said } from './pod-state.ts';

const [INPUT, OUTPUT] = [0, 1];
const GREETING_MS = 20_000;

const SSHD_OPTIONS = Object.entries({
  LogLevel: 'ERROR',
  StrictModes: 'no',
  UsePAM: 'no',
  PidFile: 'none',
  PasswordAuthentication: 'no',
  KbdInteractiveAuthentication: 'no',
  PermitUserRC: 'no',
  PrintMotd: 'no',
  // Tabs and headless agents share the one connection.
  MaxSessions: 64,
  // An exec's process is not always ended when its caller goes.
  ClientAliveInterval: 30,
}).map(([name, value]) => `-o ${name}=${value}`);

/**
 * It first says whom to log in as, and its host key. sshd drops the image's variables unless it is given them, and
 * without -e it closes its standard error, which ends an exec's input.
 */
const SERVE = `set -e
keys=$HOME/.muster-ssh; mkdir -p "$keys"
[ -s "$keys/host.pub" ] || { rm -f "$keys/host"; ssh-keygen -q -t ed25519 -N '' -C '' -f "$keys/host" </dev/null; }
chmod 600 "$keys/host"; printf '%s\\n' "$1" >"$keys/allowed"
[ -x /usr/sbin/sshd ] || { echo 'the image has no /usr/sbin/sshd' >&2; exit 1; }
variables=$(env | grep -E '^[A-Za-z]\\w*=[[:graph:]]*$' | grep -v -e '["\\]' -e "'" -e PWD= -e ^TERM= | tr '\\n' ' ')
echo "$(id -un) $(cat "$keys/host.pub")"
exec /usr/sbin/sshd -i -e -f /dev/null -h "$keys/host" -o AuthorizedKeysFile="$keys/allowed" ${SSHD_OPTIONS.join(' ')} \\
  -o "SetEnv $variables"`;

export const sshdCommand = (publicKey: string): string[] => ['/bin/sh', '-c', SERVE, 'sh', publicKey];

export interface Tunnel {
  user: string;
  hostKey: string;
  /** On loopback. It takes one connection. */
  port: number;
  close(this: void): void;
}

export async function tunnelOver(channel: WebSocket): Promise<Tunnel> {
  const server = createServer({ noDelay: true });
  const close = () => {
    server.close();
    channel.terminate();
  };
  let output = Buffer.alloc(0);
  let complaint = '';
  let onOutput = (bytes: Buffer) => void (output = Buffer.concat([output, bytes]));
  const greeted = new Promise<void>((resolve, reject) => {
    const timer = setTimeout(close, GREETING_MS);
    channel.on('message', (message: Buffer) => {
      if (message[0] === OUTPUT) onOutput(message.subarray(1));
      else complaint = (complaint + message.subarray(1).toString()).slice(0, 1000);
      if (!output.includes('\n')) return;
      clearTimeout(timer);
      resolve();
    });
    channel.once('close', () => {
      clearTimeout(timer);
      server.close();
      reject(operationError(`sshd does not start in its pod${said(complaint)}`));
    });
  });
  channel.resume();
  await greeted;
  const end = output.indexOf('\n');
  const [, user, hostKey] = /^(\w[\w.-]*) (ssh-ed25519 [\w+/=]+)/.exec(output.toString('utf8', 0, end)) ?? [];
  output = output.subarray(end + 1);
  if (!user || !hostKey) {
    close();
    throw operationError(`its image has no user with the id 1000${said(complaint)}`);
  }
  server.once('connection', (socket) => {
    server.close();
    socket.write(output);
    output = Buffer.alloc(0);
    onOutput = (bytes) => {
      if (!socket.write(bytes)) channel.pause();
    };
    socket.on('drain', () => channel.resume());
    socket.on('data', (bytes: Buffer) => {
      socket.pause();
      channel.send(Buffer.concat([Buffer.of(INPUT), bytes]), () => socket.resume());
    });
    socket.on('error', () => {}).on('close', close);
    channel.once('close', () => socket.destroy());
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  return { user, hostKey, port: (server.address() as AddressInfo).port, close };
}
