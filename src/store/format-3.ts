// Format 3 keeps what is wanted of an agent apart from what is seen, and has records of submissions and pull requests.
// The shapes here are those of that time, so this file imports none of today's.
import { dirname } from 'node:path';

interface Connection {
  run(sql: string, ...parameters: (string | number | null)[]): void;
  records<Data>(sql: string): Data[];
}

interface OldRun {
  bridge: unknown;
  heardAt?: number;
  staysPut?: true;
  missedMessage: boolean;
  unheard?: boolean;
}

interface OldMerge {
  state: string;
  strategy: string;
  at: number;
  commit: string | null;
  wasEmpty?: boolean;
  conflicts: string[];
  error: string | null;
  log: string | null;
  awaited: boolean;
}

interface OldAgent {
  id: string;
  name: string;
  sessionId: string;
  host: string | null;
  worktree: { commonDir: string; branch: string } | null;
  claudeConfig: unknown;
  status: string;
  activity: unknown;
  outOfReach: string | null;
  error: string | null;
  step: { type: string; notBefore?: number; preserve?: boolean; failedToStart?: true } | null;
  wanted: boolean;
  parked: boolean;
  paused: boolean;
  run: OldRun | null;
  conversation: { transcriptPath: string | null } | null;
  attachCommand: string[] | null;
  tabDue: boolean;
  tab: unknown;
  heldTurns?: number;
  isStalled?: boolean;
  lastMerge: OldMerge | null;
}

interface OldTask {
  id: string;
  title: string;
  status: string;
  holder: string;
  awaitsCheck: boolean;
}

const TABLES = [
  `CREATE TABLE submissions (
    seq INTEGER PRIMARY KEY AUTOINCREMENT,
    id TEXT NOT NULL UNIQUE,
    session_id TEXT NOT NULL REFERENCES sessions ON DELETE CASCADE,
    agent_id TEXT NOT NULL,
    task_id TEXT,
    repository TEXT NOT NULL,
    is_active INTEGER NOT NULL,
    merge_tick INTEGER,
    data TEXT NOT NULL
  ) STRICT`,
  'CREATE INDEX submissions_by_task ON submissions (session_id, task_id)',
  'CREATE INDEX submissions_by_merge ON submissions (agent_id, merge_tick)',
  'CREATE INDEX active_by_agent ON submissions (agent_id) WHERE is_active = 1',
  'CREATE INDEX active_by_session ON submissions (session_id) WHERE is_active = 1',
  'CREATE INDEX active_by_repository ON submissions (repository) WHERE is_active = 1',
  `CREATE TABLE check_logs (
    seq INTEGER PRIMARY KEY AUTOINCREMENT,
    id TEXT NOT NULL UNIQUE,
    session_id TEXT NOT NULL REFERENCES sessions ON DELETE CASCADE,
    data TEXT NOT NULL
  ) STRICT`,
  `CREATE TABLE pulls (
    branch TEXT PRIMARY KEY,
    session_id TEXT NOT NULL REFERENCES sessions ON DELETE CASCADE,
    task_id TEXT NOT NULL,
    is_open INTEGER NOT NULL,
    data TEXT NOT NULL
  ) STRICT`,
  'CREATE INDEX pulls_by_task ON pulls (session_id, task_id)',
  'CREATE INDEX open_pulls ON pulls (is_open)',
];

export function toFormat3(db: Connection): void {
  for (const statement of TABLES) db.run(statement);
  db.run(
    `UPDATE sessions SET data = json_set(data, '$.setupInputs', NULL, '$.requireReview', json('false'), '$.remote', NULL)`,
  );
  const closing = db.records<string>(`SELECT json_quote(id) AS data FROM sessions WHERE data ->> 'closing'`);
  const held = db.records<OldTask>('SELECT data FROM tasks WHERE holder IS NOT NULL');
  const [tick = 0] = db.records<number>(`SELECT value AS data FROM counters WHERE name = 'tick'`);
  for (const old of db.records<OldAgent>('SELECT data FROM agents ORDER BY rowid')) {
    const isDoomed = closing.includes(old.sessionId) && old.step?.type !== 'delete';
    const agent = agentOf(isDoomed ? { ...old, step: { type: 'delete' } } : old);
    db.run('UPDATE agents SET data = ? WHERE id = ?', JSON.stringify(agent), old.id);
    if (!old.lastMerge) continue;
    const submission = submissionOf(
      old,
      old.lastMerge,
      held.find(({ holder }) => holder === old.id),
      tick,
    );
    const { id, taskId, isReadDue } = submission;
    const repository = `${old.host ?? ''}:${old.worktree?.commonDir}`;
    const row = [id, old.sessionId, old.id, taskId, repository, Number(isReadDue), tick, JSON.stringify(submission)];
    db.run('INSERT INTO submissions VALUES (NULL, ?, ?, ?, ?, ?, ?, ?, ?)', ...row);
    if (taskId) db.run(`UPDATE tasks SET data = json_set(data, '$.submissionId', ?) WHERE holder = ?`, id, old.id);
  }
}

const submissionIdOf = ({ id }: OldAgent): string => id.replace('agent_', 'sub_');

const REPLACED = [
  ['claudeConfig', 'status', 'activity', 'outOfReach', 'error', 'step', 'parked', 'paused', 'run'],
  ['attachCommand', 'tabDue', 'tab', 'lastMerge'],
].flat();

function agentOf(old: OldAgent) {
  const { outOfReach, run, conversation, attachCommand } = old;
  const transcriptPath = conversation?.transcriptPath;
  return {
    ...Object.fromEntries(Object.entries(old).filter(([key]) => !REPLACED.includes(key))),
    options: old.claudeConfig,
    wanted: wantedOf(old),
    seen: seenOf(old),
    contact: outOfReach ? { type: 'unreachable', why: outOfReach } : { type: run?.unheard ? 'silent' : 'in_touch' },
    pause: old.paused ? { cause: 'key_press' } : null,
    conversation: conversation && { ...conversation, folder: transcriptPath ? dirname(transcriptPath) : null },
    terminal: attachCommand && { attachCommand, tab: old.tab, isTabDue: old.tabDue },
    heldTurns: old.heldTurns ?? 0,
    isStalled: old.isStalled ?? false,
    takeReviews: false,
    // That release left the flag set long after the outcome had ceased to be news.
    owedMerge: old.lastMerge?.awaited
      ? { submissionId: submissionIdOf(old), to: null, wasShown: old.lastMerge.state !== 'checking' }
      : null,
  };
}

function wantedOf({ step, status, error, parked, wanted }: OldAgent) {
  if (step?.type === 'delete') return { type: 'deleted', startError: step.failedToStart ? (error ?? '') : null };
  if (step?.type === 'clear' || status === 'CONVERSATION_CLEARED')
    return { type: 'cleared', preserve: step?.preserve ?? true };
  if (step?.type === 'stop' || status === 'STOPPED' || status === 'UNKNOWN')
    return { type: parked ? 'parked' : 'stopped', thenResume: wanted && status !== 'UNKNOWN' };
  return { type: 'running', isNewConversation: status === 'CONVERSATION_STARTING' };
}

function seenOf({ step, status, error, run: oldRun, attachCommand }: OldAgent) {
  const run = oldRun && runOf(oldRun);
  if (status === 'UNKNOWN') return { phase: 'stuck', run, error: error ?? '', isRetried: step !== null };
  if (run && step?.type === 'launch') return { phase: 'retiring', run, reason: 'moved' };
  if (run) return { phase: run.reporter ? 'live' : 'starting', run };
  if (status === 'ERROR' && !step) return { phase: 'failed', error: error ?? '' };
  return attachCommand ? { phase: 'exited', restartAt: step?.notBefore ?? 0, failure: null } : { phase: 'absent' };
}

function runOf({ bridge, heardAt, staysPut, missedMessage, unheard: _, ...kept }: OldRun) {
  return {
    ...kept,
    reporter: bridge,
    lastReportAt: heardAt,
    isGuarded: staysPut === true,
    hasMissedMessage: missedMessage,
  };
}

/** A merge that was under way begins again. One that had ended stays only as the agent's last. */
function submissionOf(old: OldAgent, merge: OldMerge, held: OldTask | undefined, tick: number) {
  const { state, strategy, at, commit, wasEmpty = false, conflicts, error, log } = merge;
  const outcomes: Record<string, object> = {
    merged: { commit, wasEmpty },
    conflict: { error, conflicts },
    check_failed: { error, log },
    failed: { error },
  };
  const isUnderWay = state === 'checking';
  const task = isUnderWay && held?.status === 'REVIEW' ? held : undefined;
  const isFollowed = task?.awaitsCheck ?? false;
  return {
    id: submissionIdOf(old),
    sessionId: old.sessionId,
    host: old.host,
    agentId: old.id,
    agentName: old.name,
    taskId: task?.id ?? null,
    worktree: old.worktree,
    message: held ? `${held.id}: ${held.title}` : `Merge ${old.name}'s work from ${old.worktree?.branch}`,
    wish: { by: isFollowed ? 'muster' : 'caller', strategy, isFollowed },
    needsReview: false,
    state: isUnderWay ? 'queued' : state === 'merged' ? 'landed' : 'returned',
    isReadDue: isUnderWay,
    hasOldCheck: isUnderWay,
    readTick: 0,
    reviews: [],
    passedOverBy: [],
    merge: { state, at, tick, ...outcomes[state] },
    error,
    ...Object.fromEntries(UNSET.map((field) => [field, null])),
  };
}

const UNSET = [
  ['summary', 'repair', 'checkId', 'offer', 'reviewer', 'queued', 'delay', 'suspicion', 'passedTree'],
  ['landingAs', 'mayMerge', 'shelf', 'nextId'],
].flat();
