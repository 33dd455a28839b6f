import type { SessionId } from '../core/names.ts';
import type { Context } from './context.ts';
import type { HostLinks } from './host-links.ts';
import { WorkQueue } from './work-queue.ts';

/** Removes a session that is closing once its agents are gone, and opens it again if one could not be deleted. */
export class SessionCloser {
  readonly queue: WorkQueue<SessionId>;

  constructor(
    private readonly context: Context,
    private readonly links: HostLinks,
  ) {
    this.queue = new WorkQueue(context.clock, {
      reconcile: (id) => this.#reconcile(id),
      backoff: { firstMs: 1000, longestMs: 15_000 },
      onFailure: (_, error) => context.log('A session was not deleted', error),
    });
  }

  start(): void {
    const { store, changes } = this.context;
    const wakeClosing = () => store.sessions.all().forEach(({ id, closing }) => closing && this.queue.wake(id));
    changes.subscribeToSessions((id) => store.sessions.find(id)?.closing && this.queue.wake(id));
    changes.subscribe((id) => {
      const agent = store.agents.get(id);
      if (agent && (agent.warnings.removal ?? agent.seen.phase === 'stuck')) wakeClosing();
    });
    wakeClosing();
  }

  #reconcile(id: SessionId): null {
    const { store, changes } = this.context;
    const session = store.sessions.find(id);
    const agents = store.agents.inSession(id);
    if (!session?.closing || agents.some(({ wanted }) => wanted.type === 'deleted')) return null;
    if (agents.length > 0) {
      store.sessions.save({ ...session, closing: false });
    } else {
      store.sessions.remove(id);
      this.links.letGoIfUnused(session);
    }
    changes.announceSession(id);
    return null;
  }
}
