import { Groups } from '../core/groups.ts';
import type { AgentId, SessionId } from '../core/names.ts';
import type { Deadline } from '../ports/deadline.ts';

/** `changed` is the agent whose change has it tried again, if that is the cause. */
type Probe<Value> = (changed?: AgentId) => Value | undefined | null | false;

/** News that an agent's records changed. It carries no content: whoever cares reads the records. */
export class Changes {
  readonly #subscribers = new Set<(agentId: AgentId) => void>();

  readonly #sessionSubscribers = new Set<(sessionId: SessionId) => void>();

  readonly #waits = new Groups<AgentId, (agentId: AgentId) => void>();

  readonly #watches = new Set<Set<AgentId>>();

  readonly #revisions = new Map<string, number>();

  #count = 0;

  /** Revisions count from `firstRevision`, which should differ from those of any earlier daemon. */
  constructor(
    private readonly firstRevision: number,
    private readonly onDefect: (error: unknown) => void,
  ) {}

  /** It differs after each change. */
  get revision(): number {
    return this.firstRevision * 1000 + this.#count;
  }

  revisionOf(id: AgentId | SessionId): number {
    return this.#revisions.get(id) ?? this.firstRevision;
  }

  subscribe(subscriber: (agentId: AgentId) => void): () => void {
    this.#subscribers.add(subscriber);
    return () => this.#subscribers.delete(subscriber);
  }

  /** For news of a session itself or of its board. */
  subscribeToSessions(subscriber: (sessionId: SessionId) => void): () => void {
    this.#sessionSubscribers.add(subscriber);
    return () => this.#sessionSubscribers.delete(subscriber);
  }

  /** `agentIds` are those whose own task, submission or review has changed. */
  announceSession(sessionId: SessionId, agentIds: readonly AgentId[] = []): void {
    this.#tell([...this.#sessionSubscribers], sessionId);
    for (const agentId of new Set(agentIds)) this.announce(agentId);
  }

  announce(agentId: AgentId): void {
    this.#tell([...this.#subscribers, ...this.#waits.of(agentId)], agentId);
  }

  #tell<Id extends string>(subscribers: ((id: Id) => void)[], id: Id): void {
    this.#count++;
    this.#revisions.set(id, this.revision);
    for (const subscriber of subscribers) {
      try {
        subscriber(id);
      } catch (error) {
        this.onDefect(error);
      }
    }
  }

  /** Like `until`, for a caller who will hear how these agents' work ends. That also depends on the board, and on `reviewers`. */
  async watch<Value>(
    agentIds: readonly AgentId[],
    probe: Probe<Value>,
    deadline: Deadline,
    reviewers: readonly AgentId[] = [],
  ): Promise<Value | undefined> {
    const watched = new Set(agentIds);
    const listen = (look: (changed?: AgentId) => void) => {
      const stops = [this.#listenTo([...agentIds, ...reviewers], look), this.subscribeToSessions(() => look())];
      return () => stops.forEach((stop) => stop());
    };
    this.#watches.add(watched);
    try {
      return await this.#until(listen, probe, deadline);
    } finally {
      this.#watches.delete(watched);
    }
  }

  isWatched(agentId: AgentId): boolean {
    return [...this.#watches].some((agentIds) => agentIds.has(agentId));
  }

  /** The probe's first truthy value, tried now and after each change to these agents; undefined at the deadline. */
  until<Value>(agentIds: readonly AgentId[], probe: Probe<Value>, deadline: Deadline): Promise<Value | undefined> {
    return this.#until((look) => this.#listenTo(agentIds, look), probe, deadline);
  }

  /** The same for a change to this session, or to any agent. */
  untilInSession<Value>(sessionId: SessionId, probe: Probe<Value>, deadline: Deadline): Promise<Value | undefined> {
    return this.untilAny(probe, deadline, (id) => id === sessionId);
  }

  untilAny<Value>(
    probe: Probe<Value>,
    deadline: Deadline,
    counts = (_: SessionId) => true,
  ): Promise<Value | undefined> {
    const listen = (look: () => void) => {
      const stops = [this.subscribe(look), this.subscribeToSessions((id) => counts(id) && look())];
      return () => stops.forEach((stop) => stop());
    };
    return this.#until(listen, probe, deadline);
  }

  #listenTo(agentIds: readonly AgentId[], look: (changed: AgentId) => void): () => void {
    for (const id of agentIds) this.#waits.add(id, look);
    return () => agentIds.forEach((id) => this.#waits.delete(id, look));
  }

  #until<Value>(
    listen: (look: (changed?: AgentId) => void) => () => void,
    probe: Probe<Value>,
    deadline: Deadline,
  ): Promise<Value | undefined> {
    const first = probe();
    if (first) return Promise.resolve(first);
    return new Promise((resolve, reject) => {
      const finish = (settle: () => void) => {
        unsubscribe();
        stopTimer();
        settle();
      };
      const stopTimer = deadline.onEnd(() => finish(() => resolve(undefined)));
      const unsubscribe = listen((changed) => {
        try {
          const value = probe(changed);
          if (value) finish(() => resolve(value));
        } catch (error) {
          finish(() => reject(error));
        }
      });
    });
  }
}
