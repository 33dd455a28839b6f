import Sqlite from 'libsql';

const CHANGES_DATA = /^\s*(INSERT|UPDATE|DELETE)/;

/** One SQLite database in memory that outlasts each daemon, on a disk that can fill up. */
export class Disk {
  isFull = false;
  /** Called after each commit that changed something, which is where a daemon's death leaves most undone. */
  onCommit = () => {};
  #connection = new Sqlite(':memory:');
  #statements = new Map();
  #hasChanged = false;

  /** Once `isAlive` is false, nothing that is written through this connection has any effect. */
  connect(isAlive) {
    const connection = this.#connection;
    return {
      get inTransaction() {
        return connection.inTransaction;
      },
      exec: (sql) => connection.exec(sql),
      close() {},
      prepare: (sql) => ({
        get: (parameters) => this.#prepared(sql).get(parameters),
        run: (parameters) => isAlive() && this.#run(sql, parameters),
      }),
    };
  }

  close() {
    this.#connection.close();
  }

  #run(sql, parameters) {
    const changesData = CHANGES_DATA.test(sql);
    if (changesData && this.isFull) throw Object.assign(new Error('database or disk is full'), { code: 'SQLITE_FULL' });
    this.#prepared(sql).run(parameters);
    this.#hasChanged = sql !== 'ROLLBACK' && (this.#hasChanged || changesData);
    if (!this.#hasChanged || this.#connection.inTransaction) return;
    this.#hasChanged = false;
    this.onCommit();
  }

  #prepared(sql) {
    if (!this.#statements.has(sql)) this.#statements.set(sql, this.#connection.prepare(sql));
    return this.#statements.get(sql);
  }
}
