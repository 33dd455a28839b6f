import type { Request } from '../core/agent/request.ts';
import type { AgentId } from '../core/names.ts';
import type { Database } from './database.ts';

export class Requests {
  constructor(private readonly db: Database) {}

  get(id: string): Request | undefined {
    return this.db.record('SELECT data FROM requests WHERE id = ?', id);
  }

  open(agentId: AgentId): Request[] {
    return this.db.records('SELECT data FROM requests WHERE agent_id = ? AND open = 1 ORDER BY rowid', agentId);
  }

  save(request: Request): void {
    this.db.run(
      'INSERT INTO requests VALUES (?, ?, ?, ?) ON CONFLICT (id) DO UPDATE SET open = excluded.open, data = excluded.data',
      request.id,
      request.agentId,
      request.settled ? 0 : 1,
      JSON.stringify(request),
    );
  }
}
