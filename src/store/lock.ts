import Sqlite from 'libsql';
import { messageOf } from '../domain/errors.ts';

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
