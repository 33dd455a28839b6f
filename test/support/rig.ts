import { execFileSync } from 'node:child_process';
import { readFile } from 'node:fs/promises';
import { connect as connectSocket } from 'node:net';
import { dirname, join } from 'node:path';
import { callTool } from '../../src/cli/demo/stage.ts';
import { createThrowawayUser } from '../../src/cli/demo/throwaway-user.ts';
import { readLines } from '../../src/client/lines.ts';
import { localHost } from '../../src/host/local-host.ts';
import { findMarked, listProcesses } from '../../src/host/processes.ts';
import { CHECKOUT, CLAUDE, MUSTER, TMUX, writeFile } from './files.ts';
import { say, startModel } from './model.ts';
import { shortForms } from './short-forms.ts';
import { startSshd } from './sshd.ts';
import { refuseUnlessIsolated, subscribe } from './subscriber.ts';

export { CHECKOUT, CLAUDE, MUSTER, TMUX, writeFile };

/** A zombie does not count. Tests poll this, so on Linux it starts no `ps`. */
export async function isRunning(pid) {
  if (process.platform !== 'linux' || !(pid > 0)) return (await listProcesses(localHost, [pid])).length > 0;
  try {
    return !/^State:\s+[ZX]/m.test(await readFile(`/proc/${pid}/status`, 'utf8'));
  } catch (error) {
    if (error.code === 'ENOENT' || error.code === 'ESRCH') return false;
    throw error;
  }
}

/** Asks as `muster daemon status` does, without the cost of starting it. Null if no daemon answers. */
const pidOfDaemon = (state) =>
  new Promise((resolve) => {
    const socket = connectSocket(join(state, 'daemon.sock'));
    socket.setTimeout(30_000, () => socket.destroy());
    socket.on('error', () => {}).on('close', () => resolve(null));
    readLines(socket, (text) => {
      const { type, pid } = JSON.parse(text);
      resolve(type === 'status' ? pid : null);
      socket.destroy();
    });
    socket.write(`${JSON.stringify({ type: 'status' })}\n`);
  });

function toolsOf({ client, pid }, sessionDefaults) {
  return { client, serverPid: pid, ...shortForms((name, input) => callTool(client, name, input), sessionDefaults) };
}

/** The built product for a throwaway user, with the real Claude Code, a scripted model and an MCP client.
 * With `remote`, its sessions are on the host "box", and `home`, `project` and `tmux` are the ones there.
 * A `subscriber` has a made-up login in place of a token, and needs a process that has nothing but loopback. */
export async function startRig({
  settings = {},
  env = {},
  path = [],
  projectName = 'project',
  fallback = () => say('ok'),
  remote = false,
  muster = MUSTER,
  subscriber = false,
} = {}) {
  if (subscriber) refuseUnlessIsolated();
  const model = await startModel(fallback);
  const user = await createThrowawayUser({
    muster,
    claude: CLAUDE,
    modelUrl: model.url,
    projectName,
    path: [...path, dirname(TMUX)],
  });
  Object.assign(user.env, env);
  if (subscriber) await subscribe(user);
  const sshd = remote ? await startSshd(user) : null;
  const { home, project } = sshd ?? user;
  const agentsState = () => (sshd ? sshd.stateDir() : user.state);
  const configure = (more) => {
    const claude = { claude_command: CLAUDE, ...more, agent_env: { ...user.settings.agent_env, ...more.agent_env } };
    const hosts = sshd && {
      box: { ...sshd.entry(), claude_command: claude.claude_command, agent_env: claude.agent_env },
    };
    return writeFile(
      join(user.state, 'config.json'),
      JSON.stringify({ ...user.settings, ...(hosts && { hosts }), ...claude }),
    );
  };
  configure(settings);

  const connect = async (moreEnv = {}, flags = [], options = {}) =>
    toolsOf(await user.connect(moreEnv, flags, options), remote ? { host: 'box' } : {});
  const tools = await connect();
  const cli = (args, options = {}) =>
    localHost.run([process.execPath, muster, ...args], {
      env: user.env,
      cwd: project,
      timeoutMs: 90_000,
      ...options,
    });
  const cliJson = async (...args) => JSON.parse((await cli([...args, '--json'])).stdout);
  const tmux = (...args) =>
    execFileSync(TMUX, ['-u', '-S', join(agentsState(), 'tmux.sock'), ...args], {
      env: user.env,
      encoding: 'utf8',
      stdio: 'pipe',
    });
  const commandLines = async () => {
    const pids = await findMarked(localHost, 'MUSTER_THROWAWAY', user.root);
    const { stdout } = await localHost.run(['ps', '-ww', '-o', 'args=', '-p', pids.join(',')]);
    return stdout.split('\n').filter(Boolean);
  };
  let mainSession;
  const session = (more = {}) =>
    (mainSession ??= tools.ok('create_session', { root_path: project, session_name: 'main', ...more }));

  return {
    ...user,
    ...tools,
    home,
    project,
    sshd,
    agentsState,
    model,
    configure,
    connect,
    cli,
    cliJson,
    tmux,
    hasTmuxServer: async () =>
      (await localHost.run([TMUX, '-S', join(user.state, 'tmux.sock'), 'has-session'], { env: user.env })).code === 0,
    /** Every process of this user's, other than its MCP servers and its daemon. */
    strays: async () => (await commandLines()).filter((args) => !/muster\.js mcp( --brief)?$|daemon\.js$/.test(args)),
    /** Those that are still waiting for the lock count too. */
    countDaemons: async () => (await commandLines()).filter((args) => args.endsWith('daemon.js')).length,
    session,
    /** For a test that has deleted the session "main", and wants another. */
    forgetSession: () => (mainSession = undefined),
    daemonPid: async () => (muster === MUSTER ? pidOfDaemon(user.state) : (await cliJson('daemon', 'status')).pid),
    /** An agent in the session "main", which asks before it acts. */
    async agent(more = {}) {
      const { session_id } = await session();
      return tools.ok('create_agent', { session_id, claude_config: { permission_mode: 'manual' }, ...more });
    },
    async close() {
      sshd?.cut();
      await user.remove();
      model.close();
    },
  };
}
