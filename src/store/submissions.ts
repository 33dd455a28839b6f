import type { AgentId } from '../core/names.ts';
import type { Submission } from '../core/submission/submission.ts';
import type { Database } from './database.ts';

export class Submissions {
  constructor(private readonly db: Database) {}

  get(id: string): Submission | undefined {
    return this.db.record('SELECT data FROM submissions WHERE id = ?', id);
  }

  latest(agentId: AgentId): Submission | undefined {
    return this.db.record('SELECT data FROM submissions WHERE agent_id = ? ORDER BY seq DESC LIMIT 1', agentId);
  }

  save(submission: Submission): void {
    this.db.run(
      'INSERT INTO submissions (id, agent_id, data) VALUES (?, ?, ?) ON CONFLICT (id) DO UPDATE SET data = excluded.data',
      submission.id,
      submission.agentId,
      JSON.stringify(submission),
    );
  }
}
