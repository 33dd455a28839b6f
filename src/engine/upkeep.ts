// Work that belongs to no agent: waiting for room on a full disk, and dropping old history.
import type { Store } from '../store/store.ts';
import type { Context } from './context.ts';
import type { TerminalSurvey } from './watch/terminal-survey.ts';
import { WorkQueue } from './work-queue.ts';

const ROOM_CHECK = { firstMs: 250, longestMs: 2000 };
const TIDY_EVERY_MS = 60_000;
/** A client that lost its daemon has sent its call again by now. */
const CLIENTS_BACK_MS = 3000;

/** After a write has failed, tries a small one until there is room, and then calls `onRoom`. */
export function watchForRoom({ store, clock, log }: Context, onRoom: () => void): void {
  const queue = new WorkQueue<void>(clock, {
    reconcile() {
      store.tryWriting();
      log('The database can be written again');
      onRoom();
      return null;
    },
    backoff: ROOM_CHECK,
    onFailure() {},
  });
  store.onDiskFull((error) => {
    log('The database cannot be written', error);
    queue.wake(undefined, ROOM_CHECK.firstMs);
  });
  if (store.isFull()) queue.wake(undefined, ROOM_CHECK.firstMs);
}

export function startHousekeeping({ store, clock, log }: Context, terminals: TerminalSurvey): void {
  const startedAt = clock.now();
  const queue = new WorkQueue<void>(clock, {
    reconcile() {
      const hosts = new Set(store.agents.all().flatMap(({ host, terminal }) => (terminal ? [host] : [])));
      for (const host of hosts) void terminals.survey(host);
      auditOrphans(store, startedAt);
      store.prune();
      return TIDY_EVERY_MS;
    },
    backoff: { firstMs: TIDY_EVERY_MS, longestMs: TIDY_EVERY_MS },
    onFailure: (_, error) => log('Housekeeping failed', error),
  });
  queue.wake(undefined, CLIENTS_BACK_MS);
}

/** Audits the calls that took effect under a daemon that then died, and whose client never came back. */
export function auditOrphans(store: Store, before: number): void {
  store.transaction(() => {
    for (const call of store.calls.unaudited(before)) {
      store.calls.save({ ...call, audited: true });
      const metadata = { ...call.metadata, cause: 'The daemon ended during this call, after the change was recorded.' };
      store.audit.add({ operation: call.operation, resource_id: call.effect, success: true, metadata });
    }
  });
}
