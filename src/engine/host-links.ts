import type { AgentEvent } from '../core/agent/events.ts';
import { needsMachine } from '../core/agent/state.ts';
import { messageOf } from '../core/errors.ts';
import type { AgentId } from '../core/names.ts';
import { Unreachable } from '../core/passing-errors.ts';
import { podOf } from '../core/placement.ts';
import type { Deadline } from '../ports/deadline.ts';
import type { Connection, Connector, Site } from '../ports/site.ts';
import type { Context } from './context.ts';
import type { Located, Machines } from './sites.ts';
import { changeAgent, unlessDiskFull } from './transitions.ts';
import { WorkQueue } from './work-queue.ts';

/** A host that was reached only for a look, or for a session which was then not made, is let go after this. */
const UNUSED_MS = 60_000;
const FIRST_CONTACT_MS = 1500;

/** Keeps a link up to each host that a session or an agent needs, and keeps its agents' `contact` true. */
export class HostLinks implements Machines {
  readonly #queue: WorkQueue<string>;
  readonly #connections = new Map<string, { connection: Connection; caughtUp: Promise<void> }>();
  readonly #keptUntil = new Map<string, number>();
  /** What each host's agents were last told. It is kept here too, since a full disk may keep it from their records. */
  readonly #news = new Map<string | null, AgentEvent>();
  readonly #firstContactBy: number;
  /** The agents that are on another machine than their session, whose links follow their own needs. */
  readonly #placed = new Map<AgentId, { host: string; isNeeded: boolean }>();
  readonly #discarded = new Set<string>();

  /** `catchUp` resolves once a host's programs have had their time to report. */
  constructor(
    private readonly context: Context,
    private readonly connector: Connector,
    private readonly catchUp: (host: string | null) => Promise<void>,
  ) {
    context.sites.machines = this;
    this.#firstContactBy = context.clock.now() + FIRST_CONTACT_MS;
    this.#queue = new WorkQueue(context.clock, {
      reconcile: (host) => this.#reconcile(host),
      backoff: { firstMs: 250, longestMs: 5000 },
      onFailure() {},
    });
  }

  /** Resolves once the status of every agent on this machine is true. */
  async start(): Promise<void> {
    const { store, sites, changes } = this.context;
    for (const host of new Set([...store.sessions.all(), ...store.agents.all()].flatMap((each) => each.host ?? []))) {
      if (this.#isInUse(host)) this.#tell(host, { type: 'host_lost', why: messageOf(sites.whyDown({ host })) });
      this.#queue.wake(host);
    }
    for (const { id } of store.agents.all()) this.#follow(id);
    changes.subscribe((id) => this.#follow(id));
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

  async reach({ host }: Located): Promise<Site> {
    const { sites, clock } = this.context;
    if (host === null) return sites.local;
    this.#discarded.delete(host);
    if (podOf(host) ? !this.#isInUse(host) : !sites.isUp({ host })) this.#keptUntil.set(host, clock.now() + UNUSED_MS);
    if (!sites.isUp({ host })) await this.#queue.join(host);
    // The step that was under way may have been giving the pod back.
    if (!sites.isUp({ host }) && podOf(host)) await this.#queue.join(host);
    return sites.at({ host });
  }

  async discard({ host }: Located): Promise<void> {
    if (host === null || !podOf(host)) return;
    this.#discarded.add(host);
    await this.#queue.step(host);
    if (!this.#discarded.has(host)) throw new Unreachable(host, 'its pod was needed again as it was being removed.');
  }

  /** Like `reach`, and then gives the agents of a host that has just been reached their time to report. */
  async hearFrom({ host }: Located): Promise<void> {
    await this.reach({ host });
    if (host !== null) await this.#connections.get(host)?.caughtUp;
  }

  /** For when a session on this host has been deleted. */
  letGoIfUnused({ host }: Located): void {
    if (host !== null && !this.#isInUse(host)) this.#letGo(host);
  }

  #letGo(host: string): void {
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

  #follow(id: AgentId): void {
    const { store } = this.context;
    const [agent, known] = [store.agents.get(id), this.#placed.get(id)];
    const host =
      known?.host ?? (agent?.host && store.sessions.find(agent.sessionId)?.host !== agent.host && agent.host);
    if (!host) return;
    const isNeeded = agent !== undefined && needsMachine(agent);
    if (agent) this.#placed.set(id, { host, isNeeded });
    else this.#placed.delete(id);
    if (isNeeded) this.#keptUntil.delete(host);
    if (!agent && this.#discarded.delete(host)) return;
    if (!agent || isNeeded !== known?.isNeeded) this.#queue.hurry(host);
  }

  async #reconcile(host: string): Promise<number | null> {
    const { sites, clock } = this.context;
    const forGood = this.#discarded.has(host);
    const keptMs = this.#isInUse(host) ? Infinity : (this.#keptUntil.get(host) ?? 0) - clock.now();
    if (keptMs > 0 && !forGood) {
      if (!sites.isUp({ host })) await this.#connect(host);
      return keptMs < Infinity ? keptMs : null;
    }
    const pod = podOf(host);
    // A step that asked for the pod may be taking long.
    const idleMs = this.#connections.get(host)?.connection.idleMs?.() ?? Infinity;
    if (pod && !forGood && this.#keptUntil.has(host) && idleMs < UNUSED_MS) return UNUSED_MS - idleMs;
    const isRemoved = sites.isRemoved({ host });
    this.#letGo(host);
    if (!pod || !this.context.store.agents.get(pod.agentId) || (isRemoved && !forGood)) return null;
    // With no process, there is nothing to be out of touch with.
    if (!forGood) this.#tell(host, { type: 'caught_up' });
    await this.connector.release?.(host, { forGood }).catch((error: unknown) => {
      throw this.#goDown(host, error);
    });
    return null;
  }

  async #connect(host: string): Promise<void> {
    const { sites, log } = this.context;
    const connection = await this.connector.connect(host).catch((error: unknown) => {
      // Nobody is waiting for a host that has no session, so it is not tried again. A pod may just be slow to come.
      if (podOf(host) && this.#keptUntil.has(host)) this.#keptUntil.set(host, this.context.clock.now() + UNUSED_MS);
      else this.#keptUntil.delete(host);
      throw this.#goDown(host, error);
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

  #goDown(host: string, error: unknown): Unreachable {
    const { sites, log } = this.context;
    const why = error instanceof Unreachable ? error : new Unreachable(host, messageOf(error));
    if (why.message !== sites.whyDown({ host })?.message) log(why.message);
    sites.markDown(host, why);
    this.#tell(host, { type: 'host_lost', why: why.message });
    return why;
  }

  #isInUse(host: string): boolean {
    const { sessions, agents } = this.context.store;
    const pod = podOf(host);
    const owner = pod && agents.get(pod.agentId);
    if (pod) return Boolean(owner && needsMachine(owner));
    return sessions.all().some((session) => session.host === host) || agents.onHost(host).length > 0;
  }

  #tell(host: string | null, event: AgentEvent): void {
    const { context } = this;
    this.#news.set(host, event);
    for (const agent of context.store.agents.onHost(host)) unlessDiskFull(() => changeAgent(context, agent.id, event));
    if (!context.store.isFull()) this.#news.delete(host);
  }
}
