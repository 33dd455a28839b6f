import type { Counters } from './counters.ts';
import type { Database } from './database.ts';

export interface Retention {
  messages: number;
  databaseBytes: number;
  settledRequests: number;
  submissions: number;
  checkLogs: number;
  auditEntries: number;
  callMs: number;
  timelineMs: number;
}

export const RETENTION: Retention = {
  messages: 200_000,
  databaseBytes: 2_000_000_000,
  settledRequests: 1000,
  submissions: 10_000,
  checkLogs: 100,
  auditEntries: 500_000,
  callMs: 86_400_000,
  timelineMs: 7 * 86_400_000,
};

const BATCH = 100;

/** Drops the oldest history past each bound. Open messages and requests, and the submissions of tasks, stay. */
export function prune(db: Database, counters: Counters, keep: Retention, now: number): void {
  db.transaction(() => {
    db.run(
      'DELETE FROM messages WHERE seq <= (SELECT max(seq) FROM messages) - ? AND ended_tick IS NOT NULL',
      keep.messages,
    );
    db.run(
      'DELETE FROM requests WHERE open = 0 AND rowid <= (SELECT max(rowid) FROM requests) - ?',
      keep.settledRequests,
    );
    db.run(
      'DELETE FROM submissions WHERE seq <= (SELECT max(seq) FROM submissions) - ? AND is_active = 0 AND task_id IS NULL',
      keep.submissions,
    );
    db.run('DELETE FROM check_logs WHERE seq <= (SELECT max(seq) FROM check_logs) - ?', keep.checkLogs);
    db.run('DELETE FROM calls WHERE time < ?', now - keep.callMs);
    db.run('DELETE FROM deleted_agents WHERE time < ?', now - keep.callMs);
    // An agent's last span stays while the agent does, since it is still in that state.
    db.run(
      `DELETE FROM timeline WHERE since < ?1 AND (agent_id NOT IN (SELECT id FROM agents)
       OR since < (SELECT max(since) FROM timeline AS own WHERE own.agent_id = timeline.agent_id AND since <= ?1))`,
      now - keep.timelineMs,
    );
    db.run('DELETE FROM lanes WHERE agent_id NOT IN (SELECT agent_id FROM timeline UNION SELECT id FROM agents)');
    db.run('DELETE FROM spending WHERE minute < ?', now - keep.timelineMs);
    for (const table of ['marks', 'task_history'])
      db.run(`DELETE FROM ${table} WHERE seq <= (SELECT max(seq) FROM ${table}) - ?`, keep.messages);
    const first = counters.get('audit_last') - keep.auditEntries + 1;
    if (first > Math.max(counters.get('audit_first'), 1)) {
      db.run('DELETE FROM audit WHERE seq < ?', first);
      counters.set('audit_first', first);
    }
    const usedBytes = () =>
      (db.number('PRAGMA page_count') - db.number('PRAGMA freelist_count')) * db.number('PRAGMA page_size');
    while (usedBytes() > keep.databaseBytes) {
      db.run(
        'DELETE FROM messages WHERE seq IN (SELECT seq FROM messages WHERE ended_tick IS NOT NULL ORDER BY seq LIMIT ?)',
        BATCH,
      );
      if (db.number('SELECT changes()') === 0) break;
    }
  });
}
