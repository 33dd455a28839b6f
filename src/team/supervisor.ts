import type { Agent } from '../core/agent/agent.ts';
import { isStarting } from '../core/agent/status.ts';
import type { AgentId } from '../core/names.ts';
import { Serial } from '../core/serial.ts';
import type { Session } from '../core/session.ts';
import { forAtMost, patiently, within, type Patience } from '../host/patience.ts';
import { poll } from '../host/poll.ts';
import { Unreachable } from '../host/ssh-errors.ts';
import type { Pane } from '../host/tmux.ts';
import { isDiskFull } from '../store/disk-full.ts';
import { handleExit } from './exits.ts';
import { recordStop, unlessDiskFull } from './full-disk.ts';
import { LaunchPace } from './launch-pace.ts';
import { changeAgent } from './roster.ts';
import { finishClosing } from './sessions.ts';
import { StartupWatch } from './startup-watch.ts';
import { beginLaunch, finishStep } from './steps.ts';
import type { Team } from './team.ts';
import { surveyTerminals } from './terminals.ts';
import { hearUnsent } from './unsent-events.ts';

/** While any agent is starting, or is not listening. */
const ALERT_MS = 200;
/** A safety net: a death normally shows at once, as a poll that hangs up. */
const CALM_MS = 15_000;
/** After a step failed for a reason that may pass, such as a full disk. */
const RETRY_MS = { first: 1000, longest: 15_000 };
/** Starts are slower in a crowd, and each look costs processes, so the looks are further apart, up to this. */
const CROWD_MS = 1000;
const VERIFY_MS = 2000;
const EXAMINE_MS = 1000;
const CATCH_UP_MS = 3000;

const isLaunched = (agent: Agent): boolean => agent.step === null && agent.run !== null;

/** Keeps the records true to what is running, and carries out the steps that no call is attending to. */
export class Supervisor {
  readonly #startup: StartupWatch;
  readonly #pace: LaunchPace;
  readonly #advancing = new Set<AgentId>();
  /** Each host is looked at by itself, so a slow one holds up no other. */
  readonly #checks = new Serial<string | null>();
  readonly #findings = new Map<string | null, string[]>();
  #lookedAt = 0;
  #next: { at: number; timer: NodeJS.Timeout } | null = null;

  constructor(private readonly team: Team) {
    this.#startup = new StartupWatch(team);
    this.#pace = new LaunchPace(team);
  }

  /** Resolves once every agent's status is true. Steps that the last daemon left go on in the background. */
  async start(): Promise<void> {
    const { store, changes, listeners } = this.team;
    listeners.onHangUp = () => this.#checkWithin(ALERT_MS);
    changes.subscribe((id) => this.#advance(id));
    await this.catchUp(null);
    for (const { id } of store.agents.all()) this.#advance(id);
    this.resumeClosing((session) => this.team.hosts.isRemoved(session));
  }

  resumeClosing(isDue: (session: Session) => boolean): void {
    for (const session of this.team.store.sessions.all().filter((each) => each.closing && isDue(each))) {
      finishClosing(this.team, session.id).catch((error: unknown) =>
        this.team.log(`Session ${session.name} was not deleted`, error),
      );
    }
  }

  /** After a time without a daemon or a link, looks at a host's agents and hears what their bridges have kept. */
  async catchUp(host: string | null): Promise<void> {
    // An empty entry has the next status wait for the survey, which no other call needs.
    if (host === null) this.#findings.set(host, []);
    void this.survey(host);
    await this.#check(host);
    this.#checkWithin(ALERT_MS);
    const starting = this.#silentOn(host).filter(({ status }) => isStarting(status));
    await Promise.allSettled(starting.map((agent) => hearUnsent(this.team, agent)));
    const isAwaited = ({ status, run }: Agent) => status === 'ACTIVE' && !run?.unheard;
    // One that was starting may be in a turn by now, unless the look above found it at a dialog or in its set-up.
    const mayHaveStarted = (agent: Agent) =>
      isStarting(agent.status) &&
      this.team.store.requests.countOpen(agent.id) === 0 &&
      !this.#startup.isSettingUp(agent);
    await poll(
      async () => !this.#silentOn(host).some((agent) => isAwaited(agent) || mayHaveStarted(agent)),
      CATCH_UP_MS,
    );
    for (const { id } of this.#silentOn(host).filter(isAwaited))
      unlessDiskFull(() => changeAgent(this.team, id, ({ run }) => run && (run.unheard = !run.exiting)));
    this.resumeClosing((session) => session.host === host);
  }

  /** Looks now at any agent on this machine that may have died unnoticed, so that a status is not a moment behind. */
  async verify(patience: Patience): Promise<void> {
    if (this.#findings.size > 0)
      await patiently(
        Promise.all([...this.#findings.keys()].map((host) => this.survey(host))),
        within(patience, VERIFY_MS),
      );
    if (!this.#silentOn(null).some(({ status }) => status === 'ACTIVE')) return;
    await patiently(this.#check(null), within(patience, VERIFY_MS));
  }

  /** What the user should know of the hosts' tmux servers. */
  get warnings(): string[] {
    return [...this.#findings.values()].flat();
  }

  /** Looks for agents that no record knows, and for a tmux that was upgraded. It never throws. */
  async survey(host: string | null): Promise<void> {
    try {
      const warnings = await surveyTerminals(this.team, host);
      if (warnings.length > 0) this.#findings.set(host, warnings);
      else this.#findings.delete(host);
    } catch (error) {
      this.#findings.delete(host);
      if (!(error instanceof Unreachable)) this.team.log('The terminals could not be surveyed', error);
    }
  }

  #launchedOn(host: string | null): Agent[] {
    return this.team.store.agents.all().filter((agent) => agent.host === host && isLaunched(agent));
  }

  #silentOn(host: string | null): Agent[] {
    return this.#launchedOn(host).filter((agent) => !this.team.listeners.has(agent));
  }

  #advance(id: AgentId, retryMs = RETRY_MS.first): void {
    const { team } = this;
    const agent = team.store.agents.get(id);
    if (!agent) return;
    if (isLaunched(agent) && isStarting(agent.status)) this.#checkWithin(ALERT_MS);
    if ((!agent.step && !agent.wanted) || this.#advancing.has(id)) return;
    if (agent.step && team.hosts.upFor(agent) === null) return;
    this.#advancing.add(id);
    const again = (delayMs: number, nextRetryMs?: number) => {
      this.#advancing.delete(id);
      setTimeout(() => this.#advance(id, nextRetryMs), delayMs).unref();
    };
    const advanceInTurn = async () => {
      const current = team.store.agents.get(id);
      if (current?.wanted && !current.step) {
        changeAgent(team, id, (woken) => (woken.status === 'STOPPED' ? beginLaunch(woken) : (woken.wanted = false)));
      }
      await finishStep(team, id);
      const step = team.store.agents.get(id)?.step;
      return step?.type === 'launch' ? step.notBefore - Date.now() : 0;
    };
    this.#pace
      .admit(agent)
      .then(() => team.steps.run(id, advanceInTurn))
      .then(again, (error: unknown) => {
        team.log(`A step of ${agent.name} failed`, error);
        again(team.hosts.upFor(agent) === null ? 0 : retryMs, Math.min(retryMs * 2, RETRY_MS.longest));
      });
  }

  #checkWithin(ms: number): void {
    const at = Date.now() + ms;
    if (this.#next && this.#next.at <= at) return;
    clearTimeout(this.#next?.timer);
    const timer = setTimeout(() => {
      this.#next = null;
      this.#checkAll({ routine: ms >= CALM_MS });
    }, ms);
    this.#next = { at, timer: timer.unref() };
  }

  #checkAll({ routine }: { routine: boolean }): void {
    const { store, listeners, hosts } = this.team;
    // An agent that cannot be seen is left alone: nothing is known of it, least of all that it has died.
    const launched = store.agents.all().filter((agent) => isLaunched(agent) && hosts.upFor(agent) !== null);
    const silent = launched.filter((agent) => !listeners.has(agent));
    this.#startup.keepOnly(silent.flatMap(({ run }) => run?.id ?? []));
    if (launched.length > 0) this.#checkWithin(silent.length > 0 ? ALERT_MS : CALM_MS);
    const isCrowd = silent.length > 1 && silent.every(({ status }) => isStarting(status));
    if (isCrowd && Date.now() - this.#lookedAt < Math.min(ALERT_MS * silent.length, CROWD_MS)) return;
    this.#lookedAt = Date.now();
    for (const host of new Set((routine ? launched : silent).map((agent) => agent.host))) {
      if (!this.#checks.isBusy(host)) void this.#check(host, { routine });
    }
  }

  #check(host: string | null, { routine = false } = {}): Promise<void> {
    const { store, hosts, steps, log } = this.team;
    const examineAll = async () => {
      const doubtful = routine ? this.#launchedOn(host) : this.#silentOn(host);
      const awaitsRoom = ({ run }: Agent) => store.isFull() && run && store.backlog.exits.has(run.id);
      const free = doubtful.filter((agent) => !steps.isBusy(agent.id) && !awaitsRoom(agent));
      if (free.length === 0) return;
      if (host !== null) await hosts.checkBridgeSocket(host);
      const panes = await (await hosts.runner({ host }).machine.tmux()).panes();
      const examined = free.map((agent) => steps.run(agent.id, () => this.#examine(agent, panes.get(agent.id))));
      // Ending one agent's processes, or asking why its mod is silent, must not delay news of the next death.
      await patiently(Promise.all(examined.map((each) => each.catch(report))), forAtMost(EXAMINE_MS));
    };
    const report = (error: unknown) =>
      error instanceof Unreachable || isDiskFull(error) || log('The agents could not be checked', error);
    return this.#checks.run(host, () => examineAll().catch((error: unknown) => void report(error)));
  }

  async #examine(listed: Agent, pane: Pane | undefined): Promise<void> {
    const { store, changes } = this.team;
    recordStop(this.team, listed.id);
    const agent = store.agents.get(listed.id);
    // The listing says nothing about a run that began after it.
    if (!agent || !isLaunched(agent) || agent.run?.id !== listed.run?.id) return;
    if (pane && !pane.exit) return isStarting(agent.status) ? this.#startup.inspect(agent, pane) : undefined;
    const noteIfUnrecorded = () => {
      const run = store.agents.get(agent.id)?.run;
      if (!store.isFull() || !run || run.id !== agent.run?.id) return;
      store.backlog.exits.add(run.id);
      changes.announce(agent.id);
    };
    noteIfUnrecorded();
    await handleExit(this.team, agent, pane).finally(noteIfUnrecorded);
  }
}
