import { z } from 'zod';
import { LIMITS } from '../domain/limits.ts';
import { isFinal } from '../domain/message.ts';
import { within } from '../domain/patience.ts';
import { pageOfList } from '../domain/text.ts';
import { respond } from '../team/responding.ts';
import { findSession } from '../team/roster.ts';
import { broadcast, findMessage, followMessage, sendMessage } from '../team/sending.ts';
import { waitFor } from '../team/waiting.ts';
import { agentName, identifier, identifiers, offset, sessionId, timeoutSeconds } from './arguments.ts';
import { defineOperation } from './operation.ts';
import { agentView, messageView, obstacleOf, type AgentView, type MessageView } from './views.ts';

/** What a Message takes up besides its response, at most and as a rule. */
const MESSAGE_FRAME = { most: 4000, usual: 700 };

export const sendTool = defineOperation({
  name: 'send_message_to_agent',
  title: 'Send a message',
  description:
    'Gives an agent a message, exactly as written and once. A busy agent queues it; a stopped one is resumed. ' +
    'State "queued" or "delivered" means that it is still on its way or being worked on: never send it again, but pass message_id to wait_for_agents. ' +
    'If the result has requests, the agent is waiting for respond_to_request. Read the rest of a long response with read_agent.',
  effect: 'changes',
  input: z.strictObject({
    agent_name: agentName,
    message: z.string().describe('Up to 1,000,000 bytes'),
    prepend_adder: z.boolean().default(true).describe('Put the ADDER+ task header in front. Use false for a follow-up'),
    wait_for_response: z.boolean().default(false).describe("Wait for the agent's reply"),
    timeout_seconds: timeoutSeconds.describe('How long to wait'),
    when: z
      .enum(['queue', 'steer', 'interrupt'])
      .default('queue')
      .describe(
        'For a busy agent. queue: after its other work. steer: into its running turn. interrupt: end that turn, and go next',
      ),
    idempotency_key: z
      .string()
      .min(1)
      .max(200)
      .optional()
      .describe('Sending again with the same key returns the first message'),
  }),
  returns:
    'A Message, with `message_delivered`, `delivery_timestamp`, `prepend_adder`, `timed_out`, `requests` and `warnings`',
  audited: ['agent_name', 'when'],
  command: {
    words: 'send',
    positionals: ['agent_name', 'message'],
    flags: { wait_for_response: 'wait', timeout_seconds: 'timeout' },
    examples: ['Agent_1 "Fix the failing test" --wait', 'Agent_1 - --no-prepend-adder < build.log'],
  },
  async run(team, input, call) {
    call.progress(25, 'Storing the message');
    const id = sendMessage(team, call, {
      agentName: input.agent_name,
      text: input.message,
      withHeader: input.prepend_adder,
      when: input.when,
      idempotencyKey: input.idempotency_key,
    });
    call.progress(60, input.wait_for_response ? 'Waiting for the reply' : 'Delivering the message');
    const timedOut = await followMessage(team, call, id, {
      forResponse: input.wait_for_response,
      timeoutMs: input.timeout_seconds * 1000,
    });
    const message = findMessage(team, id);
    const agent = team.store.agents.get(message.agentId);
    const requests = agent ? agentView(team, agent).requests : [];
    const obstacle = agent && (!isFinal(message) || agent.activity === 'held') ? obstacleOf(agent, 1) : null;
    const view = messageView(
      team,
      message,
      LIMITS.resultCharacters - MESSAGE_FRAME.most - JSON.stringify(requests).length,
    );
    return {
      ...view,
      message_delivered: view.delivered_at !== null,
      delivery_timestamp: view.delivered_at,
      prepend_adder: message.prefix.startsWith('# ADDER+'),
      timed_out: timedOut,
      requests,
      warnings: [...message.warnings, ...(obstacle ? [obstacle] : [])],
    };
  },
});

const SHORTEST_RESPONSE_PAGE = 500;

export const broadcastTool = defineOperation({
  name: 'broadcast_message',
  title: 'Send a message to a team',
  description:
    'Queues one message for each agent of a session, and returns at once. Pass the message ids to wait_for_agents for the replies.',
  effect: 'changes',
  input: z.strictObject({
    session_id: sessionId,
    message: z.string(),
    agent_names: identifiers.optional().describe('Default: all whose conversation is not cleared'),
    prepend_adder: z.boolean().default(true).describe('Put the ADDER+ task header in front'),
  }),
  returns: '`messages` (Message), `warnings`',
  audited: ['session_id', 'agent_names'],
  command: {
    words: 'broadcast',
    positionals: ['session_id', 'message'],
    examples: ['shop "main has moved on; merge it into your branch"'],
  },
  async run(team, input, call) {
    const letter = { text: input.message, withHeader: input.prepend_adder };
    const messages = broadcast(team, call, findSession(team, input.session_id), input.agent_names, letter).map((id) =>
      findMessage(team, id),
    );
    return {
      messages: messages.map((message) => messageView(team, message, SHORTEST_RESPONSE_PAGE)),
      warnings: messages[0]?.warnings ?? [],
    };
  },
});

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
      .describe("An earlier result's cursor: only newer events count"),
    timeout_seconds: timeoutSeconds.describe('How long to wait'),
    offset: offset.describe('next_offset of the previous result, with the other arguments as before; it does not wait'),
  }),
  returns:
    '`timed_out`, `messages` (Message), `agents` (Agent), `cursor`, `next_offset`. Watching agents without `since` gives the last message of each to end, and any in progress',
  command: {
    words: 'wait',
    positionals: ['agent_names'],
    flags: { timeout_seconds: 'timeout' },
    examples: ['', 'Agent_1 Agent_2 --until any --timeout 600'],
  },
  async run(team, input, call) {
    const { timedOut, agents, messages, cursor } = await waitFor(
      team,
      within(call, input.offset > 0 ? 0 : input.timeout_seconds * 1000),
      {
        messageIds: input.message_ids,
        agentNames: input.agent_names,
        until: input.until,
        since: input.since === undefined ? undefined : Number(input.since),
      },
    );
    await team.memory.prepare(agents);
    const agentViews = agents.map((agent) => agentView(team, agent));
    const room = LIMITS.resultCharacters - JSON.stringify(agentViews).length;
    const budget = Math.max(
      SHORTEST_RESPONSE_PAGE,
      Math.floor(room / Math.max(messages.length, 1)) - MESSAGE_FRAME.usual,
    );
    // Both lists are paged as one. Messages go last, so that one which ends between two pages moves no other.
    const page = pageOfList([...agentViews, ...messages], input.offset, LIMITS.resultCharacters, (item) =>
      'agent_id' in item ? item : messageView(team, item, budget),
    );
    return {
      timed_out: timedOut,
      messages: page.content.filter((item): item is MessageView => 'message_id' in item),
      agents: page.content.filter((item): item is AgentView => 'agent_id' in item),
      cursor: String(cursor),
      next_offset: page.nextOffset,
    };
  },
});

export const respondTool = defineOperation({
  name: 'respond_to_request',
  title: 'Answer a request',
  description:
    "Answers what an agent is waiting for, by the request's kind. permission and plan: decision. question: answers. dialog: option. " +
    "Allowing lets the agent act on the user's computer, so ask the user unless they have already said what to allow. Next, wait_for_agents.",
  effect: 'destroys',
  input: z.strictObject({
    request_id: identifier,
    decision: z.enum(['allow', 'deny']).optional(),
    reason: z.string().max(10_000).optional().describe('With deny: what the agent is told'),
    remember: z.boolean().optional().describe('With allow: do not ask for the like again until the agent stops'),
    answers: z
      .record(z.string(), z.union([z.string().max(10_000), z.array(z.string().max(1000)).max(50)]))
      .optional()
      .describe("From each question's text to an option's label, a list of labels, or your own words"),
    option: z.string().max(1000).optional().describe("One of a dialog's options"),
  }),
  returns: '`request_id`, `agent_name`, `kind`, once the request is settled',
  audited: ['request_id', 'decision', 'option'],
  command: {
    words: 'respond',
    positionals: ['request_id', 'decision'],
    examples: [
      'req_1a2b3c4d5e6f allow',
      'req_1a2b3c4d5e6f deny --reason "Use the test database"',
      'req_1a2b3c4d5e6f --option "Yes, I trust this folder"',
    ],
  },
  async run(team, { request_id: requestId, ...reply }, call) {
    const { id, agentId, subject } = await respond(team, call, requestId, reply);
    const name = team.store.agents.get(agentId)?.name ?? null;
    call.audit({ agent_name: name, kind: subject.kind, ...('tool' in subject && { tool_name: subject.tool }) });
    return { request_id: id, agent_name: name, kind: subject.kind };
  },
});
