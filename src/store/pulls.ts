import type { PullRequest } from '../core/forge/pull-request.ts';
import type { SessionId } from '../core/names.ts';
import type { TaskId } from '../core/task/task.ts';
import type { Database } from './database.ts';

export class Pulls {
  constructor(private readonly db: Database) {}

  get(branch: string): PullRequest | undefined {
    return this.db.record('SELECT data FROM pulls WHERE branch = ?', branch);
  }

  open(): PullRequest[] {
    return this.db.records('SELECT data FROM pulls WHERE is_open = 1 ORDER BY rowid');
  }

  latest(sessionId: SessionId, taskId: TaskId | null): PullRequest | undefined {
    const sql = 'SELECT data FROM pulls WHERE session_id = ? AND task_id = ? ORDER BY rowid DESC LIMIT 1';
    return taskId ? this.db.record(sql, sessionId, taskId) : undefined;
  }

  /** A task has one at most. */
  openFor(sessionId: SessionId, taskId: TaskId | null): PullRequest | undefined {
    const pull = this.latest(sessionId, taskId);
    return pull?.isOpen ? pull : undefined;
  }

  save(pull: PullRequest): void {
    this.db.run(
      'INSERT INTO pulls VALUES (?, ?, ?, ?, ?) ON CONFLICT (branch) DO UPDATE SET is_open = excluded.is_open, data = excluded.data',
      pull.branch,
      pull.sessionId,
      pull.taskId,
      Number(pull.isOpen),
      JSON.stringify(pull),
    );
  }
}
