// The daemon's half of the bridge protocol.
import { GONE, POLL_MS, type Routes, type Sender } from '../../../bridge/wire.ts';
import { jsonOf } from '../../core/json.ts';
import type { ProgramLink } from '../../ports/program-link.ts';
import { reportsFrom } from './reports.ts';
import { decisionOf } from './requests.ts';
import { WIRE_SCHEMAS } from './wire-schemas.ts';

/** Null tells a bridge that its run is over or that it was replaced. */
type Handlers = {
  [Route in keyof Routes]: (
    link: ProgramLink,
    request: Sender & Routes[Route]['request'],
    signal: AbortSignal,
  ) => Promise<Routes[Route]['reply'] | null>;
};

const HANDLERS: Handlers = {
  tool: async (link, call) => link.useTool(call, call),

  async events(link, request) {
    const acknowledged = link.report(request, (agent) => reportsFrom(request.events, agent));
    return acknowledged === null ? null : { acknowledged };
  },

  async owner(link, request) {
    const owner = link.ownerOf(request, request.conversationId);
    return owner && { agentName: owner.name };
  },

  async commands(link, request, signal) {
    const commands = await link.commands(request, request.known, { signal, waitMs: request.pollMs ?? POLL_MS });
    return commands && { commands };
  },

  async decision(link, request, signal) {
    const found = await link.answered(request, request.requestId, { signal, waitMs: request.pollMs ?? POLL_MS });
    if (found === null) return null;
    if (!found?.answer || found.settled) return { decision: null, closed: found !== undefined };
    return { decision: decisionOf(found.subject, found.answer), closed: false };
  },
};

export const isRoute = (name: string): name is keyof Routes => Object.hasOwn(WIRE_SCHEMAS, name);

export const refusal = (status: number, error: string) => ({ status, text: JSON.stringify({ error }) });

/** Answers one request of a bridge, from its body to its status and reply. */
export async function answerBridge<Route extends keyof Routes>(
  link: ProgramLink,
  route: Route,
  body: string,
  signal: AbortSignal,
): Promise<{ status: number; text: string }> {
  const parsed = WIRE_SCHEMAS[route].safeParse(jsonOf(body));
  if (!parsed.success)
    return refusal(400, `Malformed body: ${parsed.error.issues[0]?.path.join('.')} ${parsed.error.issues[0]?.message}`);
  const reply = await HANDLERS[route](link, parsed.data, signal);
  return reply ? { status: 200, text: JSON.stringify(reply) } : refusal(GONE, 'This run is over');
}
