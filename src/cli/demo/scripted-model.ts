import { once } from 'node:events';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { getRequestListener, type HttpBindings } from '@hono/node-server';
import { RESPONSE_ALREADY_SENT } from '@hono/node-server/utils/response';
import { Hono, type Context } from 'hono';
import { streamSSE } from 'hono/streaming';
import type { ContentfulStatusCode } from 'hono/utils/http-status';

interface Block {
  type: string;
  text?: string;
  content?: unknown;
}

interface ApiRequest {
  model: string;
  stream?: boolean;
  system?: Block[];
  tools?: { name: string }[];
  messages: { role: string; content: string | Block[] }[];
}

/** One request of an agent's turn. */
export interface ModelCall {
  /** The newest prompt, and how many responses it has had. */
  prompt: string;
  step: number;
  system: string;
  history: string;
  /** What the last tools returned, as JSON. */
  toolResults: string[];
  tools: string[];
  model: string;
}

export type ModelReply =
  | { say: string; inputTokens?: number }
  | { use: { tool: string; input: unknown }[]; inputTokens?: number }
  | { status: number; message: string; errorType?: string; headers?: Record<string, string> }
  /** The connection is closed with no answer, as when the network is down. */
  | { drop: true };

type Script = (call: ModelCall) => ModelReply | Promise<ModelReply>;

export interface ScriptedModel {
  url: string;
  close(): void;
}

/** Enough of the Anthropic Messages API, on loopback, for the real Claude Code to run against. */
export async function startScriptedModel(
  script: Script,
  errands: Script = () => ({ say: 'ok' }),
): Promise<ScriptedModel> {
  const app = new Hono<{ Bindings: HttpBindings }>();
  app.all('/v1/messages', async (context) => {
    const body = await context.req.json<ApiRequest>();
    const call = callOf(body);
    const reply = await (isErrand(call) ? errands : script)(call);
    if ('drop' in reply) return drop(context.env);
    if (!('status' in reply)) return sendMessage(context, body, reply);
    const error = { type: reply.errorType ?? 'api_error', message: reply.message };
    return sendJson(context, reply.status, { type: 'error', error }, reply.headers);
  });
  app.notFound((context) => sendJson(context, 200, { input_tokens: 1 }));
  app.onError((_, context) => drop(context.env));
  const listener = getRequestListener(app.fetch, { overrideGlobalObjects: false });
  const server = createServer((request, response) => void listener(request, response));
  await once(server.listen(0, '127.0.0.1'), 'listening');
  return {
    url: `http://127.0.0.1:${(server.address() as AddressInfo).port}`,
    close: () => server.close().closeAllConnections(),
  };
}

/** Claude Code's own requests, such as for a title or for the summary that compacts a conversation. */
const isErrand = ({ tools, prompt }: ModelCall): boolean =>
  tools.length === 0 || prompt.includes('Respond with TEXT ONLY');

function callOf({ messages, system = [], tools = [], model }: ApiRequest): ModelCall {
  const rows = messages.map(({ role, content }) => ({
    role,
    blocks: typeof content === 'string' ? [{ type: 'text', text: content }] : content,
  }));
  const isPrompt = ({ text }: Block) => text !== undefined && !text.startsWith('<system-reminder>');
  const promptRow = rows.findLastIndex(({ role, blocks }) => role === 'user' && blocks.some(isPrompt));
  const results =
    rows.findLast(({ role }) => role === 'user')?.blocks.filter(({ type }) => type === 'tool_result') ?? [];
  return {
    prompt: rows[promptRow]?.blocks.findLast(isPrompt)?.text ?? '',
    step: rows.slice(promptRow + 1).filter(({ role }) => role === 'assistant').length,
    system: system.map(({ text }) => text).join('\n'),
    get history() {
      return JSON.stringify(messages);
    },
    toolResults: results.map((block) => JSON.stringify(block)),
    tools: tools.map(({ name }) => name),
    model,
  };
}

function drop({ outgoing }: HttpBindings): Response {
  outgoing.destroy();
  return RESPONSE_ALREADY_SENT;
}

const sendJson = (context: Context, status: number, value: object, headers: Record<string, string> = {}): Response =>
  context.json(value, status as ContentfulStatusCode, { 'x-should-retry': 'false', ...headers });

function sendMessage(
  context: Context,
  { model, stream }: ApiRequest,
  reply: Exclude<ModelReply, { status: number } | { drop: true }>,
): Response {
  const uniqueId = (prefix: string) => `${prefix}_${crypto.randomUUID().replaceAll('-', '')}`;
  const content =
    'say' in reply
      ? [{ type: 'text', text: reply.say }]
      : reply.use.map(({ tool, input }) => ({ type: 'tool_use', id: uniqueId('toolu'), name: tool, input }));
  const ending = { stop_reason: 'say' in reply ? 'end_turn' : 'tool_use' };
  const usage = { input_tokens: reply.inputTokens ?? 2000, output_tokens: 20 };
  const message = { id: uniqueId('msg'), type: 'message', role: 'assistant', model, usage };
  if (!stream) return sendJson(context, 200, { ...message, content, ...ending });

  const events = [
    { type: 'message_start', message: { ...message, content: [] } },
    ...content.flatMap((block, index) => [
      {
        type: 'content_block_start',
        index,
        content_block: { ...block, ...('text' in block ? { text: '' } : { input: {} }) },
      },
      {
        type: 'content_block_delta',
        index,
        delta:
          'text' in block
            ? { type: 'text_delta', text: block.text }
            : { type: 'input_json_delta', partial_json: JSON.stringify(block.input) },
      },
      { type: 'content_block_stop', index },
    ]),
    { type: 'message_delta', delta: ending, usage },
    { type: 'message_stop' },
  ];
  return streamSSE(context, async (sse) => {
    for (const event of events) await sse.writeSSE({ event: event.type, data: JSON.stringify(event) });
  });
}
