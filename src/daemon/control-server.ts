import { createServer, type Server, type Socket } from 'node:net';
import * as z from 'zod';
import { BUILD } from '../client/build.ts';
import { readLines } from '../client/lines.ts';
import { isNewer, type ClientLine, type DaemonLine } from '../client/protocol.ts';
import { LIMITS } from '../core/limits.ts';
import { invoke } from '../operations/pipeline.ts';
import type { Team } from '../operations/team.ts';

const clientLine: z.ZodType<ClientLine> = z.discriminatedUnion('type', [
  z.object({
    type: z.literal('call'),
    build: z.object({ version: z.string(), builtAt: z.number() }),
    callId: z.string().max(100),
    startedAt: z.number(),
    caller: z.enum(['mcp', 'cli', 'chat_view']),
    operation: z.string(),
    input: z.unknown().optional(),
    wantsProgress: z.boolean(),
    isBrief: z.boolean().optional(),
    oversized: z.boolean().optional(),
  }),
  z.object({ type: z.enum(['status', 'stop']) }),
]);

const send = (socket: Socket, line: DaemonLine) => socket.writable && socket.write(`${JSON.stringify(line)}\n`);

interface Departure {
  prepare(): Promise<void>;
  exit(why: string): void;
}

/** Serves `muster mcp` and the command line. */
export function controlServer(team: Team, departure: Departure): Server {
  const startedAt = Date.now();
  const clients = new Set<Socket>();

  const sayGoodbye = async (why: 'stopped' | 'replaced') => {
    await departure.prepare();
    for (const client of clients) send(client, { type: 'leaving', pid: process.pid, stopped: why === 'stopped' });
    departure.exit(why);
  };

  const serve = async (socket: Socket, text: string) => {
    const line = clientLine.parse(JSON.parse(text));
    if (line.type !== 'call') {
      return line.type === 'stop'
        ? sayGoodbye('stopped')
        : send(socket, { type: 'status', pid: process.pid, build: BUILD, startedAt });
    }
    if (isNewer(line.build, BUILD)) return sayGoodbye('replaced');
    const hungUp = new AbortController();
    socket.on('close', () => hungUp.abort());
    const outcome = await invoke(team, {
      ...line,
      input: line.input,
      signal: hungUp.signal,
      progress: (percent, message) => line.wantsProgress && send(socket, { type: 'progress', percent, message }),
    });
    return send(socket, { type: 'outcome', outcome });
  };

  return createServer((socket) => {
    clients.add(socket);
    socket.on('close', () => clients.delete(socket));
    // A client that went away is no news; `close` follows.
    socket.on('error', () => {});
    const drop = () => socket.destroy();
    readLines(socket, (text) => void serve(socket, text).catch(drop), { bytes: LIMITS.bodyBytes, onOverflow: drop });
  });
}
