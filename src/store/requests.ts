import type { Request } from '../core/agent/request.ts';
import type { AgentId, SessionId } from '../core/names.ts';
import type { Database } from './database.ts';

export class Requests {
  constructor(private readonly db: Database) {}

  get(id: string): Request | undefined {
    return this.db.record('SELECT data FROM requests WHERE id = ?', id);
  }

  open(agentId: AgentId): Request[] {
    return this.db.records('SELECT data FROM requests WHERE agent_id = ? AND open = 1 ORDER BY rowid', agentId);
  }

  /** The session's last requests that a caller allowed, leaving out the large ones. */
  lastAllowed(sessionId: SessionId, limit: number): Request[] {
    const sql = `SELECT data FROM requests WHERE agent_id IN (SELECT id FROM agents WHERE session_id = ?) AND open = 0
      AND length(data) < 50000 AND data ->> '$.answer.type' = 'allow' ORDER BY rowid DESC LIMIT ?`;
    return this.db.records(sql, sessionId, limit);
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
