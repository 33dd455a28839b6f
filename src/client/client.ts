import { connect } from 'node:net';
import { setTimeout as sleep } from 'node:timers/promises';
import { codeOf, MusterError, operationError, timeoutError } from '../core/errors.ts';
import { LIMITS } from '../core/limits.ts';
import { failureOf, type Outcome } from '../core/outcome.ts';
import { awakeClock } from '../host/awake-clock.ts';
import { systemClock } from '../host/system-clock.ts';
import { Deadline } from '../ports/deadline.ts';
import { findState, type StatePaths } from '../settings/paths.ts';
import { BUILD } from './build.ts';
import { readLines } from './lines.ts';
import type { ClientLine, DaemonLine } from './protocol.ts';
import { startDaemon } from './start-daemon.ts';
import { timeLimit } from './time-limit.ts';

export interface CallOptions {
  caller: 'mcp' | 'cli' | 'chat_view';
  /** For a caller that may itself send the call again. */
  callId?: string;
  isBrief?: boolean;
  signal?: AbortSignal;
  onProgress?: (percent: number, message: string) => void;
}

type Attempt = Pick<CallOptions, 'onProgress'> & { signal: AbortSignal };

/** How long a client goes on trying when no daemon will take its call. */
const UNREACHABLE_MS = 20_000;
const RETRY_MS = 20;
const RESTART_MS = 1000;

let starting: Promise<void> | null = null;

/** Calls the daemon, starting one if need be. If the daemon dies, the same call goes to the next. Never throws. */
export async function callDaemon(operation: string, input: unknown, options: CallOptions): Promise<Outcome> {
  const { caller, isBrief, onProgress, callId = crypto.randomUUID() } = options;
  const startedAt = Date.now();
  let limit: ReturnType<typeof timeLimit> | undefined;
  try {
    const paths = findState();
    if (caller !== 'cli') limit = timeLimit(paths, startedAt);
    const signal = AbortSignal.any([options.signal ?? [], limit?.signal ?? []].flat());
    const call = {
      build: BUILD,
      callId,
      startedAt,
      caller,
      isBrief,
      operation,
      input,
      wantsProgress: Boolean(onProgress),
    };
    let line = lineOf({ type: 'call', ...call });
    // The daemon would not read it, but still has to refuse and audit it.
    if (Buffer.byteLength(line) > LIMITS.bodyBytes)
      line = lineOf({ type: 'call', ...call, input: {}, oversized: true });
    const reply = await persist(paths, line, { signal, onProgress });
    if (reply.type === 'outcome') return reply.outcome;
    throw operationError(
      "Muster's daemon was stopped during this call. The agents go on; see what happened with get_session_status before you repeat it.",
    );
  } catch (error) {
    return failureOf(error, input, Date.now() - startedAt);
  } finally {
    limit?.cancel();
  }
}

/** Null if no daemon runs, or if it leaves before it answers. It neither starts one nor replaces one. */
export async function callRunningDaemon(operation: string, input: unknown): Promise<Outcome | null> {
  const line = lineOf({
    type: 'call',
    // A daemon makes way for a newer build, and relies on that client to start the next.
    build: { version: '0', builtAt: 0 },
    callId: crypto.randomUUID(),
    startedAt: Date.now(),
    caller: 'cli',
    operation,
    input,
    wantsProgress: false,
  });
  const reply = await exchange(findState(), line, { signal: new AbortController().signal });
  return typeof reply !== 'string' && reply.type === 'outcome' ? reply.outcome : null;
}

/** Null if no daemon runs. It never starts one. */
export async function askDaemon(type: 'status' | 'stop'): Promise<DaemonLine | null> {
  const reply = await exchange(findState(), lineOf({ type }), { signal: AbortSignal.timeout(UNREACHABLE_MS) });
  return typeof reply === 'string' ? null : reply;
}

/** The daemon's status, once there is a daemon. */
export const reachDaemon = (): Promise<DaemonLine> =>
  persist(findState(), lineOf({ type: 'status' }), { signal: AbortSignal.timeout(UNREACHABLE_MS) });

/** Sends the line until some daemon answers it, or says that it has been stopped. */
async function persist(paths: StatePaths, line: string, options: Attempt): Promise<DaemonLine> {
  const { signal } = options;
  let nextStartAt = 0;
  for (let giveUpAt = awakeClock.now() + UNREACHABLE_MS; awakeClock.now() < giveUpAt;) {
    const attemptAt = awakeClock.now();
    const reply = await exchange(paths, line, options);
    if (typeof reply !== 'string' && (reply.type !== 'leaving' || reply.stopped)) return reply;
    const starts = reply === 'absent' && attemptAt >= nextStartAt;
    if (starts) {
      await new Deadline(systemClock, { signal, awakeAt: giveUpAt }).race(ensureStarted(paths));
      // If another daemon has the lock, it is about to listen, and more contenders would only slow it.
      nextStartAt = awakeClock.now() + RESTART_MS;
    } else if (reply !== 'absent') {
      giveUpAt += awakeClock.now() - attemptAt;
      nextStartAt = 0;
    }
    if (signal.aborted) {
      throw signal.reason instanceof MusterError
        ? signal.reason
        : operationError('The call was given up. Work that had begun goes on.');
    }
    if (!starts) await sleep(RETRY_MS);
  }
  throw timeoutError(`Muster's daemon does not answer. See ${paths.log}, and run \`muster doctor\`.`);
}

async function ensureStarted(paths: StatePaths): Promise<void> {
  await (starting ??= startDaemon(paths).finally(() => (starting = null)));
}

const lineOf = (line: ClientLine): string => `${JSON.stringify(line)}\n`;

function exchange(
  { daemonSocket }: StatePaths,
  line: string,
  { signal, onProgress }: Attempt,
): Promise<DaemonLine | 'absent' | 'lost'> {
  return new Promise((resolve, reject) => {
    const socket = connect(daemonSocket);
    socket.on(
      'close',
      new Deadline(systemClock, { signal }).onEnd(() => socket.destroy()),
    );
    socket.on('error', (error) => {
      const code = codeOf(error);
      if (code === 'ENOENT' || code === 'ECONNREFUSED' || code === 'ENOTDIR') resolve('absent');
      else if (code === 'EACCES' || code === 'EPERM')
        reject(
          operationError(`This process may not use ${daemonSocket}. Run Muster as its owner, outside any sandbox.`),
        );
    });
    socket.on('close', () => resolve('lost'));
    readLines(socket, (text) => {
      const reply = JSON.parse(text) as DaemonLine;
      if (reply.type === 'progress') return onProgress?.(reply.percent, reply.message);
      resolve(reply);
      socket.destroy();
    });
    socket.write(line);
  });
}
