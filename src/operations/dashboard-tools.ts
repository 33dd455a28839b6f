import * as z from 'zod';
import { isoTime, startOf } from '../core/text.ts';
import { findAgent } from '../engine/lookups.ts';
import { agentName } from './arguments.ts';
import { defineOperation } from './operation.ts';
import { messageView } from './views.ts';

const SHOWN_CHARACTERS = 20_000;
const SPANS_PER_AGENT = 2000;

export const openDashboardTool = defineOperation({
  name: 'open_dashboard',
  title: 'Serve the dashboard',
  description: 'Starts serving the dashboard on loopback, unless it is served already.',
  effect: 'changes',
  forPeople: true,
  input: z.strictObject({}),
  returns: '`url`, which holds the token',
  run: async (team) => ({ url: await team.daemon.openDashboard(team) }),
});

export const conversationTool = defineOperation({
  name: 'read_conversation',
  title: "Read an agent's conversation",
  description: "Gives an agent's latest messages with what was sent as well as the replies.",
  effect: 'reads',
  forPeople: true,
  input: z.strictObject({ agent_name: agentName, limit: z.int().min(1).max(1000).default(20) }),
  returns: '`messages`, oldest first, and `has_older`',
  async run(team, { agent_name: name, limit }) {
    const { messages } = team.store;
    const latest = messages.latest(findAgent(team, name).id, 0, limit + 1);
    return {
      messages: latest
        .slice(0, limit)
        .toReversed()
        .map((message) => ({
          ...messageView(team, message, SHOWN_CHARACTERS),
          text: startOf(messages.body(message.id, 'text') ?? message.preview, SHOWN_CHARACTERS),
        })),
      has_older: latest.length > limit,
    };
  },
});

export const timelineTool = defineOperation({
  name: 'read_timeline',
  title: 'Show who worked and who waited',
  description: "Gives each agent's states over the last minutes.",
  effect: 'reads',
  forPeople: true,
  input: z.strictObject({ minutes: z.int().min(1).max(10_080).default(60) }),
  returns: '`from`, `to`, and `agents`, each with its `spans`',
  async run({ store, clock }, { minutes }) {
    const to = clock.now();
    const from = to - minutes * 60_000;
    const agents = store.agents.all().map((agent) => ({
      agent_name: agent.name,
      spans: store.timeline
        .since(agent, from, SPANS_PER_AGENT)
        .map(({ state, since }) => ({ state, since: isoTime(since) })),
    }));
    return { from: isoTime(from), to: isoTime(to), agents };
  },
});
