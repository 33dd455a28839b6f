import { connect } from 'node:net';
import { setTimeout as sleep } from 'node:timers/promises';
import { codeOf, operationError, timeoutError, validationError } from '../domain/errors.ts';
import { counted, LIMITS } from '../domain/limits.ts';
import { failureOf, type Outcome } from '../domain/outcome.ts';
import { findState, type StatePaths } from '../settings/paths.ts';
import { BUILD } from './build.ts';
import { readLines } from './lines.ts';
import type { ClientLine, DaemonLine } from './protocol.ts';

export interface CallOptions {
  caller: 'mcp' | 'cli';
  signal?: AbortSignal;
  onProgress?: (percent: number, message: string) => void;
}

/** How long a client goes on trying when no daemon will take its call. */
const UNREACHABLE_MS = 20_000;
const RETRY_MS = 20;

let starting: Promise<void> | null = null;

/** Calls the daemon, starting one if need be. If the daemon dies, the same call goes to the next. Never throws. */
export async function callDaemon(operation: string, input: unknown, options: CallOptions): Promise<Outcome> {
  const { caller, signal, onProgress } = options;
  const startedAt = Date.now();
  try {
    const paths = findState();
    const callId = crypto.randomUUID();
    const line = lineOf({
      type: 'call',
      build: BUILD,
      callId,
      startedAt,
      caller,
      operation,
      input,
      wantsProgress: Boolean(onProgress),
    });
    for (let giveUpAt = startedAt + UNREACHABLE_MS; Date.now() < giveUpAt; await sleep(RETRY_MS)) {
      const attemptAt = Date.now();
      const reply = await exchange(paths, line, { signal, onProgress });
      if (reply === 'absent') await ensureStarted(paths);
      else if (reply !== 'lost' && reply.type === 'outcome') return reply.outcome;
      else if (signal?.aborted) throw operationError('The call was cancelled. Work that had begun goes on.');
      else if (reply !== 'lost' && reply.type === 'leaving' && reply.stopped) {
        throw operationError(
          "Muster's daemon was stopped during this call. The agents go on; see what happened with get_session_status before you repeat it.",
        );
      } else giveUpAt += Date.now() - attemptAt;
    }
    throw timeoutError(`Muster's daemon does not answer. See ${paths.log}, and run \`muster doctor\`.`);
  } catch (error) {
    return failureOf(error, input, startedAt);
  }
}

/** Null if no daemon runs. It never starts one. */
export async function askDaemon(type: 'status' | 'stop'): Promise<DaemonLine | null> {
  const reply = await exchange(findState(), lineOf({ type }), { signal: AbortSignal.timeout(UNREACHABLE_MS) });
  return typeof reply === 'string' ? null : reply;
}

async function ensureStarted(paths: StatePaths): Promise<void> {
  const { startDaemon } = await import('./start-daemon.ts');
  await (starting ??= startDaemon(paths).finally(() => (starting = null)));
}

function lineOf(line: ClientLine): string {
  const text = `${JSON.stringify(line)}\n`;
  if (Buffer.byteLength(text) <= LIMITS.bodyBytes) return text;
  throw validationError(
    `The arguments are over ${counted(LIMITS.bodyBytes, 'byte')}. Put long text in a file and send the file's path.`,
  );
}

function exchange(
  { daemonSocket }: StatePaths,
  line: string,
  { signal, onProgress }: Omit<CallOptions, 'caller'>,
): Promise<DaemonLine | 'absent' | 'lost'> {
  return new Promise((resolve, reject) => {
    const socket = connect({ path: daemonSocket, signal });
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
