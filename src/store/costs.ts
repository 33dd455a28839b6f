import type { Agent } from '../core/agent/agent.ts';
import type { AgentId, AgentName, SessionId } from '../core/names.ts';
import type { TaskId } from '../core/task/task.ts';
import type { Database } from './database.ts';

/** What each agent has spent on each task. It outlasts the agent, and goes with the session. */
export class Costs {
  constructor(private readonly db: Database) {}

  add({ id, name, sessionId }: Agent, taskId: TaskId | null, usd: number): void {
    this.db.run(
      'INSERT INTO costs VALUES (?, ?, ?, ?, ?) ON CONFLICT DO UPDATE SET usd = usd + excluded.usd',
      sessionId,
      taskId ?? '',
      id,
      name,
      usd,
    );
  }

  total(sessionId: SessionId): number {
    return this.db.number('SELECT total(usd) FROM costs WHERE session_id = ?', sessionId);
  }

  ofTask(sessionId: SessionId, taskId: TaskId): number {
    return this.db.number('SELECT total(usd) FROM costs WHERE session_id = ? AND task_id = ?', sessionId, taskId);
  }

  byTask(sessionId: SessionId): Partial<Record<TaskId, number>> {
    const sql = `SELECT json_group_object(task_id, usd) AS data FROM
      (SELECT task_id, total(usd) AS usd FROM costs WHERE session_id = ? GROUP BY task_id)`;
    return this.db.record(sql, sessionId) ?? {};
  }

  byAgent(sessionId: SessionId): { id: AgentId; name: AgentName; usd: number }[] {
    const sql = `SELECT json_object('id', agent_id, 'name', agent_name, 'usd', total(usd)) AS data FROM costs
      WHERE session_id = ? GROUP BY agent_id ORDER BY length(agent_name), agent_name`;
    return this.db.records(sql, sessionId);
  }
}
