import { existsSync, readFileSync, renameSync, writeFileSync } from 'node:fs';
import type { Log } from '../ports/log.ts';

const RETRY_MS = { first: 1000, longest: 30_000 };

/** Replaces the file whole, so that no crash leaves it empty. */
export function writeDurably(path: string, bytes: Buffer): void {
  if (existsSync(path) && readFileSync(path).equals(bytes)) return;
  writeFileSync(`${path}.tmp`, bytes, { mode: 0o600, flush: true });
  renameSync(`${path}.tmp`, path);
}

/** Gives a function that writes a copy. A write that fails is tried again until it succeeds or a newer one comes. */
export function copyKeeper(log: Log): (path: string, bytes: Buffer) => void {
  let retry: NodeJS.Timeout | undefined;
  const keep = (path: string, bytes: Buffer, pauseMs = RETRY_MS.first) => {
    clearTimeout(retry);
    try {
      writeDurably(path, bytes);
    } catch (error) {
      if (pauseMs === RETRY_MS.first) log(`${path} could not be written, and is tried again`, error);
      retry = setTimeout(keep, pauseMs, path, bytes, Math.min(pauseMs * 2, RETRY_MS.longest)).unref();
    }
  };
  return keep;
}
