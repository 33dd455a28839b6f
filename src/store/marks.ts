import type { Mark } from '../core/agent/marks.ts';
import type { AgentId } from '../core/names.ts';
import type { Database } from './database.ts';

type Dated = Mark & { time: number };

/** What happened to each agent between its messages. */
export class Marks {
  constructor(private readonly db: Database) {}

  add(id: AgentId, mark: Dated): void {
    this.db.run('INSERT INTO marks (agent_id, data) VALUES (?, ?)', id, JSON.stringify(mark));
  }

  /** Oldest first. */
  latest(id: AgentId, limit: number): Dated[] {
    const sql = 'SELECT data FROM marks WHERE agent_id = ? ORDER BY seq DESC LIMIT ?';
    return this.db.records<Dated>(sql, id, limit).toReversed();
  }
}
