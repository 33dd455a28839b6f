import { Agents } from './agents.ts';
import { Audit } from './audit.ts';
import { Calls } from './calls.ts';
import { Costs } from './costs.ts';
import { Counters } from './counters.ts';
import { Database, type Connect } from './database.ts';
import { Marks } from './marks.ts';
import { Messages } from './messages.ts';
import { Names } from './names.ts';
import { Notes } from './notes.ts';
import { prune, RETENTION, type Retention } from './pruning.ts';
import { Pulls } from './pulls.ts';
import { Requests } from './requests.ts';
import { Sessions } from './sessions.ts';
import { Submissions } from './submissions.ts';
import { Tasks } from './tasks.ts';
import { Timeline } from './timeline.ts';

export function openStore(path: string, { now = Date.now, connect }: { now?: () => number; connect?: Connect } = {}) {
  const db = new Database(path, connect);
  const counters = new Counters(db);
  const [messages, requests, notes] = [new Messages(db), new Requests(db), new Notes(db)];
  return {
    sessions: new Sessions(db),
    agents: new Agents(db, messages, requests, now),
    names: new Names(db, notes),
    notes,
    messages,
    requests,
    tasks: new Tasks(db, now),
    submissions: new Submissions(db),
    costs: new Costs(db),
    pulls: new Pulls(db),
    timeline: new Timeline(db),
    marks: new Marks(db),
    calls: new Calls(db),
    audit: new Audit(db, counters, now),
    isFull: () => db.isFull,
    onDiskFull: (listener: Database['onFull']) => void (db.onFull = listener),
    /** Both throw while the disk is full. The second also ends the state of being full. */
    requireRoom: () => counters.next('trial_writes'),
    tryWriting: () => db.tryWriting(() => counters.next('trial_writes')),
    /** Ticks number the events that can end a wait, and a cursor is a tick. */
    lastTick: () => counters.get('tick'),
    nextTick: () => counters.next('tick'),
    setLastTick: (tick: number) => counters.set('tick', tick),
    /** Tells this Muster from another that uses the same host. */
    installationId: () => counters.get('installation'),
    transaction: <Result>(work: () => Result) => db.transaction(work),
    rehearse: <Result>(work: () => Result) => db.rehearse(work),
    afterCommit: (callback: () => void) => db.afterCommit(callback),
    afterRollback: (callback: () => void) => db.afterRollback(callback),
    prune: (keep: Retention = RETENTION) => prune(db, counters, keep, now()),
    copyTo: (other: string) => db.copyTo(other),
    /** Writes the database to its path again, after a deletion. No later write reaches that file. */
    restore() {
      counters.set('restored_at', now());
      db.copyTo(path);
    },
    restoredAt: counters.get('restored_at'),
    close: () => db.close(),
  };
}

export type Store = ReturnType<typeof openStore>;
