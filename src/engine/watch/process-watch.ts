import { runOf, type Agent } from '../../core/agent/agent.ts';
import { watchedRun } from '../../core/agent/observations.ts';
import { isServing } from '../../core/agent/state.ts';
import { isDiskFull, Unreachable } from '../../core/passing-errors.ts';
import { sleep } from '../../ports/clock.ts';
import { deadlineIn, type Deadline } from '../../ports/deadline.ts';
import type { Context } from '../context.ts';
import { connectRun, recordUnsent } from '../reports.ts';
import { WorkQueue } from '../work-queue.ts';
import type { Inspector } from './inspector.ts';

/** While any agent is starting, or is not listening. */
const ALERT_MS = 200;
/** A safety net: a death normally shows at once, as a poll that hangs up. */
const CALM_MS = 15_000;
/** Starts are slower in a crowd, and each look costs processes, so the looks are further apart, up to this. */
const CROWD_MS = 1000;
const VERIFY_MS = 2000;
/** One agent that is slow to inspect must not delay news of the next death. */
const INSPECT_MS = 1000;
const CATCH_UP_MS = 3000;
const CATCH_UP_STEP_MS = 25;

const isStillStarting = ({ seen }: Agent): boolean => seen.phase === 'starting';

/** Looks at each host's processes, and hands what it sees to the inspector. A slow host holds up no other. */
export class ProcessWatch {
  readonly #queue: WorkQueue<string | null>;
  readonly #lastLooks = new Map<string | null, { atSilent: number; atAll: number }>();

  constructor(
    private readonly context: Context,
    private readonly inspector: Inspector,
  ) {
    this.#queue = new WorkQueue(context.clock, {
      reconcile: (host) => this.#reconcile(host),
      backoff: { firstMs: ALERT_MS, longestMs: CROWD_MS * 2 },
      onFailure: (_, error) => this.#report(error),
    });
  }

  start(): void {
    const { store, changes, polls } = this.context;
    polls.onHangUp((host) => this.#queue.wake(host, ALERT_MS));
    changes.subscribe((id) => {
      const agent = store.agents.get(id);
      if (agent && watchedRun(agent) && !polls.isListening(agent)) this.#queue.wake(agent.host, ALERT_MS);
    });
  }

  /** After a time without a daemon or a link, gives a host's programs a moment to report what they have kept. */
  async catchUp(host: string | null): Promise<void> {
    const { context } = this;
    await this.#look(host, this.#silentOn(host)).catch((error: unknown) => this.#report(error));
    this.#queue.wake(host, ALERT_MS);
    const starting = this.#silentOn(host).filter(isStillStarting);
    await Promise.allSettled(starting.map(({ id }) => recordUnsent(context, id)));
    // One that was starting may be in a turn by now, unless the look above found it at a dialog or in its set-up.
    const mayReport = (agent: Agent) =>
      isStillStarting(agent)
        ? agent.requests.length === 0 && !this.inspector.isSettingUp(agent)
        : isServing(agent) && agent.contact.type !== 'silent';
    const until = context.clock.awake() + CATCH_UP_MS;
    while (this.#silentOn(host).some(mayReport) && context.clock.awake() < until)
      await sleep(context.clock, CATCH_UP_STEP_MS);
  }

  /** Looks now at any agent on this machine that may have died unnoticed, so that a status is not a moment behind. */
  async verify(deadline: Deadline): Promise<void> {
    const silent = this.#silentOn(null);
    if (!silent.some(isServing)) return;
    await deadline.within(VERIFY_MS).race(this.#look(null, silent).catch((error: unknown) => this.#report(error)));
  }

  async #reconcile(host: string | null): Promise<number | null> {
    const { sites, clock } = this.context;
    const watched = this.#watchedOn(host);
    // An agent that cannot be seen is left alone: nothing is known of it, least of all that it has died.
    if (watched.length === 0 || !sites.isUp({ host })) return null;
    const silent = this.#silentOn(host);
    const now = clock.now();
    const last = this.#lastLooks.get(host) ?? { atSilent: 0, atAll: now };
    this.#lastLooks.set(host, last);
    const isCrowd = silent.length > 1 && silent.every(isStillStarting);
    const gapMs = isCrowd ? Math.min(ALERT_MS * silent.length, CROWD_MS) : 0;
    if (Math.abs(now - last.atAll) >= CALM_MS) {
      last.atAll = now;
      await this.#look(host, watched);
    } else if (Math.abs(now - last.atSilent) >= gapMs) {
      last.atSilent = now;
      await this.#look(host, silent);
    }
    return this.#silentOn(host).length > 0 ? ALERT_MS : Math.max(last.atAll + CALM_MS - clock.now(), ALERT_MS);
  }

  async #look(host: string | null, agents: Agent[]): Promise<void> {
    const { backlog, sites, clock } = this.context;
    const unknown = agents.filter((agent) => !backlog.exits.has(runOf(agent)?.id ?? ''));
    if (unknown.length === 0) return;
    const sightings = await sites.at({ host }).place.observe();
    for (const { id } of unknown) if (sightings.get(id)?.exit === null) connectRun(this.context, id);
    const inspections = unknown.map((agent) => this.inspector.sighted(agent, sightings.get(agent.id)));
    await deadlineIn(clock, INSPECT_MS).race(Promise.all(inspections));
  }

  #watchedOn(host: string | null): Agent[] {
    return this.context.store.agents.onHost(host).filter((agent) => watchedRun(agent));
  }

  #silentOn(host: string | null): Agent[] {
    return this.#watchedOn(host).filter((agent) => !this.context.polls.isListening(agent));
  }

  #report(error: unknown): void {
    if (!(error instanceof Unreachable) && !isDiskFull(error))
      this.context.log('The agents could not be checked', error);
  }
}
