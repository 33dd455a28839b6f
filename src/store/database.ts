import { closeSync, fsyncSync, openSync, renameSync, rmSync } from 'node:fs';
import Sqlite from 'libsql';
import { codeOf, messageOf, MusterError, operationError } from '../core/errors.ts';
import { DiskFull } from '../core/passing-errors.ts';
import { MIGRATIONS } from './migrations.ts';

type Parameter = string | number | null;

export type Connect = (path: string) => Sqlite.Database;

const connectToFile: Connect = (path) => {
  closeSync(openSync(path, 'a', 0o600));
  return new Sqlite(path);
};

export class Database {
  readonly #path: string;
  #connection!: Sqlite.Database;
  readonly #statements = new Map<string, Sqlite.Statement>();
  /** Null outside a transaction. */
  #afterCommit: (() => void)[] | null = null;
  #afterRollback: (() => void)[] = [];
  /** A write has failed, and `tryWriting` has not succeeded since. */
  isFull = false;
  onFull: (error: DiskFull) => void = () => {};

  constructor(
    path: string,
    private readonly connect = connectToFile,
  ) {
    this.#path = path;
    try {
      this.#open('NORMAL');
    } catch (error) {
      if (!(error instanceof DiskFull)) throw error;
      // A connection that shares the database with no other needs no index file, so it can read on a full disk.
      this.#open('EXCLUSIVE');
    }
  }

  /** A write that succeeds here ends the state of being full. */
  tryWriting(write: () => void): void {
    this.transaction(write);
    this.isFull = false;
  }

  run(sql: string, ...parameters: Parameter[]): void {
    this.#use(sql, (statement) => statement.run(parameters));
  }

  row<Row>(sql: string, ...parameters: Parameter[]): Row | undefined {
    return this.#use(sql, (statement) => statement.get(parameters) as Row | undefined);
  }

  /** The first column of the first row, or 0. */
  number(sql: string, ...parameters: Parameter[]): number {
    return Number(Object.values(this.row<object>(sql, ...parameters) ?? {})[0] ?? 0);
  }

  /** For a query whose `data` column holds JSON. */
  record<Data>(sql: string, ...parameters: Parameter[]): Data | undefined {
    const row = this.row<{ data: string }>(sql, ...parameters);
    return row && (JSON.parse(row.data) as Data);
  }

  /** Joined in SQL, since libsql's row cursors are slow and are freed only by the garbage collector. */
  records<Data>(sql: string, ...parameters: Parameter[]): Data[] {
    const joined = `SELECT '[' || coalesce(group_concat(data), '') || ']' AS data FROM (${sql})`;
    return this.record<Data[]>(joined, ...parameters) ?? [];
  }

  /** Gives what the work would return, and keeps none of its changes. Call it outside any transaction. */
  rehearse<Result>(work: () => Result): Result {
    const undo = new Error('A rehearsal is over');
    let result!: Result;
    try {
      this.transaction(() => {
        result = work();
        throw undo;
      });
    } catch (error) {
      if (error !== undo) throw error;
    }
    return result;
  }

  /** Joins the transaction that is already open, if there is one. */
  transaction<Result>(work: () => Result): Result {
    if (this.#afterCommit) return work();
    this.run('BEGIN IMMEDIATE');
    const callbacks: (() => void)[] = (this.#afterCommit = []);
    let result: Result;
    try {
      result = work();
      this.run('COMMIT');
    } catch (error) {
      for (const undo of this.#afterRollback.toReversed()) undo();
      if (this.#connection.inTransaction) this.run('ROLLBACK');
      throw error;
    } finally {
      this.#afterCommit = null;
      this.#afterRollback = [];
    }
    for (const callback of callbacks) callback();
    return result;
  }

  afterCommit(callback: () => void): void {
    if (this.#afterCommit) this.#afterCommit.push(callback);
    else callback();
  }

  /** For what is kept in memory beside the records. Callbacks run last first. */
  afterRollback(callback: () => void): void {
    if (this.#afterCommit) this.#afterRollback.push(callback);
  }

  /** Writes every record to a new file at this path. It works even if the database's own files were deleted. */
  copyTo(path: string): void {
    const draft = `${path}.tmp`;
    const file = openSync(draft, 'w', 0o600);
    try {
      this.#connection.prepare('VACUUM INTO ?').run([draft]);
      fsyncSync(file);
    } catch (error) {
      rmSync(draft, { force: true });
      throw error;
    } finally {
      closeSync(file);
    }
    // A log that another database left would be applied to this one.
    for (const suffix of ['-wal', '-shm']) rmSync(path + suffix, { force: true });
    renameSync(draft, path);
  }

  close(): void {
    this.#connection.exec('PRAGMA wal_checkpoint(TRUNCATE)');
    this.#connection.close();
  }

  #use<Result>(sql: string, action: (statement: Sqlite.Statement) => Result): Result {
    try {
      let statement = this.#statements.get(sql);
      if (!statement) this.#statements.set(sql, (statement = this.#connection.prepare(sql)));
      return action(statement);
    } catch (error) {
      // A statement that has failed repeats its error when it is next used.
      this.#statements.delete(sql);
      throw this.#explain(error);
    }
  }

  #open(lockingMode: 'NORMAL' | 'EXCLUSIVE'): void {
    try {
      this.#statements.clear();
      this.#connection = this.connect(this.#path);
      this.#connection.exec(`PRAGMA locking_mode = ${lockingMode}`);
      this.#migrate();
    } catch (error) {
      this.#connection?.close();
      throw this.#explain(error);
    }
  }

  #migrate(): void {
    this.#connection.exec('PRAGMA busy_timeout = 2000');
    // A prepared statement outlives its connection's close, so one is made only once the file is known to open.
    this.#connection.exec('PRAGMA user_version');
    const format = this.number('PRAGMA user_version');
    if (format > MIGRATIONS.length) {
      throw operationError(
        `${this.#path} has format ${format}, from a newer Muster; this one reads up to ${MIGRATIONS.length}. ` +
          'Upgrade Muster. The file was not changed.',
      );
    }
    // FULL, so that a power cut cannot bring back a message that has already been handed over.
    this.#connection.exec('PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL; PRAGMA foreign_keys = ON');
    if (format === MIGRATIONS.length) return;
    this.transaction(() => {
      for (const migration of MIGRATIONS.slice(format)) {
        if (typeof migration === 'string') this.#connection.exec(migration);
        else migration(this);
      }
      this.#connection.exec(`PRAGMA user_version = ${MIGRATIONS.length}`);
    });
  }

  #explain(error: unknown): unknown {
    if (error instanceof MusterError) return error;
    const cause = `${codeOf(error) ?? ''} ${messageOf(error)}`;
    if (/SQLITE_FULL|SQLITE_IOERR|ENOSPC|EDQUOT|disk is full|disk I\/O/.test(cause)) {
      const full = new DiskFull(
        `${this.#path} cannot be written (${messageOf(error)}), most likely because the disk is full. ` +
          'Free some space and try again. Nothing that was stored is lost.',
      );
      if (!this.isFull) this.onFull(full);
      this.isFull = true;
      return full;
    }
    if (/SQLITE_CORRUPT|SQLITE_NOTADB|not a database|is malformed/.test(cause)) {
      return operationError(
        `${this.#path} is damaged (${messageOf(error)}) and was left as it is. ` +
          'Run `muster daemon stop`, then restore it from a backup, or move it away to start with no sessions.',
      );
    }
    return error;
  }
}
