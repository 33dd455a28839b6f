import { execFileSync, spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdirSync, readdirSync, readFileSync } from 'node:fs';
import { createServer } from 'node:net';
import { userInfo } from 'node:os';
import { dirname, join } from 'node:path';
import { CLAUDE, TMUX, writeFile } from './files.ts';

/** A quote of each kind, a space and a command substitution, in every path on the other side. */
const AWKWARD = `it's "a" $(b)`;

/**
 * A real sshd on loopback, with keys and a home folder of its own. Each connection gets its own `sshd -i`,
 * behind a relay that can be cut or frozen as a network can.
 */
export async function startSshd({ root, env, settings }) {
  const folder = join(root, 'ssh');
  const home = join(root, AWKWARD);
  const project = join(home, 'my project');
  for (const path of [folder, project]) mkdirSync(path, { recursive: true });
  const key = (name) => {
    execFileSync('ssh-keygen', ['-q', '-t', 'ed25519', '-N', '', '-C', '', '-f', join(folder, name)]);
    return join(folder, name);
  };
  const [hostKey, userKey, strangerKey] = ['host', 'user', 'stranger'].map(key);
  const quoted = (text) => `"${text.replaceAll('"', String.raw`\"`)}"`;
  const variables = {
    HOME: home,
    SHELL: '/bin/sh',
    PATH: `${dirname(TMUX)}:/usr/bin:/bin`,
    TMPDIR: env.TMPDIR,
    MUSTER_THROWAWAY: root,
  };
  const config = writeFile(
    join(folder, 'sshd_config'),
    [
      `HostKey ${hostKey}\nAuthorizedKeysFile ${userKey}.pub`,
      'StrictModes no\nUsePAM no\nPasswordAuthentication no\nKbdInteractiveAuthentication no\nPermitUserRC no\nPrintMotd no',
      `SetEnv ${Object.entries(variables)
        .map(([name, value]) => quoted(`${name}=${value}`))
        .join(' ')}`,
    ].join('\n'),
  );
  writeFile(join(home, '.bashrc'), 'echo "A banner"; echo "And a warning" >&2');
  writeFile(
    join(home, '.claude.json'),
    JSON.stringify({ hasCompletedOnboarding: true, projects: { [project]: { hasTrustDialogAccepted: true } } }),
  );
  if (process.getuid() === 0) mkdirSync('/run/sshd', { recursive: true });

  const links = new Set();
  let state = 'up';
  const relay = createServer({ noDelay: true }, (socket) => {
    socket.on('error', () => {});
    if (state !== 'up') return socket.destroy();
    const sshd = spawn('/usr/sbin/sshd', ['-i', '-f', config, '-E', join(folder, 'log')], {
      env: { MUSTER_THROWAWAY: root },
      stdio: ['pipe', 'pipe', 'ignore'],
    });
    sshd.stdin.on('error', () => {});
    socket.pipe(sshd.stdin);
    sshd.stdout.pipe(socket);
    const link = { socket, sshd, ended: false };
    sshd.on('exit', () => (link.ended = true));
    return links.add(link);
  });
  await once(relay.listen(0, '127.0.0.1'), 'listening');
  relay.unref();
  const { port } = relay.address();
  const knownHosts = writeFile(
    join(folder, 'known_hosts'),
    `[127.0.0.1]:${port} ${readFileSync(`${hostKey}.pub`, 'utf8')}`,
  );

  const entry = ({ identity = userKey, known = knownHosts } = {}) => ({
    ssh: `${userInfo().username}@127.0.0.1`,
    ssh_args: [
      '-F',
      '/dev/null',
      '-p',
      `${port}`,
      '-i',
      identity,
      ...['IdentitiesOnly=yes', `UserKnownHostsFile=${known}`, 'GlobalKnownHostsFile=/dev/null'].flatMap((option) => [
        '-o',
        option,
      ]),
    ],
    claude_command: CLAUDE,
    agent_env: settings.agent_env,
  });
  return {
    home,
    project,
    entry,
    stateDir: () =>
      join(
        home,
        '.muster-remote',
        readdirSync(join(home, '.muster-remote')).find((name) => !name.endsWith('-worktrees')),
      ),
    strangerKey,
    openLinks: () => [...links].filter(({ ended }) => !ended).length,
    cut() {
      state = 'down';
      for (const { socket, sshd } of links) for (const stream of [socket, sshd.stdin]) stream.destroy();
    },
    /** As when a laptop sleeps: nothing passes, and the other side never learns that the connection is over. */
    freeze() {
      state = 'down';
      for (const { socket, sshd } of links) {
        socket.unpipe(sshd.stdin);
        sshd.stdout.unpipe(socket);
      }
    },
    restore: () => (state = 'up'),
  };
}
