import * as z from 'zod';
import type { Agent } from '../core/agent/agent.ts';
import { statusOf } from '../core/agent/state.ts';
import { operationError, validationError } from '../core/errors.ts';
import { LIMITS } from '../core/limits.ts';
import { parseAgentName } from '../core/names.ts';
import { pageOfList, pageOfText } from '../core/text.ts';
import { findAgent, findMessage, findRequest } from '../engine/lookups.ts';
import { agentName, identifier, offset } from './arguments.ts';
import { defineOperation } from './operation.ts';
import type { Team } from './team.ts';
import { contentOf, messageView, requestView } from './views.ts';

const PAGE_CHARACTERS = LIMITS.resultCharacters - 4000;
const LATEST = { messages: 10, responseCharacters: 4000 };

export const readTool = defineOperation({
  name: 'read_agent',
  title: 'Read an agent',
  description:
    "Returns an agent's latest messages with their replies, newest first; or one message's whole response; or one whole request; or its screen. " +
    'Wherever a result has a next_offset, pass it as offset, with that message_id or request_id, to read on.',
  effect: 'reads',
  input: z.strictObject({
    agent_name: agentName,
    message_id: identifier.optional().describe("Read this message's response"),
    request_id: identifier.optional().describe('Read this request'),
    offset,
    screen: z.boolean().default(false).describe('Read what its terminal shows'),
  }),
  returns:
    '`messages`; or one Message; or `request`, and if that is too long for one result, a page of its JSON as `request_json`; or `screen`. Each with `next_offset`',
  command: {
    words: 'read',
    positionals: ['agent_name', 'message_id'],
    examples: ['Agent_1', 'Agent_1 msg_1a2b3c4d5e6f', 'Agent_1 --screen'],
  },
  async run(team, input) {
    if ([input.message_id, input.request_id, input.screen].filter(Boolean).length > 1) {
      throw validationError('Give only one of message_id, request_id and screen.');
    }
    if (input.message_id) return readMessage(team, input.agent_name, input.message_id, input.offset);
    const agent = findAgent(team, input.agent_name);
    if (input.request_id) return readRequest(team, agent, input.request_id, input.offset);
    return input.screen ? readScreen(team, agent, input.offset) : readLatest(team, agent, input.offset);
  },
});

/** A reply can still be read after its agent is deleted. */
function readMessage(team: Team, name: string, id: string, from: number) {
  const message = findMessage(team, id);
  if (message.agentName !== parseAgentName(name))
    throw validationError(`Message ${message.id} is ${message.agentName}'s. Use that agent_name.`);
  return messageView(team, message, PAGE_CHARACTERS, from);
}

function readRequest(team: Team, agent: Agent, id: string, from: number) {
  const request = findRequest(team, id);
  if (request.agentId !== agent.id)
    throw validationError(`Request ${request.id} is not ${agent.name}'s. Use the agent_name that came with it.`);
  const frame = { agent_name: agent.name, settled: request.settled !== null };
  const json = JSON.stringify(contentOf(request));
  if (json.length <= PAGE_CHARACTERS)
    return { ...frame, request: requestView(request, agent, PAGE_CHARACTERS), next_offset: null };
  const page = pageOfText(json, from, PAGE_CHARACTERS - 1000);
  return {
    ...frame,
    request: requestView(request, agent, 1000),
    request_json: page.content,
    next_offset: page.nextOffset,
  };
}

async function readScreen(team: Team, agent: Agent, from: number) {
  const screen = agent.terminal && (await team.sites.programOf(agent).screen(agent.id));
  if (screen === null)
    throw operationError(
      `${agent.name} is ${statusOf(agent)} and has no screen. Leave screen out to read its messages.`,
    );
  const page = pageOfText(
    screen
      .replaceAll(/ +$/gm, '')
      .replaceAll(/\n{3,}/g, '\n\n')
      .trimEnd(),
    from,
    PAGE_CHARACTERS,
  );
  return { agent_name: agent.name, screen: page.content, next_offset: page.nextOffset };
}

function readLatest(team: Team, agent: Agent, from: number) {
  const latest = team.store.messages.latest(agent.id, from, LATEST.messages + 1);
  const { content } = pageOfList(latest.slice(0, LATEST.messages), 0, PAGE_CHARACTERS, (message) =>
    messageView(team, message, LATEST.responseCharacters),
  );
  return {
    agent_name: agent.name,
    messages: content,
    next_offset: content.length < latest.length ? from + content.length : null,
  };
}
