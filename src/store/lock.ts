import { linkSync, rmSync } from 'node:fs';
import Sqlite from 'libsql';
import { codeOf, messageOf } from '../core/errors.ts';

/** Long enough for two daemons that start together to sort out which one stays. */
const CONTEST_MS = 150;

/** The lock lasts while its connection does, so the connection must never be collected. */
const held: Sqlite.Database[] = [];

/** Takes a lock for the rest of this process's life. The OS releases it however the process ends. */
export function tryLock(path: string): boolean {
  const connection = new Sqlite(path);
  try {
    connection.exec(`PRAGMA busy_timeout = ${CONTEST_MS}; PRAGMA journal_mode = OFF; BEGIN EXCLUSIVE`);
  } catch (error) {
    connection.close();
    if (messageOf(error).includes('locked')) return false;
    throw error;
  }
  held.push(connection);
  return true;
}

/** For a lock whose file was deleted. The new file appears already locked, so no process that waits for it can win it. */
export function tryLockAgain(path: string): boolean {
  const draft = `${path}.${process.pid}`;
  try {
    if (!tryLock(draft)) return false;
    linkSync(draft, path);
    return true;
  } catch (error) {
    if (codeOf(error) === 'EEXIST') return tryLock(path);
    throw error;
  } finally {
    rmSync(draft, { force: true });
  }
}
