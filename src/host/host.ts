import type { Readable } from 'node:stream';

export type Environment = Record<string, string>;

export interface RunOptions {
  cwd?: string;
  /** Replaces the whole environment. */
  env?: Environment;
  input?: string;
  /** Defaults to 30 s, not counting sleep. The program and its process group are then killed. */
  timeoutMs?: number;
  /** Once both outputs have held this, the program has said all that it will, and is ended. */
  endMark?: string;
  /** Keeps a Mac from idle sleep until the program ends: the one that runs it, and this one if that is another. */
  keepAwake?: boolean;
  /** Is given the standard output as it comes. */
  onOutput?: ((text: string) => void) | undefined;
}

export interface RunResult {
  /** 127 if the program is missing, 128 plus the signal's number if it was killed. */
  code: number;
  stdout: string;
  stderr: string;
  timedOut: boolean;
  /** It printed more than MAX_OUTPUT_BYTES, so `stdout` has only the end. */
  truncated: boolean;
}

/** A program that goes on running while it is written to and read. Its input ends if this process does. */
export interface Stream {
  output: Readable;
  write(this: void, text: string): void;
  /** Ends its input. */
  close(this: void): void;
  /** Resolves once all its output has been read. Rejects if it failed before it was closed. */
  ended: Promise<void>;
}

/** A machine that agents run on. Arguments reach the program as they are: no shell reads them. */
export interface Host {
  run(argv: readonly string[], options?: RunOptions): Promise<RunResult>;
  stream(argv: readonly string[]): Stream;
  /** Those of these paths that are files, or files that can be run, or files with content. */
  filesAmong(paths: readonly string[], kind?: 'executable' | 'filled'): Promise<string[]>;
  /** In the order given. Throws if one cannot be read. */
  readFiles(paths: readonly string[]): Promise<Buffer[]>;
  /** Writes each path atomically, for the owner only, and makes the folders that it lacks. */
  writeFiles(files: Record<string, string>): Promise<void>;
  /** The command, to run on this machine, that runs `argv` on that one at the user's terminal. */
  interactive(argv: readonly string[]): string[];
  remove(path: string): Promise<void>;
}

export const DEFAULT_TIMEOUT_MS = 30_000;
export const MAX_OUTPUT_BYTES = 64 * 1024 * 1024;

/** What a failed program said, for an error message. */
export const complaintOf = ({ code, stdout, stderr, timedOut }: RunResult): string =>
  timedOut ? 'it did not finish in time' : stderr.trim() || stdout.trim() || `exit code ${code}`;
