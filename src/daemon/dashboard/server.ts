import { once } from 'node:events';
import { readdirSync, readFileSync } from 'node:fs';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { extname, join } from 'node:path';
import { getRequestListener } from '@hono/node-server';
import { Hono, type Context } from 'hono';
import { bodyLimit } from 'hono/body-limit';
import { streamSSE } from 'hono/streaming';
import { builtFile } from '../../client/build.ts';
import { LIMITS } from '../../core/limits.ts';
import { counted } from '../../core/text.ts';
import { invoke } from '../../operations/pipeline.ts';
import type { Team } from '../../operations/team.ts';
import { screenFrames, stateUpdates } from './feeds.ts';
import { ownPagesOnly, refuse, tokenHoldersOnly } from './guard.ts';

const CONTENT_TYPES: Record<string, string> = {
  '.html': 'text/html; charset=utf-8',
  '.js': 'text/javascript; charset=utf-8',
  '.css': 'text/css; charset=utf-8',
  '.svg': 'image/svg+xml',
};

/** Port 0 takes any that is free. Returns the one that it listens on. */
export async function serveDashboard(team: Team, wantedPort: number, token: string): Promise<number> {
  const app = new Hono();
  const listener = getRequestListener(app.fetch, { overrideGlobalObjects: false });
  const server = createServer((request, response) => void listener(request, response));
  const port = () => (server.address() as AddressInfo).port;

  app.use(ownPagesOnly(port));
  app.use('/api/*', tokenHoldersOnly(token));
  app.get('/api/events', (context) => push(team, context, (signal) => stateUpdates(team, signal)));
  app.get('/api/terminal/:agent', (context) =>
    push(team, context, (signal) => screenFrames(team, context.req.param('agent'), signal)),
  );
  const tooLong = `The arguments are over ${counted(LIMITS.bodyBytes, 'byte')}.`;
  app.post(
    '/api/:operation',
    bodyLimit({ maxSize: LIMITS.bodyBytes, onError: (context) => refuse(context, 413, tooLong) }),
    (context) => act(team, context, context.req.param('operation')),
  );
  addPageFiles(app);
  app.notFound((context) => refuse(context, 404, 'There is nothing at this address.'));

  await once(server.listen(wantedPort, '127.0.0.1'), 'listening');
  return port();
}

/** Read once, so that no request names a path, and an upgrade on disk cannot mix two builds. */
function addPageFiles(app: Hono): void {
  const folder = builtFile('web');
  for (const name of readdirSync(folder)) {
    const content = readFileSync(join(folder, name), 'utf8');
    const headers = { 'Content-Type': CONTENT_TYPES[extname(name)] ?? 'text/plain' };
    app.get(name === 'index.html' ? '/' : `/${name}`, (context) => context.body(content, 200, headers));
  }
}

async function act(team: Team, context: Context, operation: string): Promise<Response> {
  const callId = context.req.header('muster-call-id') ?? crypto.randomUUID();
  if (!/^[\w-]{1,100}$/.test(callId)) return refuse(context, 400, 'Muster-Call-Id must be a UUID.');
  const input = await context.req.json<unknown>().catch(() => undefined);
  if (input === undefined) return refuse(context, 400, 'The body must be the arguments as JSON.');
  const { signal } = context.req.raw;
  const startedAt = Date.now();
  return context.json(
    await invoke(team, { callId, startedAt, caller: 'dashboard', operation, input, signal, progress() {} }),
  );
}

/** A feed is asked for its next value only once the last is written, so a slow page builds no backlog. */
function push(team: Team, context: Context, feed: (signal: AbortSignal) => AsyncIterable<unknown>): Response {
  return streamSSE(context, async (stream) => {
    const hungUp = new AbortController();
    stream.onAbort(() => hungUp.abort());
    try {
      const signal = AbortSignal.any([hungUp.signal, context.req.raw.signal]);
      for await (const value of feed(signal)) await stream.writeSSE({ data: JSON.stringify(value) });
    } catch (error) {
      team.log('A feed of the dashboard failed', error);
    }
  });
}
