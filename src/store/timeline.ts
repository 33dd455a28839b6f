import type { Agent } from '../core/agent/agent.ts';
import type { AgentId, AgentName } from '../core/names.ts';
import type { Database } from './database.ts';

export interface Span {
  state: string;
  since: number;
}

export interface Lane {
  id: AgentId;
  name: AgentName;
  sessionName: string;
}

const MINUTE_MS = 60_000;
/** Those of one agent from the state that it was in at a time. */
const SPANS = `FROM timeline WHERE agent_id = ?1
  AND since >= coalesce((SELECT max(since) FROM timeline WHERE agent_id = ?1 AND since <= ?2), 0)`;

/** When each agent's state changed, and when it spent money. It outlasts the agent and its session. */
export class Timeline {
  constructor(private readonly db: Database) {}

  /** It adds nothing if that is the agent's state already. */
  add({ id, name, sessionId }: Agent, state: string, since: number): void {
    const last = this.db.record<string>(
      'SELECT json_quote(state) AS data FROM timeline WHERE agent_id = ? ORDER BY since DESC LIMIT 1',
      id,
    );
    if (last === state) return;
    this.db.run('INSERT OR REPLACE INTO timeline VALUES (?, ?, ?)', id, since, state);
    if (last === undefined || state === 'deleted')
      this.db.run(
        `INSERT INTO lanes SELECT ?, ?, data -> 'name' FROM sessions WHERE id = ?
         ON CONFLICT DO UPDATE SET session_name = excluded.session_name`,
        id,
        name,
        sessionId,
      );
  }

  spend({ id }: Agent, usd: number, time: number): void {
    const sql = 'INSERT INTO spending VALUES (?, ?, ?) ON CONFLICT DO UPDATE SET usd = usd + excluded.usd';
    this.db.run(sql, id, time - (time % MINUTE_MS), usd);
  }

  /** The agents that were there at or after this time. */
  lanes(time: number): Lane[] {
    return this.db.records(
      `SELECT json_object('id', agent_id, 'name', agent_name, 'sessionName', json(session_name)) AS data FROM lanes
       WHERE agent_id IN (SELECT id FROM agents)
          OR EXISTS (SELECT 1 FROM timeline WHERE agent_id = lanes.agent_id AND since >= ?) ORDER BY rowid`,
      time,
    );
  }

  /** Oldest first. Past the limit, the oldest are left out. */
  since(id: AgentId, time: number, limit: number): Span[] {
    const sql = `SELECT json_object('state', state, 'since', since) AS data ${SPANS} ORDER BY since DESC LIMIT ?3`;
    return this.db.records<Span>(sql, id, time, limit).toReversed();
  }

  /** The milliseconds in each state. */
  totals(id: AgentId, from: number, to: number): Record<string, number> {
    const sql = `SELECT json_group_object(state, ms) AS data FROM (SELECT state, total(ms) AS ms FROM (
      SELECT state, lead(since, 1, ?3) OVER (ORDER BY since) - max(since, ?2) AS ms ${SPANS}) GROUP BY state)`;
    return this.db.record(sql, id, from, to) ?? {};
  }

  spentBy(id: AgentId, from: number): number {
    return this.db.number('SELECT total(usd) FROM spending WHERE agent_id = ? AND minute > ?', id, from - MINUTE_MS);
  }

  /** What all agents spent in each minute, oldest first. */
  spending(from: number): { minute: number; usd: number }[] {
    const sql = `SELECT json_object('minute', minute, 'usd', total(usd)) AS data FROM spending WHERE minute > ? GROUP BY minute`;
    return this.db.records(sql, from - MINUTE_MS);
  }
}
