import type { Agent } from '../core/agent/agent.ts';
import { shownState } from '../core/agent/state.ts';
import { stateWords } from '../core/agent/status.ts';
import type { Database } from './database.ts';

export interface Span {
  state: string;
  since: number;
}

/** When each agent's state changed. */
export class Timeline {
  constructor(private readonly db: Database) {}

  add(agent: Agent): void {
    this.db.run(
      'INSERT OR REPLACE INTO timeline VALUES (?, ?, ?)',
      agent.id,
      agent.since,
      stateWords(shownState(agent)),
    );
  }

  /** Oldest first, from the state that the agent was in at `time`. Past the limit, the oldest are left out. */
  since({ id }: Agent, time: number, limit: number): Span[] {
    const sql = `SELECT json_object('state', state, 'since', since) AS data FROM timeline WHERE agent_id = ?
      AND since >= coalesce((SELECT max(since) FROM timeline WHERE agent_id = ? AND since <= ?), 0) ORDER BY since DESC LIMIT ?`;
    return this.db.records<Span>(sql, id, id, time, limit).toReversed();
  }
}
