import type { AgentEvent } from '../core/agent/events.ts';
import { messageOf } from '../core/errors.ts';
import { Unreachable } from '../core/passing-errors.ts';
import type { Deadline } from '../ports/deadline.ts';
import type { Connection, Connector, Site } from '../ports/site.ts';
import type { Context } from './context.ts';
import type { Located } from './sites.ts';
import { changeAgent, unlessDiskFull } from './transitions.ts';
import { WorkQueue } from './work-queue.ts';

/** A host that was reached for a session which was then not made is let go after this. */
const UNUSED_MS = 60_000;
const FIRST_CONTACT_MS = 1500;

/** Keeps a link up to each host that a session is on, and keeps its agents' `contact` true. */
export class HostLinks {
  readonly #queue: WorkQueue<string>;
  readonly #connections = new Map<string, { connection: Connection; caughtUp: Promise<void> }>();
  readonly #keptUntil = new Map<string, number>();
  /** What each host's agents were last told. It is kept here too, since a full disk may keep it from their records. */
  readonly #news = new Map<string | null, AgentEvent>();
  readonly #firstContactBy: number;

  /** `catchUp` resolves once a host's programs have had their time to report. */
  constructor(
    private readonly context: Context,
    private readonly connector: Connector,
    private readonly catchUp: (host: string | null) => Promise<void>,
  ) {
    this.#firstContactBy = context.clock.now() + FIRST_CONTACT_MS;
    this.#queue = new WorkQueue(context.clock, {
      reconcile: (host) => this.#reconcile(host),
      backoff: { firstMs: 250, longestMs: 5000 },
      onFailure() {},
    });
  }

  /** Resolves once the status of every agent on this machine is true. */
  async start(): Promise<void> {
    const { store, sites } = this.context;
    for (const host of new Set(store.sessions.all().flatMap((session) => session.host ?? []))) {
      this.#tell(host, { type: 'host_lost', why: messageOf(sites.whyDown({ host })) });
      this.#queue.wake(host);
    }
    await this.catchUp(null);
    this.#tell(null, { type: 'caught_up' });
  }

  /** Gives a new daemon's first connections a moment, so that its first status is not all UNKNOWN. */
  async firstContact(deadline: Deadline): Promise<void> {
    const { store, changes, clock } = this.context;
    if (clock.now() >= this.#firstContactBy) return;
    const remote = store.agents.all().flatMap(({ id, host }) => (host ? id : []));
    const isMade = () => remote.every((id) => store.agents.get(id)?.contact.type !== 'unreachable');
    await changes.until(remote, isMade, deadline.within(this.#firstContactBy - clock.now()));
  }

  /** Like `sites.at`, but tries to connect first. */
  async reach({ host }: Located): Promise<Site> {
    const { sites, clock } = this.context;
    if (host !== null && !sites.isUp({ host })) {
      this.#keptUntil.set(host, clock.now() + UNUSED_MS);
      await this.#queue.join(host);
    }
    return sites.at({ host });
  }

  /** Like `reach`, and then gives the agents of a host that has just been reached their time to report. */
  async hearFrom({ host }: Located): Promise<void> {
    await this.reach({ host });
    if (host !== null) await this.#connections.get(host)?.caughtUp;
  }

  /** For when a session on this host has been deleted. */
  letGoIfUnused({ host }: Located): void {
    if (host === null || this.#isInUse(host)) return;
    this.#keptUntil.delete(host);
    this.#connections.delete(host);
    this.#news.delete(host);
    this.context.sites.forget(host);
    this.connector.forget(host);
  }

  /** Stores what could not be stored while the disk was full. */
  recordContact(): void {
    for (const [host, event] of this.#news) this.#tell(host, event);
  }

  async #reconcile(host: string): Promise<number | null> {
    const { sites, clock } = this.context;
    const keptMs = this.#isInUse(host) ? Infinity : (this.#keptUntil.get(host) ?? 0) - clock.now();
    if (keptMs <= 0) this.letGoIfUnused({ host });
    else if (!sites.isUp({ host })) await this.#connect(host);
    return keptMs > 0 && keptMs < Infinity ? keptMs : null;
  }

  async #connect(host: string): Promise<void> {
    const { sites, log } = this.context;
    const connection = await this.connector.connect(host).catch((error: unknown) => {
      // Nobody is waiting for a host that has no session, so it is not tried again.
      this.#keptUntil.delete(host);
      throw this.#goDown(host, error instanceof Unreachable ? error : new Unreachable(host, messageOf(error)));
    });
    const isCurrent = () => this.#connections.get(host)?.connection === connection;
    sites.markUp(host, connection.site);
    log(`Host ${host} is connected`);
    // Its agents stay UNKNOWN until what they did meanwhile has been heard.
    const caughtUp = this.catchUp(host).then(() => (isCurrent() ? this.#tell(host, { type: 'caught_up' }) : undefined));
    this.#connections.set(host, { connection, caughtUp });
    void connection.lost.then((why) => {
      if (!isCurrent()) return;
      this.#connections.delete(host);
      this.#goDown(host, why);
      this.#queue.wake(host);
    });
  }

  #goDown(host: string, why: Unreachable): Unreachable {
    const { sites, log } = this.context;
    if (why.message !== sites.whyDown({ host })?.message) log(why.message);
    sites.markDown(host, why);
    this.#tell(host, { type: 'host_lost', why: why.message });
    return why;
  }

  #isInUse(host: string): boolean {
    return this.context.store.sessions.all().some((session) => session.host === host);
  }

  #tell(host: string | null, event: AgentEvent): void {
    const { context } = this;
    this.#news.set(host, event);
    for (const agent of context.store.agents.all())
      if (agent.host === host) unlessDiskFull(() => changeAgent(context, agent.id, event));
    if (!context.store.isFull()) this.#news.delete(host);
  }
}
