import { setTimeout as sleep } from 'node:timers/promises';
import { poll } from '../../src/host/poll.ts';
import { say } from '../support/model.ts';
import { startRig } from '../support/rig.ts';
import { eventually, seededRandom } from './support.ts';

const AGENTS = ['Agent_1', 'Agent_2', 'Agent_3', 'Agent_4'];
/** Senders stay this far ahead of the replies, so that there is always a queue to damage. */
const QUEUE_DEPTH = 4;

/** Sends messages to real agents from two MCP servers while it kills things, and returns what happened. */
export async function runChaos({ seed, messages, kills, headless = false }) {
  const random = seededRandom(seed);
  // Drawn before anything runs, so that the seed decides them and timing does not.
  const plan = Object.entries(kills)
    .flatMap(([target, count]) =>
      Array.from({ length: count }, () => ({ target, after: random(messages), delayMs: random(150), pick: random(4) })),
    )
    .toSorted((a, b) => a.after - b.after);
  const choices = Array.from({ length: messages }, () => ({ server: random(2), thinkMs: random(60) }));

  const rig = await startRig({
    async fallback({ prompt }) {
      await sleep(choices[Number(/#(\d+)/.exec(prompt)?.[1])]?.thinkMs ?? 0);
      return say(`re: ${prompt}`);
    },
  });
  try {
    for (const agent_name of AGENTS) await rig.agent({ agent_name, headless });
    const servers = [rig.connect(), rig.connect()];
    /** As a client does whose server has died: it asks again, through the new one. */
    const call = async (index, tool, input) => {
      for (;;) {
        const server = servers[index];
        const outcome = await (await server).call(tool, input).catch((error) => {
          if (server === servers[index]) throw error;
        });
        if (outcome?.success) return outcome;
        if (outcome) throw new Error(`${tool} failed: ${outcome.error}`);
      }
    };
    const ended = (message, index) =>
      eventually(`${message.text} to end`, async () => {
        const { messages: found } = await call(index, 'wait_for_agents', {
          message_ids: [message.message_id],
          timeout_seconds: 10,
        });
        return found[0].ended_at && found[0];
      });

    const sent = [];
    const killed = { daemon: 0, server: 0, agent: Object.fromEntries(AGENTS.map((name) => [name, 0])) };
    const dead = new Set();
    const kill = (pid) => {
      if (!pid || dead.has(pid)) return false;
      dead.add(pid);
      return process.kill(pid, 'SIGKILL');
    };
    const killers = {
      daemon: () => eventually('a daemon', async () => kill(await rig.daemonPid()) && ++killed.daemon),
      async server(pick) {
        const { serverPid } = await servers[pick % 2];
        servers[pick % 2] = rig.connect();
        killed.server += Number(kill(serverPid));
      },
      agent: (pick) =>
        eventually(
          'an agent',
          async () => kill((await rig.status(AGENTS[pick])).process_id) && ++killed.agent[AGENTS[pick]],
        ),
    };
    const wreak = async () => {
      for (const { target, after, delayMs, pick } of plan) {
        await eventually('more messages', () => sent.length >= after);
        await sleep(delayMs);
        await killers[target](pick);
      }
    };
    const converse = async (agent_name, first) => {
      const own = [];
      for (let number = first; number < messages; number += AGENTS.length) {
        const [{ server }, message] = [choices[number], `${agent_name} #${number}`];
        own.push(
          await call(server, 'send_message_to_agent', {
            agent_name,
            message,
            prepend_adder: false,
            idempotency_key: message,
          }),
        );
        sent.push(own.at(-1));
        if (own.length > QUEUE_DEPTH) await ended(own.at(-1 - QUEUE_DEPTH), server);
      }
    };
    await Promise.all([wreak(), ...AGENTS.map(converse)]);

    const outcomes = [];
    for (const message of sent) outcomes.push(await ended(message, 0));
    await rig.ok('delete_session', { session_id: 'main', force: true });
    await poll(async () => (await rig.strays()).length === 0, 10_000);
    return { killed, outcomes, received: rig.model.prompts(), strays: await rig.strays() };
  } finally {
    await rig.close();
  }
}
