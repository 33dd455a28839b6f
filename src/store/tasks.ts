import type { Agent } from '../core/agent/agent.ts';
import type { AgentId, SessionId } from '../core/names.ts';
import { PRIORITIES, taskNumber, type Task, type TaskId, type TaskStatus } from '../core/task/task.ts';
import type { Database } from './database.ts';

/** No dependency of the task is unknown or unfinished. */
const IS_READY = `status = 'NOT_STARTED' AND NOT EXISTS (
  SELECT 1 FROM json_each(tasks.data, '$.dependsOn') AS needed
  WHERE NOT EXISTS (
    SELECT 1 FROM tasks AS other WHERE other.session_id = tasks.session_id AND other.id = needed.value AND other.status = 'COMPLETE'))`;

export type TaskStep = Pick<Task, 'status' | 'assignee' | 'note'> & { time: number };

export class Tasks {
  constructor(
    private readonly db: Database,
    private readonly now: () => number,
  ) {}

  all(sessionId: SessionId): Task[] {
    return this.db.records('SELECT data FROM tasks WHERE session_id = ? ORDER BY number', sessionId);
  }

  titles(sessionId: SessionId): Pick<Task, 'id' | 'title'>[] {
    const sql = `SELECT json_object('id', id, 'title', data -> 'title') AS data FROM tasks WHERE session_id = ? ORDER BY number`;
    return this.db.records(sql, sessionId);
  }

  dependencies(sessionId: SessionId): Pick<Task, 'id' | 'dependsOn'>[] {
    const sql = `SELECT json_object('id', id, 'dependsOn', data -> 'dependsOn') AS data FROM tasks WHERE session_id = ? ORDER BY number`;
    return this.db.records(sql, sessionId);
  }

  statuses(sessionId: SessionId): Partial<Record<TaskId, TaskStatus>> {
    return (
      this.db.record('SELECT json_group_object(id, status) AS data FROM tasks WHERE session_id = ?', sessionId) ?? {}
    );
  }

  get(sessionId: SessionId, id: TaskId): Task | undefined {
    return this.db.record('SELECT data FROM tasks WHERE session_id = ? AND id = ?', sessionId, id);
  }

  withStatus(sessionId: SessionId, status: TaskStatus, limit: number): Task[] {
    const sql = 'SELECT data FROM tasks WHERE session_id = ? AND status = ? ORDER BY rank, number LIMIT ?';
    return this.db.records(sql, sessionId, status, limit);
  }

  counts(sessionId: SessionId): Partial<Record<TaskStatus, number>> {
    const sql =
      'SELECT json_group_object(status, count) AS data FROM (SELECT status, count(*) AS count FROM tasks WHERE session_id = ? GROUP BY status)';
    return this.db.record(sql, sessionId) ?? {};
  }

  heldBy(agentId: AgentId): Task | undefined {
    return this.db.record('SELECT data FROM tasks WHERE holder = ?', agentId);
  }

  /** Those whose work has come back and that no agent has yet, most urgent first. */
  returned(sessionId: SessionId): Task[] {
    const sql = `SELECT data FROM tasks INDEXED BY unheld_tasks WHERE session_id = ? AND status = 'IN_PROGRESS' AND holder IS NULL AND data ->> 'due' IS NOT NULL ORDER BY rank, number`;
    return this.db.records(sql, sessionId);
  }

  /** The most urgent ready task that is set aside for this agent. */
  readyFor({ sessionId, name }: Agent): Task | undefined {
    const sql = `SELECT data FROM tasks INDEXED BY tasks_by_assignee WHERE session_id = ? AND assignee = ? AND ${IS_READY} ORDER BY rank, number LIMIT 1`;
    return this.db.record(sql, sessionId, JSON.stringify(name));
  }

  /** Whether any task that has not started is set aside for this agent, ready or not. */
  hasReservedFor({ sessionId, name }: Agent): boolean {
    const sql = `SELECT 1 FROM tasks INDEXED BY tasks_by_assignee WHERE session_id = ? AND assignee = ? AND status = 'NOT_STARTED' LIMIT 1`;
    return this.db.number(sql, sessionId, JSON.stringify(name)) === 1;
  }

  /** The most urgent ready task that is set aside for none of the session's agents. */
  readyForAnyone(sessionId: SessionId): Task | undefined {
    return this.db.record(
      `SELECT data FROM tasks WHERE session_id = ? AND ${IS_READY}
       AND NOT EXISTS (SELECT 1 FROM agents WHERE name = tasks.assignee ->> '$'
         AND json_quote(name) = tasks.assignee AND agents.session_id = tasks.session_id)
       ORDER BY rank, number LIMIT 1`,
      sessionId,
    );
  }

  /** Each change of its status or its assignee, oldest first. */
  history({ sessionId, id }: Task, limit: number): TaskStep[] {
    const sql = 'SELECT data FROM task_history WHERE session_id = ? AND task_id = ? ORDER BY seq DESC LIMIT ?';
    return this.db.records<TaskStep>(sql, sessionId, id, limit).toReversed();
  }

  save(task: Task): void {
    const { status, assignee, note } = task;
    this.db.run(
      `INSERT INTO task_history (session_id, task_id, data) SELECT ?1, ?2, ?3
       WHERE NOT EXISTS (SELECT 1 FROM tasks WHERE session_id = ?1 AND id = ?2 AND +status = ?4 AND +assignee = ?5)`,
      task.sessionId,
      task.id,
      JSON.stringify({ status, assignee, note, time: this.now() } satisfies TaskStep),
      status,
      JSON.stringify(assignee),
    );
    this.db.run(
      `INSERT INTO tasks VALUES (?, ?, ?, ?, ?, ?, ?, ?) ON CONFLICT (session_id, id) DO UPDATE
       SET status = excluded.status, rank = excluded.rank, assignee = excluded.assignee, holder = excluded.holder, data = excluded.data`,
      task.sessionId,
      task.id,
      taskNumber(task.id),
      task.status,
      PRIORITIES.indexOf(task.priority),
      JSON.stringify(task.assignee),
      task.holder,
      JSON.stringify(task),
    );
  }

  description({ sessionId, id }: Task): string {
    return this.db.record('SELECT data FROM task_descriptions WHERE session_id = ? AND id = ?', sessionId, id) ?? '';
  }

  setDescription({ sessionId, id }: Task, text: string): void {
    this.db.run('INSERT OR REPLACE INTO task_descriptions VALUES (?, ?, ?)', sessionId, id, JSON.stringify(text));
  }
}
