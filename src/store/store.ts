import { Agents } from './agents.ts';
import { Audit } from './audit.ts';
import { Backlog } from './backlog.ts';
import { Calls } from './calls.ts';
import { Counters } from './counters.ts';
import { Database } from './database.ts';
import { Messages } from './messages.ts';
import { prune, RETENTION, type Retention } from './pruning.ts';
import { Requests } from './requests.ts';
import { Sessions } from './sessions.ts';
import { Tasks } from './tasks.ts';
import { Timeline } from './timeline.ts';

export function openStore(path: string) {
  const db = new Database(path);
  const counters = new Counters(db);
  return {
    sessions: new Sessions(db),
    agents: new Agents(db),
    messages: new Messages(db),
    requests: new Requests(db),
    tasks: new Tasks(db),
    timeline: new Timeline(db),
    calls: new Calls(db),
    audit: new Audit(db, counters),
    backlog: new Backlog(),
    isFull: () => db.isFull,
    onDiskFull: (listener: Database['onFull']) => void (db.onFull = listener),
    tryWriting: () => db.tryWriting(() => counters.next('trial_writes')),
    /** Ticks number the events that can end a wait, and a cursor is a tick. */
    lastTick: () => counters.get('tick'),
    nextTick: () => counters.next('tick'),
    /** Tells this Muster from another that uses the same host. */
    installationId: () => counters.get('installation'),
    transaction: <Result>(work: () => Result) => db.transaction(work),
    afterCommit: (callback: () => void) => db.afterCommit(callback),
    prune: (keep: Retention = RETENTION) => prune(db, counters, keep),
    copyTo: (other: string) => db.copyTo(other),
    /** Writes the database to its path again, after a deletion. No later write reaches that file. */
    restore() {
      counters.set('restored_at', Date.now());
      db.copyTo(path);
    },
    restoredAt: counters.get('restored_at'),
    close: () => db.close(),
  };
}

export type Store = ReturnType<typeof openStore>;
