import * as z from 'zod';
import { isFinal } from '../core/agent/message.ts';
import { activityOf } from '../core/agent/state.ts';
import { LIMITS } from '../core/limits.ts';
import { findMessage, findSession } from '../engine/lookups.ts';
import { broadcast, followMessage, sendMessage } from './actions/sending.ts';
import { agentName, identifiers, sessionId, timeoutSeconds } from './arguments.ts';
import { defineOperation } from './operation.ts';
import { agentView, MESSAGE_FRAME, messageView, obstacleOf, SHORTEST_RESPONSE_PAGE } from './views.ts';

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
    const timedOut = await followMessage(team, call.deadline, id, {
      forResponse: input.wait_for_response,
      timeoutMs: input.timeout_seconds * 1000,
    });
    const message = findMessage(team, id);
    const agent = team.store.agents.get(message.agentId);
    const requests = agent ? agentView(team, agent).requests : [];
    const obstacle = agent && (!isFinal(message) || activityOf(agent) === 'held') ? obstacleOf(agent, 1) : null;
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
    const content = { text: input.message, withHeader: input.prepend_adder };
    const messages = broadcast(team, call, findSession(team, input.session_id), input.agent_names, content).map((id) =>
      findMessage(team, id),
    );
    return {
      messages: messages.map((message) => messageView(team, message, SHORTEST_RESPONSE_PAGE)),
      warnings: messages[0]?.warnings ?? [],
    };
  },
});
