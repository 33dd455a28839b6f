import { toFormat3 } from './format-3.ts';

/**
 * Entry n takes the database from format n to format n + 1. A released entry is never edited.
 *
 * A record is one JSON document in `data`, beside the columns that it is looked up by. Free text is always
 * inside JSON, because libsql cuts a plain text value at a NUL.
 */
export const MIGRATIONS: readonly (string | typeof toFormat3)[] = [
  `
  CREATE TABLE counters (name TEXT PRIMARY KEY, value INTEGER NOT NULL) STRICT;
  CREATE TABLE sessions (id TEXT PRIMARY KEY, name_key TEXT NOT NULL UNIQUE, data TEXT NOT NULL) STRICT;

  CREATE TABLE agent_numbers (number INTEGER PRIMARY KEY) STRICT;
  CREATE TABLE agents (
    id TEXT PRIMARY KEY,
    name TEXT NOT NULL UNIQUE,
    session_id TEXT NOT NULL REFERENCES sessions,
    run_id TEXT UNIQUE,
    data TEXT NOT NULL
  ) STRICT;
  CREATE TABLE agent_notes (
    agent_id TEXT NOT NULL REFERENCES agents ON DELETE CASCADE,
    kind TEXT NOT NULL,
    data TEXT NOT NULL,
    PRIMARY KEY (agent_id, kind)
  ) STRICT;

  CREATE TABLE messages (
    seq INTEGER PRIMARY KEY AUTOINCREMENT,
    id TEXT NOT NULL UNIQUE,
    agent_id TEXT NOT NULL,
    stage TEXT NOT NULL,
    urgent INTEGER NOT NULL,
    bytes INTEGER NOT NULL,
    idempotency_key TEXT,
    ended_tick INTEGER,
    data TEXT NOT NULL
  ) STRICT;
  CREATE INDEX messages_by_agent ON messages (agent_id, seq);
  CREATE INDEX messages_by_stage ON messages (agent_id, stage, urgent DESC, seq);
  CREATE INDEX messages_by_end ON messages (agent_id, ended_tick);
  CREATE UNIQUE INDEX messages_by_key ON messages (agent_id, idempotency_key) WHERE idempotency_key IS NOT NULL;
  CREATE TABLE message_bodies (
    message_id TEXT NOT NULL REFERENCES messages (id) ON DELETE CASCADE,
    part TEXT NOT NULL,
    data TEXT NOT NULL,
    PRIMARY KEY (message_id, part)
  ) STRICT;

  CREATE TABLE requests (
    id TEXT PRIMARY KEY,
    agent_id TEXT NOT NULL REFERENCES agents ON DELETE CASCADE,
    open INTEGER NOT NULL,
    data TEXT NOT NULL
  ) STRICT;
  CREATE INDEX requests_by_agent ON requests (agent_id, open);

  CREATE TABLE calls (id TEXT PRIMARY KEY, time INTEGER NOT NULL, audited INTEGER NOT NULL, data TEXT NOT NULL) STRICT;
  CREATE INDEX calls_by_time ON calls (time);
  CREATE INDEX calls_unaudited ON calls (time) WHERE audited = 0;
  CREATE TABLE audit (seq INTEGER PRIMARY KEY, previous TEXT NOT NULL, hash TEXT NOT NULL, data TEXT NOT NULL) STRICT;
  `,
  `
  UPDATE sessions SET data = json_set(data,
    '$.setupCommand', NULL, '$.checkCommand', NULL, '$.autoMerge', json('false'), '$.lastTaskNumber', 0,
    '$.tasksByAgents', 0, '$.host', NULL);
  UPDATE agents SET data = json_set(data,
    '$.worktree', NULL, '$.takeTasks', json('false'), '$.port', NULL, '$.parked', json('false'),
    '$.lastMerge', NULL, '$.teammateMessages', 0, '$.host', NULL, '$.outOfReach', NULL);
  INSERT INTO counters VALUES ('installation', random() & 0xffffffffffff);

  CREATE TABLE tasks (
    session_id TEXT NOT NULL REFERENCES sessions ON DELETE CASCADE,
    id TEXT NOT NULL,
    number INTEGER NOT NULL,
    status TEXT NOT NULL,
    rank INTEGER NOT NULL,
    assignee TEXT NOT NULL,
    holder TEXT UNIQUE,
    data TEXT NOT NULL,
    PRIMARY KEY (session_id, id)
  ) STRICT;
  CREATE INDEX tasks_by_urgency ON tasks (session_id, status, rank, number);
  CREATE INDEX tasks_by_assignee ON tasks (session_id, assignee, status, rank, number);
  CREATE TABLE task_descriptions (
    session_id TEXT NOT NULL REFERENCES sessions ON DELETE CASCADE,
    id TEXT NOT NULL,
    data TEXT NOT NULL,
    PRIMARY KEY (session_id, id)
  ) STRICT;

  CREATE TABLE timeline (
    agent_id TEXT NOT NULL REFERENCES agents ON DELETE CASCADE,
    since INTEGER NOT NULL,
    state TEXT NOT NULL,
    PRIMARY KEY (agent_id, since)
  ) STRICT, WITHOUT ROWID;
  CREATE TABLE deleted_agents (id TEXT PRIMARY KEY, session_id TEXT NOT NULL, time INTEGER NOT NULL, data TEXT NOT NULL) STRICT;
  `,
  toFormat3,
  `
  UPDATE sessions SET data = json_set(data,
    '$.goal', NULL, '$.budgetUsd', NULL, '$.allowedTools', json('[]'), '$.disallowedTools', json('[]'));
  UPDATE agents SET data = json_set(data,
    '$.role', NULL, '$.freshContext', json('false'), '$.isSessionOverBudget', json('false'));

  CREATE TABLE costs (
    session_id TEXT NOT NULL REFERENCES sessions ON DELETE CASCADE,
    task_id TEXT NOT NULL,
    agent_id TEXT NOT NULL,
    agent_name TEXT NOT NULL,
    usd REAL NOT NULL,
    PRIMARY KEY (session_id, task_id, agent_id)
  ) STRICT, WITHOUT ROWID;
  INSERT INTO costs SELECT session_id, '', id, name, data ->> 'costUsd' FROM agents WHERE data ->> 'costUsd' > 0;
  `,
  `
  CREATE TABLE spans (
    agent_id TEXT NOT NULL,
    since INTEGER NOT NULL,
    state TEXT NOT NULL,
    PRIMARY KEY (agent_id, since)
  ) STRICT, WITHOUT ROWID;
  INSERT INTO spans SELECT * FROM timeline;
  DROP TABLE timeline;
  ALTER TABLE spans RENAME TO timeline;
  CREATE TABLE lanes (agent_id TEXT PRIMARY KEY, agent_name TEXT NOT NULL, session_name TEXT NOT NULL) STRICT;
  INSERT INTO lanes SELECT agents.id, name, sessions.data -> 'name' FROM agents JOIN sessions ON sessions.id = session_id
    ORDER BY agents.rowid;
  CREATE TABLE spending (
    agent_id TEXT NOT NULL,
    minute INTEGER NOT NULL,
    usd REAL NOT NULL,
    PRIMARY KEY (agent_id, minute)
  ) STRICT, WITHOUT ROWID;

  CREATE TABLE marks (
    seq INTEGER PRIMARY KEY,
    agent_id TEXT NOT NULL REFERENCES agents ON DELETE CASCADE,
    data TEXT NOT NULL
  ) STRICT;
  CREATE INDEX marks_by_agent ON marks (agent_id);
  CREATE TABLE task_history (
    seq INTEGER PRIMARY KEY,
    session_id TEXT NOT NULL REFERENCES sessions ON DELETE CASCADE,
    task_id TEXT NOT NULL,
    data TEXT NOT NULL
  ) STRICT;
  CREATE INDEX task_history_by_task ON task_history (session_id, task_id);
  `,
  `
  CREATE INDEX unheld_tasks ON tasks (session_id, rank, number) WHERE status = 'IN_PROGRESS' AND holder IS NULL;
  CREATE INDEX troubled_submissions ON submissions (session_id)
    WHERE is_active = 1 AND coalesce(data ->> 'delay', data ->> 'error') IS NOT NULL;
  CREATE INDEX merge_queue ON submissions (repository, data ->> 'isReadDue', data ->> '$.queued.tick')
    WHERE is_active = 1 AND data ->> 'state' IN ('queued', 'checking');
  CREATE INDEX loose_ends ON submissions (repository)
    WHERE is_active = 1 AND (data ->> 'state' = 'landed' OR data ->> 'landingAs' IS NOT NULL);
  `,
];
