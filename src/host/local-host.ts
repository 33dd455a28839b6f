import { spawn } from 'node:child_process';
import { randomUUID } from 'node:crypto';
import { access, constants as modes, mkdir, readFile, rename, rm, stat, writeFile } from 'node:fs/promises';
import { constants } from 'node:os';
import { dirname } from 'node:path';
import type { Readable } from 'node:stream';
import { StringDecoder } from 'node:string_decoder';
import { operationError } from '../core/errors.ts';
import { awakeClock } from './awake-clock.ts';
import {
  DEFAULT_TIMEOUT_MS,
  MAX_OUTPUT_BYTES,
  type Host,
  type RunOptions,
  type RunResult,
  type Stream,
} from './host.ts';

/** A detached grandchild can hold the pipes open long after the program has ended. */
const PIPE_GRACE_MS = 200;

export const localHost: Host = {
  run,
  stream: (argv) => streamOf(argv, process.env, (_, complaint) => operationError(complaint)),
  interactive: (argv) => [...argv],
  async filesAmong(paths, kind) {
    const fits = async (path: string) => {
      const found = await stat(path);
      if (kind === 'executable') await access(path, modes.X_OK);
      return found.isFile() && (kind !== 'filled' || found.size > 0);
    };
    const verdicts = await Promise.all(paths.map((path) => fits(path).catch(() => false)));
    return paths.filter((_, index) => verdicts[index]);
  },
  async readFiles(paths) {
    const contents: Buffer[] = [];
    for (const path of paths) contents.push(await readFile(path));
    return contents;
  },
  async writeFiles(files) {
    await Promise.all(Object.entries(files).map(([path, content]) => writeAtomically(path, content)));
  },
  remove: (path) => rm(path, { recursive: true, force: true, maxRetries: 3 }),
};

async function writeAtomically(path: string, content: string): Promise<void> {
  await mkdir(dirname(path), { recursive: true, mode: 0o700 });
  const draft = `${path}.${randomUUID()}.tmp`;
  try {
    await writeFile(draft, content, { mode: 0o600 });
    await rename(draft, path);
  } catch (error) {
    await rm(draft, { force: true });
    throw error;
  }
}

function run([program = '', ...args]: readonly string[], options: RunOptions = {}): Promise<RunResult> {
  const { cwd, env, input, endMark, onOutput, timeoutMs = DEFAULT_TIMEOUT_MS } = options;
  return new Promise((resolve) => {
    // In a session of its own the program cannot prompt on our terminal, and its group can be killed whole.
    const child = spawn(program, args, { cwd, env, detached: true });
    const stdout = collect(child.stdout);
    const stderr = collect(child.stderr);
    const decoder = new StringDecoder();
    if (onOutput) child.stdout.on('data', (chunk: Buffer) => onOutput(decoder.write(chunk)));
    let timedOut = false;
    let pipeTimer: NodeJS.Timeout | undefined;
    const cancelTimeout = awakeClock.after(timeoutMs, () => {
      timedOut = true;
      killGroup(child.pid);
    });
    if (options.keepAwake && child.pid) keepAwakeFor(child.pid);
    const finish = (code: number, failure = '') => {
      cancelTimeout();
      clearTimeout(pipeTimer);
      child.stdout.destroy();
      child.stderr.destroy();
      resolve({ code, stdout: stdout.text(), stderr: stderr.text() + failure, timedOut, truncated: stdout.truncated });
    };
    if (endMark)
      void Promise.all([child.stdout, child.stderr].map((stream) => reaches(stream, endMark))).then(() =>
        killGroup(child.pid),
      );
    child.on('error', (error) => finish(127, `${program} could not be run: ${error.message}`));
    child.on('exit', (exitCode, signal) => {
      const code = exitCode ?? 128 + (signal ? constants.signals[signal] : 0);
      cancelTimeout();
      // The extra turn of the event loop reads what a busy process has left in the pipes.
      pipeTimer = setTimeout(() => setImmediate(finish, code), PIPE_GRACE_MS);
      child.on('close', () => finish(code));
    });
    // A program may end without reading its input; its exit code tells the story.
    child.stdin.on('error', () => {});
    child.stdin.end(input);
  });
}

export function streamOf(
  [program = '', ...args]: readonly string[],
  env: NodeJS.ProcessEnv,
  failure: (code: number, complaint: string) => Error,
): Stream {
  const child = spawn(program, args, { cwd: '/', env, detached: true });
  const stderr = collect(child.stderr);
  child.stdin.on('error', () => {});
  return {
    output: child.stdout,
    write: (text) => void child.stdin.write(text),
    close: () => void child.stdin.end(),
    ended: new Promise((resolve, reject) => {
      child.on('error', reject);
      child.on('close', (code, signal) => {
        if (code === 0 || child.stdin.writableEnded) return resolve();
        reject(failure(code ?? 128, stderr.text().trim() || `${program} ended with ${code ?? signal}`));
      });
    }),
  };
}

/** caffeinate runs beside the program, so the exit code stays the program's, and it ends by itself when that does. */
function keepAwakeFor(pid: number): void {
  const env = { PATH: `/usr/bin:${process.env.PATH}` };
  // Only macOS has it, and the program runs as well without it.
  spawn('caffeinate', ['-i', '-w', String(pid)], { env, stdio: 'ignore' })
    .on('error', () => {})
    .unref();
}

/** Keeps the newest output up to the limit. */
function collect(stream: Readable): { text(): string; truncated: boolean } {
  const chunks: Buffer[] = [];
  const output = { text: () => Buffer.concat(chunks).toString(), truncated: false };
  let size = 0;
  stream.on('data', (chunk: Buffer) => {
    chunks.push(chunk);
    size += chunk.length;
    output.truncated ||= size > MAX_OUTPUT_BYTES;
    while (size > MAX_OUTPUT_BYTES) size -= chunks.shift()?.length ?? size;
  });
  return output;
}

function reaches(stream: Readable, mark: string): Promise<void> {
  let tail = '';
  return new Promise((resolve) => {
    stream.on('data', (chunk: Buffer) => {
      tail = tail.slice(-mark.length) + chunk.toString('latin1');
      if (tail.includes(mark)) resolve();
    });
  });
}

function killGroup(pid: number | undefined): void {
  try {
    if (pid) process.kill(-pid, 'SIGKILL');
  } catch {
    // It ended in the same instant.
  }
}
