import { createServer, type Server } from 'node:http';
import { getRequestListener } from '@hono/node-server';
import { Hono, type Context } from 'hono';
import { bodyLimit } from 'hono/body-limit';
import { POLL_MS } from '../../../bridge/wire.ts';
import { LIMITS } from '../../core/limits.ts';
import { isDiskFull } from '../../core/passing-errors.ts';
import type { Log } from '../../ports/log.ts';
import type { ProgramLink } from '../../ports/program-link.ts';
import { answerBridge, isRoute, refusal } from './bridge-routes.ts';

const respond = ({ status, text }: { status: number; text: string }) =>
  new Response(text, { status, headers: { 'content-type': 'application/json' } });

const DRAINED_BYTES = LIMITS.bodyBytes * 4;

/** A client that is still writing would miss the answer, so the body is first read and dropped, unless it is huge. */
async function refuseAsTooLong({ req }: Context): Promise<Response> {
  if (Number(req.header('content-length')) <= DRAINED_BYTES) await req.raw.body?.pipeTo(new WritableStream());
  return respond(refusal(413, `A body may have at most ${LIMITS.bodyBytes} bytes`));
}

export function bridgeServer(link: ProgramLink, log: Log): Server {
  const app = new Hono();
  app.post('/:route', bodyLimit({ maxSize: LIMITS.bodyBytes, onError: refuseAsTooLong }), async (context) => {
    const route = context.req.param('route');
    if (!isRoute(route)) return context.notFound();
    return respond(await answerBridge(link, route, await context.req.text(), context.req.raw.signal));
  });
  app.notFound(() => respond(refusal(404, 'No such route')));
  app.onError((error, context) => {
    if (!context.req.raw.signal.aborted && !isDiskFull(error)) log('A bridge request failed', error);
    return respond(refusal(500, 'Try again'));
  });
  const listener = getRequestListener(app.fetch, { hostname: 'muster' });
  // A bridge that reuses a connection just as it closes would lose a moment to a retry.
  return createServer({ keepAliveTimeout: POLL_MS }, (request, response) => void listener(request, response));
}
