// A client opens daemon.sock, writes one line of JSON and reads lines until the last. Closing cancels a wait.
// Clients and daemons of different releases meet, so these shapes only ever gain optional fields.
import type { Outcome } from '../core/outcome.ts';

export interface Build {
  version: string;
  builtAt: number;
}

export type ClientLine =
  | {
      type: 'call';
      build: Build;
      callId: string;
      startedAt: number;
      caller: 'mcp' | 'cli' | 'chat_view';
      operation: string;
      input?: unknown;
      wantsProgress: boolean;
      isBrief?: boolean | undefined;
      /** The input was too long to send. */
      oversized?: boolean;
    }
  | { type: 'status' | 'stop' };

export type DaemonLine =
  | { type: 'progress'; percent: number; message: string }
  | { type: 'outcome'; outcome: Outcome }
  | { type: 'status'; pid: number; build: Build; startedAt: number }
  /** The daemon is leaving, because it was `stopped`, or to make way for a newer one. */
  | { type: 'leaving'; pid: number; stopped: boolean };

/** What a daemon that is starting writes on its standard output. */
export type StartLine =
  | { type: 'ready' | 'another' }
  | { type: 'failed'; error: string; errorType: 'OperationError' | 'ResourceError' };

export const isNewer = (a: Build, b: Build): boolean =>
  (a.version.localeCompare(b.version, 'en', { numeric: true }) || a.builtAt - b.builtAt) > 0;

/** The tmux session that starts a new daemon when one dies. */
export const WATCHDOG_SESSION = 'watchdog';
