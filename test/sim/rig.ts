import { expect, onTestFinished } from 'vitest';
import { modelScript, say } from '../support/model.ts';
import { shortForms } from '../support/short-forms.ts';
import { PROJECT } from './world/host.ts';
import { settlePromises } from './world/time.ts';
import { World } from './world/world.ts';

export { bash, gate, hang, offline, overloaded, say, usageLimit, use } from '../support/model.ts';
export const failure = (error_type, error) => ({ success: false, error_type, error: expect.stringMatching(error) });

const LONGEST_WAIT_MS = 3_600_000;
const POLL_MS = 50;

/**
 * The end-to-end rig's short forms over a simulated world, for a test of one ordering. Time passes only while the
 * test awaits one of the rig's own promises. With `remote`, its sessions are on the host "box".
 */
export function createRig({ settings = {}, fallback = () => say('ok'), remote = false, seed = 1 } = {}) {
  const model = modelScript(fallback);
  const world = new World(seed, model, settings);
  const { time } = world;
  if (remote) world.forge = world.box.forge;
  onTestFinished(() => {
    world.close();
    expect(world.defects).toEqual([]);
  });
  const wait = timeKeeper(time);
  const connect = (options) =>
    shortForms((name, input) => wait(world.call(name, input, options)), remote ? { host: 'box' } : {});
  const tools = connect();
  let mainSession;
  const session = (more = {}) =>
    (mainSession ??= tools.ok('create_session', { root_path: PROJECT, session_name: 'main', ...more }));
  const pass = (ms) => wait(time.sleep(ms));
  const until = async (check, limitMs = 120_000) => {
    for (const end = time.awake + limitMs; ; await pass(POLL_MS)) {
      try {
        return await check();
      } catch (error) {
        if (time.awake > end) throw error;
      }
    }
  };

  return {
    ...tools,
    world,
    model,
    project: PROJECT,
    host: remote ? world.box : world.local,
    /** The same calls as the user makes them on the command line. */
    cli: connect({ caller: 'cli' }),
    connect,
    session,
    /** Lets time pass until this promise, such as a gate's `reached`, has settled. */
    wait,
    pass,
    /** Lets time pass until the assertions in `check` hold, and gives its result. */
    until,
    /** Lets time pass until the agent's status matches. */
    shows: (expected, name) => until(async () => expect(await tools.status(name)).toMatchObject(expected)),
    /** The person sends a prompt, and this resolves once its turn is over. It makes no call, so it starts no daemon. */
    async converse({ agent_id }, text) {
      const claude = world.claudeOf(agent_id);
      claude.enter(text);
      await until(() => expect(claude.turn).toBeNull());
    },
    /** An agent in the session "main", which asks before it acts. */
    async agent(more = {}) {
      const { session_id } = await session();
      return tools.ok('create_agent', { session_id, claude_config: { permission_mode: 'manual' }, ...more });
    },
    /** The agent's running process, or undefined. */
    claude: ({ agent_id }) => world.claudeOf(agent_id),
    audit: async () => (await connect({ caller: 'cli' }).ok('read_audit')).entries,
  };
}

export async function rigWithAgent(options = {}, agentOptions = {}) {
  const rig = createRig(options);
  return { rig, agent: await rig.agent(agentOptions) };
}

/** Gives a function that runs the world for as long as any promise that was passed to it is pending. */
function timeKeeper(time) {
  const pending = new Set();
  let isRunning = false;
  const run = async () => {
    isRunning = true;
    await settlePromises();
    while (pending.size > 0) {
      for (const { since, reject } of pending)
        if (time.awake - since > LONGEST_WAIT_MS) reject(new Error('It was still pending after an hour'));
      await time.step();
    }
    isRunning = false;
  };
  return (promise) => {
    const entry = { since: time.awake };
    pending.add(entry);
    if (!isRunning) void run();
    return new Promise((resolve, reject) => {
      entry.reject = reject;
      promise.then(resolve, reject);
    }).finally(() => pending.delete(entry));
  };
}
