import { nameKey, type SessionId } from '../core/names.ts';
import type { Session } from '../core/session.ts';
import type { Database } from './database.ts';

export class Sessions {
  constructor(private readonly db: Database) {}

  all(): Session[] {
    return this.db.records('SELECT data FROM sessions ORDER BY rowid');
  }

  find(idOrName: string): Session | undefined {
    const key = nameKey(idOrName);
    return this.db.record('SELECT data FROM sessions WHERE id = ? OR name_key = ?', key, key);
  }

  save(session: Session): void {
    this.db.run(
      'INSERT INTO sessions VALUES (?, ?, ?) ON CONFLICT (id) DO UPDATE SET name_key = excluded.name_key, data = excluded.data',
      session.id,
      nameKey(session.name),
      JSON.stringify(session),
    );
  }

  remove(id: SessionId): void {
    this.db.run('DELETE FROM sessions WHERE id = ?', id);
  }
}
