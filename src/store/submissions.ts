import type { AgentId, SessionId } from '../core/names.ts';
import { isActive, type Submission, type SubmissionId } from '../core/submission/submission.ts';
import type { TaskId } from '../core/task/task.ts';
import type { Database } from './database.ts';

const IN_QUEUE = `submissions INDEXED BY merge_queue WHERE repository = ? AND is_active = 1 AND data ->> 'state' IN ('queued', 'checking')`;

export class Submissions {
  constructor(private readonly db: Database) {}

  get(id: SubmissionId | null | undefined): Submission | undefined {
    return id ? this.db.record('SELECT data FROM submissions WHERE id = ?', id) : undefined;
  }

  /** Oldest first, as are the other lists. */
  activeIn(sessionId: SessionId): Submission[] {
    return this.db.records(
      'SELECT data FROM submissions WHERE session_id = ? AND is_active = 1 ORDER BY seq',
      sessionId,
    );
  }

  /** The active ones that have a delay or an error. */
  troubledIn(sessionId: SessionId): Submission[] {
    return this.db.records(
      `SELECT data FROM submissions INDEXED BY troubled_submissions
       WHERE session_id = ? AND is_active = 1 AND coalesce(data ->> 'delay', data ->> 'error') IS NOT NULL ORDER BY seq`,
      sessionId,
    );
  }

  activeBy(agentId: AgentId): Submission[] {
    return this.db.records('SELECT data FROM submissions WHERE agent_id = ? AND is_active = 1 ORDER BY seq', agentId);
  }

  /** `repository` is one of `activeRepositories`. */
  activeFor(repository: string): Submission[] {
    return this.db.records(
      'SELECT data FROM submissions WHERE repository = ? AND is_active = 1 ORDER BY seq',
      repository,
    );
  }

  /** The first in its merge queue. Those whose work has yet to be read count as last. */
  firstInQueue(repository: string): Submission | undefined {
    const sql = `SELECT data FROM ${IN_QUEUE} ORDER BY data ->> 'isReadDue', data ->> '$.queued.tick', seq LIMIT 1`;
    return this.db.record(sql, repository);
  }

  /** Whether work of this session is in the merge queue and has yet to be read. */
  hasUnread(repository: string, sessionId: SessionId): boolean {
    const sql = `SELECT 1 FROM ${IN_QUEUE} AND data ->> 'isReadDue' = 1 AND session_id = ? LIMIT 1`;
    return this.db.number(sql, repository, sessionId) === 1;
  }

  /** Whether a landing is unsettled, or landed work still has a shelf. */
  hasLooseEnds(repository: string): boolean {
    const sql = `SELECT 1 FROM submissions INDEXED BY loose_ends WHERE repository = ? AND is_active = 1
      AND (data ->> 'state' = 'landed' OR data ->> 'landingAs' IS NOT NULL) LIMIT 1`;
    return this.db.number(sql, repository) === 1;
  }

  /** It steps from one to the next, since DISTINCT goes through every active submission. */
  activeRepositories(): string[] {
    const sql = 'SELECT json_quote(min(repository)) AS data FROM submissions WHERE is_active = 1 AND repository > ?';
    const found: string[] = [];
    for (let next; (next = this.db.record<string | null>(sql, found.at(-1) ?? ''));) found.push(next);
    return found;
  }

  ofTask(sessionId: SessionId, taskId: TaskId): Submission[] {
    return this.db.records(
      'SELECT data FROM submissions WHERE session_id = ? AND task_id = ? ORDER BY seq',
      sessionId,
      taskId,
    );
  }

  /** The one whose merge began or ended last. */
  lastMerged(agentId: AgentId): Submission | undefined {
    const sql =
      'SELECT data FROM submissions WHERE agent_id = ? AND merge_tick IS NOT NULL ORDER BY merge_tick DESC LIMIT 1';
    return this.db.record(sql, agentId);
  }

  landedAs(sessionId: SessionId, commit: string): Submission | undefined {
    const sql = `SELECT data FROM submissions WHERE session_id = ? AND data ->> '$.merge.commit' = ? AND NOT data ->> '$.merge.wasEmpty'`;
    return this.db.record(sql, sessionId, commit);
  }

  /** Its place in its repository's merge queue, from 1. */
  position({ queued, worktree, host }: Submission): number | null {
    const sql = `SELECT count(*) FROM submissions WHERE repository = ? AND is_active = 1 AND data ->> '$.queued.tick' <= ?`;
    return queued && this.db.number(sql, repositoryOf({ worktree, host }), queued.tick);
  }

  save(submission: Submission): void {
    this.db.run(
      `INSERT INTO submissions (id, session_id, agent_id, task_id, repository, is_active, merge_tick, data) VALUES (?, ?, ?, ?, ?, ?, ?, ?)
       ON CONFLICT (id) DO UPDATE SET is_active = excluded.is_active, merge_tick = excluded.merge_tick, data = excluded.data`,
      submission.id,
      submission.sessionId,
      submission.agentId,
      submission.taskId,
      repositoryOf(submission),
      Number(isActive(submission)),
      submission.merge?.tick ?? null,
      JSON.stringify(submission),
    );
  }

  log(checkId: string): string | undefined {
    return this.db.record('SELECT data FROM check_logs WHERE id = ?', checkId);
  }

  saveLog(sessionId: SessionId, checkId: string, log: string): void {
    this.db.run(
      'INSERT INTO check_logs (id, session_id, data) VALUES (?, ?, ?)',
      checkId,
      sessionId,
      JSON.stringify(log),
    );
  }
}

/** Each repository has one merge queue, whichever sessions use it. */
const repositoryOf = ({ host, worktree }: Pick<Submission, 'host' | 'worktree'>): string =>
  `${host ?? ''}:${worktree.commonDir}`;
