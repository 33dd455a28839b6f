import type { Database } from './database.ts';

type Name = 'installation' | 'tick' | 'audit_first' | 'audit_last' | 'trial_writes' | 'restored_at';

export class Counters {
  constructor(private readonly db: Database) {}

  get(name: Name): number {
    return this.db.number('SELECT value FROM counters WHERE name = ?', name);
  }

  set(name: Name, value: number): void {
    this.db.run('INSERT OR REPLACE INTO counters VALUES (?, ?)', name, value);
  }

  next(name: Name): number {
    const value = this.get(name) + 1;
    this.set(name, value);
    return value;
  }
}
