import { createServer, type IncomingMessage, type Server, type ServerResponse } from 'node:http';
import { GONE, POLL_MS, type Routes } from '../../bridge/wire.ts';
import { jsonOf } from '../core/json.ts';
import { LIMITS } from '../core/limits.ts';
import { WIRE_SCHEMAS } from '../programs/claude/wire-schemas.ts';
import { isDiskFull } from '../store/disk-full.ts';
import type { BridgeHandlers } from '../team/bridge-link.ts';
import type { Log, Records } from '../team/team.ts';

const isRoute = (name: string): name is keyof Routes => Object.hasOwn(WIRE_SCHEMAS, name);

/** Answers one request of a bridge, from its body to its status and reply. */
export async function answerBridge<Route extends keyof Routes>(
  handlers: BridgeHandlers,
  route: Route,
  body: string,
  signal: AbortSignal,
): Promise<{ status: number; text: string }> {
  const parsed = WIRE_SCHEMAS[route].safeParse(jsonOf(body));
  if (!parsed.success)
    return refusal(400, `Malformed body: ${parsed.error.issues[0]?.path.join('.')} ${parsed.error.issues[0]?.message}`);
  const reply = await handlers[route](parsed.data, signal);
  return reply ? { status: 200, text: JSON.stringify(reply) } : refusal(GONE, 'This run is over');
}

/** Keeps in memory the events that there is no room to store, so that they outlast their agent's process. */
export const withBacklog = ({ store, changes }: Records, handlers: BridgeHandlers): BridgeHandlers => ({
  ...handlers,
  async events(request, signal) {
    const { runId, instance, events } = request;
    try {
      const reply = await handlers.events(request, signal);
      if (reply) store.backlog.events.delete(runId);
      return reply;
    } catch (error) {
      const agent = isDiskFull(error) && store.agents.withRun(runId);
      if (agent) {
        const isNews = !store.backlog.events.has(runId);
        store.backlog.events.set(runId, { instance, events });
        if (isNews) changes.announce(agent.id);
      }
      throw error;
    }
  },
});

export function bridgeServer(handlers: BridgeHandlers, log: Log): Server {
  const serve = async (request: IncomingMessage, response: ServerResponse) => {
    const route = request.url?.slice(1) ?? '';
    if (request.method !== 'POST' || !isRoute(route)) return refusal(404, 'No such route');
    const hungUp = new AbortController();
    response.on('close', () => response.writableEnded || hungUp.abort());
    const body = await readBody(request);
    if (body !== null) return answerBridge(handlers, route, body, hungUp.signal);
    response.setHeader('connection', 'close');
    return refusal(413, `A body may have at most ${LIMITS.bodyBytes} bytes`);
  };
  // A bridge that reuses a connection just as it closes would lose a moment to a retry.
  return createServer({ keepAliveTimeout: POLL_MS }, (request, response) => {
    void serve(request, response)
      .catch((error: unknown) => {
        if (request.complete && !isDiskFull(error)) log('A bridge request failed', error);
        return refusal(500, 'Try again');
      })
      .then(({ status, text }) => response.writeHead(status, { 'content-type': 'application/json' }).end(text));
  });
}

/** Null if it is too long. The rest is then read and dropped, since a client that is still writing would miss the answer. */
function readBody(request: IncomingMessage): Promise<string | null> {
  return new Promise((resolve, reject) => {
    let chunks: Buffer[] = [];
    let size = 0;
    request.on('data', (chunk: Buffer) => {
      size += chunk.length;
      if (size <= LIMITS.bodyBytes) return void chunks.push(chunk);
      chunks = [];
      if (size > LIMITS.bodyBytes * 4) resolve(null);
    });
    request.on('end', () => resolve(size > LIMITS.bodyBytes ? null : Buffer.concat(chunks).toString()));
    request.on('error', reject);
  });
}

const refusal = (status: number, error: string) => ({ status, text: JSON.stringify({ error }) });
