// The floor: the same Claude Code in tmux, driven by the smallest mod that can take a prompt and give a reply.
import { once } from 'node:events';
import { mkdtemp } from 'node:fs/promises';
import { createServer } from 'node:http';
import { join } from 'node:path';
import { text } from 'node:stream/consumers';
import { localHost } from '../src/host/local-host.ts';
import { endProcesses } from '../src/host/processes.ts';
import { bridgeFiles } from '../src/programs/claude/launch-files.ts';
import { CLAUDE, TMUX } from '../test/support/files.ts';

/** Muster sets this for its agents. */
export const UNWATCHED = ['CLAUDE_CODE_PLUGIN_DIR_WATCH=0'];

/** The hooks of Muster's that a plain turn meets, doing nothing. */
export const EMPTY_HOOKS = `
  on('session.state', ($, event, next) => next(event));
  on('session.append', { door: ['prompt', 'response'] }, ($, event, next) => next(event));
  on('turn.start', ($, event, next) => next(event));
  on('classic.Stop', ($, event, next) => next(event));`;

const modFor = (socketPath, moreHooks) => `
let url;
const options = { socketPath: ${JSON.stringify(socketPath)}, timeoutMs: 600000 };
async function listen($) {
  for (;;) void $.prompt.submit({ text: (await $.http.fetch(url, options)).text, asUser: true });
}
export function register(on) {
  on('session.start', async ($, event, next) => {
    url = 'http://localhost/' + (await $.env.get('FLOOR_ID'));
    listen($).catch(() => {});
    return next(event);
  });
  on('turn.complete', ($, event, next) => {
    void $.http.fetch(url, { ...options, method: 'POST', body: event.answer });
    return next(event);
  });${moreHooks}
}`;

/** One value at a time from a giver to a taker, whichever comes first. */
function slot() {
  const [values, takers] = [[], []];
  return {
    give: (value) => (takers.length > 0 ? takers.shift()(value) : values.push(value)),
    take: () => (values.length > 0 ? values.shift() : new Promise((resolve) => takers.push(resolve))),
  };
}

/** It uses the rig's user and model, and nothing of Muster. */
export async function startFloor(rig, moreHooks = '') {
  const home = await mkdtemp(join(rig.root, 'floor-'));
  const socketPath = join(home, 'mod.sock');
  const { folder, files } = bridgeFiles(home, modFor(socketPath, moreHooks));
  await localHost.writeFiles(files);
  const agents = [];
  const serve = async (request, response) => {
    const { polls, replies } = agents[Number(request.url.slice(1))];
    if (request.method === 'GET') return polls.give(response);
    replies.give(await text(request));
    return response.end();
  };
  const server = createServer({ keepAliveTimeout: 600_000 }, (request, response) => void serve(request, response));
  await once(server.listen(socketPath).unref(), 'listening');
  const env = { ...rig.env, ...rig.settings.agent_env, LANG: 'C.UTF-8' };
  const tmux = (...args) =>
    localHost.run([TMUX, '-u', '-S', join(home, 'tmux.sock'), '-f', '/dev/null', ...args], {
      env,
      cwd: rig.project,
    });
  await tmux('new-session', '-d', 'cat');

  return async function create(moreEnv = [], { withMod = true, prompt: firstPrompt } = {}) {
    const [polls, replies] = [slot(), slot()];
    const id = agents.push({ polls, replies }) - 1;
    const command = [
      'env',
      '-u',
      'TMUX',
      'TERM=xterm-256color',
      `FLOOR_ID=${id}`,
      ...moreEnv,
      CLAUDE,
      ...(firstPrompt ? [firstPrompt] : []),
      ...(withMod ? ['--plugin-dir', folder] : []),
      '--permission-mode',
      'manual',
    ];
    const { stdout } = await tmux('new-session', '-d', '-x', '160', '-y', '48', '-P', '-F', '#{pane_pid}', ...command);
    return {
      async ask(prompt) {
        (await polls.take()).end(prompt);
        const reply = await replies.take();
        if (reply !== 'ok') throw new Error(`The floor replied ${JSON.stringify(reply)}`);
      },
      end: () => endProcesses(localHost, [Number(stdout)], 3000),
    };
  };
}
