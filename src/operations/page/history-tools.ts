import * as z from 'zod';
import type { Message } from '../../core/agent/message.ts';
import { inDollars, isoTime, startOf } from '../../core/text.ts';
import { findAgent } from '../../engine/lookups.ts';
import { agentName, identifier } from '../arguments.ts';
import { defineOperation } from '../operation.ts';
import { messageView } from '../views.ts';

const SHOWN_CHARACTERS = 20_000;
const SPANS_PER_AGENT = 2000;
const MARKS = 500;

export const conversationTool = defineOperation({
  name: 'read_conversation',
  title: "Read an agent's conversation",
  description: "Gives an agent's messages with what was sent as well as the replies.",
  effect: 'reads',
  forPeople: true,
  inChat: true,
  input: z.strictObject({
    agent_name: agentName,
    limit: z.int().min(1).max(1000).default(20),
    before: identifier.optional().describe('Only messages that are older than this one'),
    cursor: z.int().min(0).optional().describe('Only messages that have ended since the result that gave it'),
    whole: z.boolean().default(false).describe('Cut no text'),
  }),
  returns: '`messages`, oldest first; `has_older`; those that are `open`; `marks`; and a `cursor`',
  async run(team, { agent_name: name, limit, before, cursor, whole }) {
    const { messages, marks, lastTick } = team.store;
    const { id, inbox } = findAgent(team, name);
    const most = whole ? Infinity : SHOWN_CHARACTERS;
    const viewOf = (message: Message) => ({
      ...messageView(team, message, most),
      text: startOf(messages.body(message.id, 'text') ?? message.preview, most),
      when: message.when,
      task_id: message.taskId ?? null,
    });
    const found =
      cursor === undefined ? messages.before(id, before, limit + 1) : messages.endedAfter(id, cursor, limit + 1);
    const page = found.slice(0, limit);
    const isBehind = cursor !== undefined && found.length > limit;
    return {
      messages: (cursor === undefined ? page.toReversed() : page).map(viewOf),
      has_older: cursor === undefined && found.length > limit,
      has_newer: isBehind,
      open: inbox.map(viewOf),
      marks: marks.latest(id, MARKS).map((mark) => ({ ...mark, time: isoTime(mark.time) })),
      cursor: (isBehind ? page.at(-1)?.endedTick : null) ?? lastTick(),
    };
  },
});

export const timelineTool = defineOperation({
  name: 'read_timeline',
  title: 'Show who worked and who waited',
  description: "Gives each agent's states and cost over the last minutes. Deleted agents count.",
  effect: 'reads',
  forPeople: true,
  inChat: true,
  input: z.strictObject({ minutes: z.int().min(1).max(10_080).default(60) }),
  returns: '`from`, `to`, `spending`, and `agents`, each with its `spans`, `totals` and `cost_usd`',
  async run({ store, clock }, { minutes }) {
    const { timeline } = store;
    const to = clock.now();
    const from = to - minutes * 60_000;
    const agents = timeline.lanes(from).map(({ id, name, sessionName }) => {
      const agent = store.agents.get(id);
      return {
        agent_id: id,
        agent_name: name,
        session_name: (agent && store.sessions.find(agent.sessionId)?.name) ?? sessionName,
        is_deleted: !agent,
        spans: timeline.since(id, from, SPANS_PER_AGENT).map(({ state, since }) => ({ state, since: isoTime(since) })),
        totals: timeline.totals(id, from, to),
        cost_usd: inDollars(timeline.spentBy(id, from)),
      };
    });
    const spending = timeline.spending(from).map(({ minute, usd }) => ({ time: isoTime(minute), usd }));
    return { from: isoTime(from), to: isoTime(to), agents, spending };
  },
});
