// What Muster writes to a headless Claude Code. Each id says what it was for, so that the log alone tells the story.
import { FAILED_TURN_NOTE, PLUGIN_NAME, type TeamTool } from '../../../../bridge/wire.ts';
import type { Control } from '../../../core/agent/run.ts';
import type { Submit } from '../../../ports/program-link.ts';

export const TEAM_SERVER = `mcp__${PLUGIN_NAME}`;

/** Claude Code takes a message with a given UUID once, however often it is sent. */
const UUID_STARTS = { submit: '00000000-0000-4000-8000-', compact: '00000000-0000-4000-8001-' };

export function commandOfUuid(uuid: string): { type: keyof typeof UUID_STARTS; id: string } | null {
  const type = (['submit', 'compact'] as const).find((each) => uuid.startsWith(UUID_STARTS[each]));
  return type ? { type, id: `cmd_${uuid.slice(-12)}` } : null;
}

const request = (id: string, body: object) => ({ type: 'control_request', request_id: id, request: body });

/** It is asked beside the conversation, and leaves no trace in it. */
export const PROBE_QUESTION = 'Reply with only: ok';

export const INITIALIZE = 'initialize';
export const COST = 'cost';
export const askCost = (id = COST) => request(id, { subtype: 'get_session_cost' });

/** The team's tools are an MCP server that is reached through the same stream. */
export const teamServer = (tools: TeamTool[]) => ({
  initializeResult: {
    protocolVersion: '2025-11-25',
    capabilities: { tools: {} },
    serverInfo: { name: PLUGIN_NAME, version: '1.0.0' },
  },
  toolsListResult: { tools: tools.map((tool) => ({ ...tool, _meta: { 'anthropic/alwaysLoad': true } })) },
});

export const initialize = (tools: TeamTool[]) =>
  request(INITIALIZE, {
    subtype: 'initialize',
    sdkMcpServers: [PLUGIN_NAME],
    sdkMcpServerManifests: { [PLUGIN_NAME]: teamServer(tools) },
  });

export function inputFor(command: Submit | Control, { afterFailure }: { afterFailure: boolean }): object {
  const id = `${command.type}/${command.id}`;
  const message = (type: keyof typeof UUID_STARTS, content: unknown) => ({
    type: 'user',
    uuid: UUID_STARTS[type] + command.id.slice(-12),
    parent_tool_use_id: null,
    message: { role: 'user', content },
  });
  switch (command.type) {
    case 'submit': {
      const noted = [FAILED_TURN_NOTE, command.text].map((text) => ({ type: 'text', text }));
      return {
        ...message('submit', afterFailure ? noted : command.text),
        // Without this a leading / is run, and an @file is read.
        client_composed: true,
        ...(!command.steer && { priority: 'later' }),
        ...(command.framed && { origin: { kind: 'peer', from: 'teammate' } }),
      };
    }
    case 'compact':
      return message('compact', '/compact');
    case 'interrupt':
      return request(id, { subtype: 'interrupt', cancel_queued: true });
    case 'probe':
      return request(id, { subtype: 'side_question', question: PROBE_QUESTION });
    // Any request would do: its answer marks the place in the log at which the agent has to be idle.
    case 'confirm_idle':
      return askCost(id);
  }
}

export const answer = (id: string, response: object) => ({
  type: 'control_response',
  response: { subtype: 'success', request_id: id, response },
});

export const refusal = (id: string, error: string) => ({
  type: 'control_response',
  response: { subtype: 'error', request_id: id, error },
});
