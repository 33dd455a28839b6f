import { appendFileSync, copyFileSync, statSync, truncateSync } from 'node:fs';
import { inspect } from 'node:util';
import { MusterError } from '../core/errors.ts';
import type { Log } from '../ports/log.ts';

export const MAX_LOG_BYTES = 5_000_000;

export const fileLog =
  (path: string): Log =>
  (event, error) => {
    const detail = error === undefined ? '' : `: ${error instanceof MusterError ? error.message : inspect(error)}`;
    try {
      if ((statSync(path, { throwIfNoEntry: false })?.size ?? 0) > MAX_LOG_BYTES) {
        // Copied and cut rather than renamed, because the file is also this process's standard error.
        copyFileSync(path, `${path}.1`);
        truncateSync(path);
      }
      appendFileSync(path, `${new Date().toISOString()} ${event}${detail}\n`, { mode: 0o600 });
    } catch {
      // With the disk full there is nowhere left to say so, and the daemon has to go on.
    }
  };
