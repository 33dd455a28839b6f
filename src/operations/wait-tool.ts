import * as z from 'zod';
import { LIMITS } from '../core/limits.ts';
import { pageOfList } from '../core/text.ts';
import { noteShown } from './actions/merge-progress.ts';
import { waitFor } from './actions/waiting.ts';
import { identifiers, offset, timeoutSeconds } from './arguments.ts';
import { onlyNews, withoutRoutine } from './brief-results.ts';
import { defineOperation } from './operation.ts';
import {
  agentView,
  MESSAGE_FRAME,
  messageView,
  SHORTEST_RESPONSE_PAGE,
  type AgentView,
  type MessageView,
} from './views.ts';

export const waitTool = defineOperation({
  name: 'wait_for_agents',
  title: 'Wait for agents',
  description:
    'Waits until messages have ended, or agents have finished their work, and returns the replies. It also returns as soon as one of them needs someone ' +
    '(a request, paused, held or ERROR). timed_out is no failure: the work goes on, so call it again. With neither list it watches every agent.',
  effect: 'reads',
  input: z.strictObject({
    message_ids: identifiers.optional().describe('Messages to wait for'),
    agent_names: identifiers.optional().describe('Or agents to wait for'),
    until: z.enum(['all', 'any']).default('all').describe('How many of them must finish'),
    since: z
      .string()
      .regex(/^\d{1,15}$/, 'give the cursor of an earlier result')
      .optional()
      .describe("The last result's cursor: only newer events count. Pass it when you wait again"),
    timeout_seconds: timeoutSeconds.describe('How long to wait'),
    offset: offset.describe('next_offset of the previous result, with the other arguments as before; it does not wait'),
  }),
  returns:
    '`timed_out`, `messages` (Message), `agents` (Agent), `cursor`, `next_offset`. Watching agents without `since` gives the last message of each to end, and any in progress. Under `--brief`, `unchanged_agents` counts those that are left out, by state, and `task_counts` the tasks of their sessions',
  command: {
    words: 'wait',
    positionals: ['agent_names'],
    flags: { timeout_seconds: 'timeout' },
    examples: ['', 'Agent_1 Agent_2 --until any --timeout 600'],
  },
  async run(team, input, call) {
    const since = input.since === undefined ? undefined : Number(input.since);
    const baseline = { tick: since ?? team.store.lastTick(), time: call.startedAt };
    const outcome = await waitFor(team, call.deadline.within(input.offset > 0 ? 0 : input.timeout_seconds * 1000), {
      messageIds: input.message_ids,
      agentNames: input.agent_names,
      until: input.until,
      since,
    });
    const { timedOut, agents, cursor } = outcome;
    await team.engine.memory.prepare(agents);
    const agentViews = agents.map((agent) => agentView(team, agent));
    const messages = call.isBrief && !input.message_ids ? withoutRoutine(outcome.messages) : outcome.messages;
    const room = LIMITS.resultCharacters - JSON.stringify(agentViews).length;
    const budget = Math.max(
      SHORTEST_RESPONSE_PAGE,
      Math.floor(room / Math.max(messages.length, 1)) - MESSAGE_FRAME.usual,
    );
    // Both lists are paged as one. Messages go last, so that one which ends between two pages moves no other.
    const page = pageOfList([...agentViews, ...messages], input.offset, LIMITS.resultCharacters, (item) =>
      'agent_id' in item ? item : messageView(team, item, budget),
    );
    const listed = page.content.filter((item): item is AgentView => 'agent_id' in item);
    // Agents are left out after the paging, so that an offset means the same in every call.
    const news = call.isBrief && input.offset === 0 ? onlyNews(team, agents, listed, baseline) : undefined;
    const shown = news?.shown ?? listed;
    noteShown(team, shown, call.caller);
    return {
      timed_out: timedOut,
      messages: page.content.filter((item): item is MessageView => 'message_id' in item),
      agents: shown,
      ...(news && { unchanged_agents: news.unchanged, task_counts: news.taskCounts }),
      cursor: String(cursor),
      next_offset: page.nextOffset,
    };
  },
});
