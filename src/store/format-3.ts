// Format 3 keeps what is wanted of an agent apart from what is seen, and gives each merge a record of its own.
// The shapes here are those of that time, so this file imports none of today's.
import { dirname } from 'node:path';

interface Connection {
  run(sql: string, ...parameters: string[]): void;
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
  byCaller?: boolean;
  retry?: unknown;
  awaited: boolean;
}

interface OldAgent {
  id: string;
  sessionId: string;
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

export function toFormat3(db: Connection): void {
  db.run(
    'CREATE TABLE submissions (seq INTEGER PRIMARY KEY AUTOINCREMENT, id TEXT NOT NULL UNIQUE, agent_id TEXT NOT NULL, data TEXT NOT NULL) STRICT',
  );
  db.run('CREATE INDEX submissions_by_agent ON submissions (agent_id, seq)');
  const closing = db.records<string>(`SELECT json_quote(id) AS data FROM sessions WHERE data ->> 'closing'`);
  const held = db.records<{ id: string; holder: string }>('SELECT data FROM tasks WHERE holder IS NOT NULL');
  for (const old of db.records<OldAgent>('SELECT data FROM agents ORDER BY rowid')) {
    const isDoomed = closing.includes(old.sessionId) && old.step?.type !== 'delete';
    const agent = agentOf(isDoomed ? { ...old, step: { type: 'delete' } } : old);
    db.run('UPDATE agents SET data = ? WHERE id = ?', JSON.stringify(agent), old.id);
    if (!old.lastMerge) continue;
    const submission = submissionOf(old.id, old.lastMerge, held.find(({ holder }) => holder === old.id)?.id ?? null);
    db.run(
      'INSERT INTO submissions (id, agent_id, data) VALUES (?, ?, ?)',
      submission.id,
      old.id,
      JSON.stringify(submission),
    );
  }
}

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

function submissionOf(agentId: string, merge: OldMerge, taskId: string | null) {
  const { state, strategy, at, commit, wasEmpty = false, conflicts, error, log } = merge;
  const outcomes: Record<string, object> = {
    merged: { commit, wasEmpty },
    conflict: { error, conflicts },
    check_failed: { error, log },
    failed: { error },
  };
  return {
    id: agentId.replace('agent_', 'sub_'),
    agentId,
    taskId: state === 'merged' ? null : taskId,
    strategy,
    requestedBy: merge.byCaller ? 'caller' : 'muster',
    at,
    retry: merge.retry ?? null,
    isAwaited: merge.awaited,
    state,
    ...outcomes[state],
  };
}
