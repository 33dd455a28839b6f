import { execFileSync } from 'node:child_process';
import { mkdirSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { callTool } from '../../src/cli/demo/stage.ts';
import { createThrowawayUser } from '../../src/cli/demo/throwaway-user.ts';
import { localHost } from '../../src/host/local-host.ts';
import { Machine } from '../../src/host/machine.ts';
import { findMarked, listProcesses } from '../../src/host/processes.ts';
import { say, startModel } from './model.ts';

export const CHECKOUT = fileURLToPath(new URL('../..', import.meta.url));
export const MUSTER = join(CHECKOUT, 'dist/muster.js');
export const CLAUDE = join(CHECKOUT, 'node_modules/.bin/claude');
export const TMUX = await new Machine(localHost, '/', { PATH: process.env.PATH }).findProgram('tmux');

export const isRunning = async (pid) => (await listProcesses(localHost, [pid])).length > 0;

export function writeFile(path, content, mode = 0o644) {
  mkdirSync(dirname(path), { recursive: true });
  writeFileSync(path, content, { mode });
  return path;
}

/** The tools of one MCP client, with short forms for the commonest calls. */
function toolsOf({ client, pid }) {
  const call = (name, input = {}) => callTool(client, name, input);
  const ok = async (name, input = {}) => {
    const outcome = await call(name, input);
    if (!outcome.success) throw new Error(`${name} failed with ${outcome.error_type}: ${outcome.error}`);
    return outcome;
  };
  const send = (agent_name, message, more = {}) =>
    ok('send_message_to_agent', { agent_name, message, prepend_adder: false, ...more });
  const agents = async () => (await ok('get_session_status')).sessions.flatMap((session) => session.agents);
  return {
    client,
    serverPid: pid,
    call,
    ok,
    send,
    ask: (name, message, more = {}) => send(name, message, { wait_for_response: true, timeout_seconds: 45, ...more }),
    agents,
    status: async (name = 'Agent_1') => (await agents()).find((agent) => agent.agent_name === name),
    control: (action, agent_name = 'Agent_1', more = {}) => ok('control_agent', { agent_name, action, ...more }),
    allow: ({ request_id }, more = {}) => ok('respond_to_request', { request_id, decision: 'allow', ...more }),
    /** These messages, in this order, once they have ended or need someone. */
    settled: async (...sent) =>
      (await ok('wait_for_agents', { message_ids: sent.map((message) => message.message_id), timeout_seconds: 45 }))
        .messages,
  };
}

/** The built product for a throwaway user, with the real Claude Code, a scripted model and an MCP client. */
export async function startRig({
  settings = {},
  env = {},
  path = [],
  projectName = 'project',
  fallback = () => say('ok'),
} = {}) {
  const model = await startModel(fallback);
  const user = await createThrowawayUser({
    muster: MUSTER,
    claude: CLAUDE,
    modelUrl: model.url,
    projectName,
    path: [...path, dirname(TMUX)],
  });
  Object.assign(user.env, env);
  const configure = (more) =>
    writeFile(
      join(user.state, 'config.json'),
      JSON.stringify({ ...user.settings, ...more, agent_env: { ...user.settings.agent_env, ...more.agent_env } }),
    );
  configure(settings);

  const connect = async (moreEnv = {}) => toolsOf(await user.connect(moreEnv));
  const tools = await connect();
  const cli = (args, options = {}) =>
    localHost.run([process.execPath, MUSTER, ...args], {
      env: user.env,
      cwd: user.project,
      timeoutMs: 90_000,
      ...options,
    });
  const cliJson = async (...args) => JSON.parse((await cli([...args, '--json'])).stdout);
  const tmux = (...args) =>
    execFileSync(TMUX, ['-u', '-S', join(user.state, 'tmux.sock'), ...args], {
      env: user.env,
      encoding: 'utf8',
      stdio: 'pipe',
    });
  let mainSession;
  const session = (more = {}) =>
    (mainSession ??= tools.ok('create_session', { root_path: user.project, session_name: 'main', ...more }));

  return {
    ...user,
    ...tools,
    model,
    configure,
    connect,
    cli,
    cliJson,
    tmux,
    hasTmuxServer: async () =>
      (await localHost.run([TMUX, '-S', join(user.state, 'tmux.sock'), 'has-session'], { env: user.env })).code === 0,
    /** Every process of this user's, other than its MCP servers and its daemon. */
    strays: async () => {
      const pids = await findMarked(localHost, 'MUSTER_THROWAWAY', user.root);
      const { stdout } = await localHost.run(['ps', '-ww', '-o', 'args=', '-p', pids.join(',')]);
      return stdout.split('\n').filter((args) => args && !/muster\.js mcp$|daemon\.js$/.test(args));
    },
    session,
    daemonPid: async () => (await cliJson('daemon', 'status')).pid,
    /** An agent in the session "main", which asks before it acts. */
    async agent(more = {}) {
      const { session_id } = await session();
      return tools.ok('create_agent', { session_id, claude_config: { permission_mode: 'manual' }, ...more });
    },
    async close() {
      await user.remove();
      model.close();
    },
  };
}
