import {
  CLIENT_CAPABILITIES_META_KEY,
  ResourceNotFoundError,
  Server,
  type ServerContext,
  type Tool,
} from '@modelcontextprotocol/server';
import { serveStdio, StdioServerTransport } from '@modelcontextprotocol/server/stdio';
import { BUILD } from '../client/build.ts';
import { callDaemon } from '../client/client.ts';
import { securityError } from '../core/errors.ts';
import { failureOf, type Outcome } from '../core/outcome.ts';
import { AGENT_MARK } from '../host/agent-marks.ts';
import { DESCRIPTORS, type Descriptor } from '../operations/descriptors.ts';
import { APPS_EXTENSION, ChatView, showsApps, VIEW_TOOL } from './chat-view.ts';

const HEARTBEAT_MS = 5000;
/** The SDK hangs up on a longer line. Well above our own limits, so that passing those gets an answer. */
const MOST_LINE_BYTES = 128 * 1024 * 1024;

/** Claude Code shows its model only this and the tools' names, until it asks for a tool. */
const INSTRUCTIONS =
  "Muster runs a team of Claude Code agents in the user's projects. get_session_status shows what exists, and get_report what has happened. " +
  'For a list of tasks: create_session with a team, add_tasks, wait_for_agents, get_report. For one agent: create_session, create_agent, send_message_to_agent. ' +
  'Work in a worktree that is not merged by itself needs review_work, then merge_work or request_changes. An agent with requests waits for respond_to_request.';

const toolOf = ({ name, title, description, effect, schema }: Descriptor): Tool => ({
  name,
  title,
  description,
  inputSchema: schema as Tool['inputSchema'],
  annotations: { readOnlyHint: effect === 'reads', destructiveHint: effect === 'destroys' },
});

function toolsWith(view: ChatView | undefined): Tool[] {
  const tools = DESCRIPTORS.filter(({ forPeople }) => !forPeople).map(toolOf);
  if (!view) return tools;
  return [...tools.map((tool) => (tool.name === 'show_team' ? { ...tool, _meta: view.toolMeta } : tool)), VIEW_TOOL];
}

const resultOf = (outcome: Outcome) => ({
  content: [{ type: 'text' as const, text: JSON.stringify(outcome) }],
  ...(!outcome.success && { isError: true }),
});

export function serveMcp({ brief: isBrief }: { brief?: boolean }): void {
  // An agent that has Muster among its own MCP servers could otherwise approve itself or make more agents.
  const insideAgent = Boolean(process.env[AGENT_MARK]);
  let chatView: ChatView | undefined;
  serveStdio(
    () => {
      // The low-level server, because the high-level one answers schema violations itself, in another shape and unaudited.
      const server = new Server(
        { name: 'muster', title: 'Muster', version: BUILD.version },
        {
          capabilities: { tools: {}, resources: {}, extensions: { [APPS_EXTENSION]: {} } },
          ...(!insideAgent && { instructions: INSTRUCTIONS }),
        },
      );
      // The newer protocol gives a client's capabilities with each request, and the older at the handshake.
      const viewFor = ({ mcpReq }: ServerContext) => {
        const envelope: Record<string, unknown> | undefined = mcpReq.envelope;
        const capabilities = envelope?.[CLIENT_CAPABILITIES_META_KEY] ?? server.getClientCapabilities();
        return !insideAgent && showsApps(capabilities) ? (chatView ??= new ChatView()) : undefined;
      };
      server.setRequestHandler('tools/list', (_, context) => ({
        tools: insideAgent ? [] : toolsWith(viewFor(context)),
      }));
      server.setRequestHandler('resources/list', (_, context) => ({
        resources: [viewFor(context)?.resource ?? []].flat(),
      }));
      server.setRequestHandler('resources/templates/list', () => ({ resourceTemplates: [] }));
      server.setRequestHandler('resources/read', ({ params: { uri } }, context) => {
        const page = viewFor(context)?.read(uri);
        if (!page) throw new ResourceNotFoundError(uri);
        return { contents: [page] };
      });
      server.setRequestHandler('tools/call', async ({ params: { name, arguments: input } }, context) => {
        const view = name === VIEW_TOOL.name && viewFor(context);
        if (view) return resultOf(await view.call(input, context.mcpReq.signal));
        const progress = progressOf(context);
        const outcome = insideAgent
          ? failureOf(securityError('An agent cannot use the tools that run the team.'), input, 0)
          : await callDaemon(name, input, {
              caller: 'mcp',
              isBrief,
              signal: context.mcpReq.signal,
              onProgress: progress?.report,
            });
        progress?.stop();
        return resultOf(outcome);
      });
      return server;
    },
    { transport: new StdioServerTransport(process.stdin, process.stdout, { maxBufferSize: MOST_LINE_BYTES }) },
  );
  // A wait in progress would keep the process alive after its client has gone.
  process.stdin.on('end', () => process.exit(0));
}

/** MCP wants progress to grow with every notification, also through a long wait or a change of daemon. */
function progressOf({ mcpReq }: ServerContext) {
  const progressToken = mcpReq._meta?.progressToken;
  if (progressToken === undefined) return undefined;
  let last = { progress: 0, message: 'Waiting' };
  const report = (progress: number, message: string) => {
    if (progress <= last.progress) return;
    last = { progress, message };
    mcpReq.notify({ method: 'notifications/progress', params: { progressToken, total: 100, ...last } }).catch(() => {});
  };
  const heartbeat = setInterval(() => report(last.progress + (100 - last.progress) / 20, last.message), HEARTBEAT_MS);
  return { report, stop: () => clearInterval(heartbeat) };
}
