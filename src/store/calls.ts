import type { Database } from './database.ts';

/** A call that has taken effect. A client that lost its daemon sends the call again, and this makes that safe. */
export interface StoredCall {
  id: string;
  time: number;
  operation: string;
  /** The id of what the call made or changed. */
  effect: string;
  metadata: Record<string, unknown>;
  audited: boolean;
}

export class Calls {
  constructor(private readonly db: Database) {}

  get(id: string): StoredCall | undefined {
    return this.db.record('SELECT data FROM calls WHERE id = ?', id);
  }

  unaudited(before: number): StoredCall[] {
    return this.db.records('SELECT data FROM calls WHERE audited = 0 AND time < ? ORDER BY time', before);
  }

  save(call: StoredCall): void {
    const sql = 'INSERT OR REPLACE INTO calls VALUES (?, ?, ?, ?)';
    this.db.run(sql, call.id, call.time, call.audited ? 1 : 0, JSON.stringify(call));
  }
}
