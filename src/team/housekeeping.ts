import type { Team } from './team.ts';

const EVERY_MS = 60_000;
/** A client that lost its daemon has sent its call again by now. */
const CLIENTS_BACK_MS = 3000;

export function startHousekeeping({ store, supervisor, log }: Team): void {
  const startedAt = Date.now();
  const tidy = () => {
    try {
      const hosts = new Set(store.agents.all().flatMap(({ host, attachCommand }) => (attachCommand ? [host] : [])));
      for (const host of hosts) void supervisor.survey(host);
      store.transaction(() => auditOrphans(store, startedAt));
      store.prune();
    } catch (error) {
      log('Housekeeping failed', error);
    }
  };
  setTimeout(tidy, CLIENTS_BACK_MS).unref();
  setInterval(tidy, EVERY_MS).unref();
}

/** Audits the calls that took effect under a daemon that then died, and whose client never came back. */
export function auditOrphans(store: Team['store'], before: number): void {
  for (const call of store.calls.unaudited(before)) {
    store.calls.save({ ...call, audited: true });
    const metadata = { ...call.metadata, cause: 'The daemon ended during this call, after the change was recorded.' };
    store.audit.add({ operation: call.operation, resource_id: call.effect, success: true, metadata });
  }
}
