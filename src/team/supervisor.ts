import type { Agent } from '../domain/agent.ts';
import type { AgentId } from '../domain/names.ts';
import { patiently, within, type Patience } from '../domain/patience.ts';
import { isStarting } from '../domain/status.ts';
import { poll } from '../host/poll.ts';
import type { Pane } from '../host/tmux.ts';
import { handleExit } from './exits.ts';
import { changeAgent } from './roster.ts';
import { finishClosing } from './sessions.ts';
import { StartupWatch } from './startup-watch.ts';
import { beginLaunch, finishStep } from './steps.ts';
import type { Team } from './team.ts';

/** While any agent is starting, or is not listening. */
const ALERT_MS = 200;
/** A safety net: a death normally shows at once, as a poll that hangs up. */
const CALM_MS = 15_000;
/** After a step failed for a reason that may pass, such as a full disk. */
const RETRY_MS = 5000;
const VERIFY_MS = 2000;
const CATCH_UP_MS = 1500;

const isLaunched = (agent: Agent): boolean => agent.step === null && agent.run !== null;

/** Keeps the records true to what is running, and carries out the steps that no call is attending to. */
export class Supervisor {
  readonly #startup: StartupWatch;
  readonly #advancing = new Set<AgentId>();
  readonly #checks = new Set<Promise<void>>();
  #next: { at: number; timer: NodeJS.Timeout } | null = null;

  constructor(private readonly team: Team) {
    this.#startup = new StartupWatch(team);
  }

  /** Resolves once every agent's status is true. Steps that the last daemon left go on in the background. */
  async start(): Promise<void> {
    const { store, changes, listeners } = this.team;
    listeners.onHangUp = () => this.#checkWithin(ALERT_MS);
    changes.subscribe((id) => this.#advance(id));
    await this.#check();
    // What happened while there was no daemon is still in the bridges' outboxes.
    const hasReported = (agent: Agent) => agent.status !== 'ACTIVE' || !isLaunched(agent) || listeners.has(agent);
    await poll(async () => store.agents.all().every(hasReported), CATCH_UP_MS);
    for (const { id } of store.agents.all()) this.#advance(id);
    for (const session of store.sessions.all().filter(({ closing }) => closing)) {
      finishClosing(this.team, session.id).catch((error: unknown) =>
        this.team.log(`Session ${session.name} was not deleted`, error),
      );
    }
  }

  /** Looks now at any agent that may have died unnoticed, so that a status is not a moment behind. */
  async verify(patience: Patience): Promise<void> {
    const { store, listeners } = this.team;
    const isDoubtful = (agent: Agent) => agent.status === 'ACTIVE' && isLaunched(agent) && !listeners.has(agent);
    if (!store.agents.all().some(isDoubtful)) return;
    await patiently(Promise.all([...this.#checks, this.#check()]), within(patience, VERIFY_MS));
  }

  #advance(id: AgentId): void {
    const { team } = this;
    const agent = team.store.agents.get(id);
    if (!agent) return;
    if (isLaunched(agent) && isStarting(agent.status)) this.#checkWithin(ALERT_MS);
    if ((!agent.step && !agent.wanted) || this.#advancing.has(id)) return;
    this.#advancing.add(id);
    const again = (delayMs: number) => {
      this.#advancing.delete(id);
      setTimeout(() => this.#advance(id), delayMs).unref();
    };
    team.steps
      .run(id, async () => {
        const current = team.store.agents.get(id);
        if (current?.wanted && !current.step) {
          changeAgent(team, id, (woken) => (woken.status === 'STOPPED' ? beginLaunch(woken) : (woken.wanted = false)));
        }
        await finishStep(team, id);
        const step = team.store.agents.get(id)?.step;
        return step?.type === 'launch' ? step.notBefore - Date.now() : 0;
      })
      .then(again, (error: unknown) => {
        team.log(`A step of ${agent.name} failed`, error);
        again(RETRY_MS);
      });
  }

  #checkWithin(ms: number): void {
    const at = Date.now() + ms;
    if (this.#next && this.#next.at <= at) return;
    clearTimeout(this.#next?.timer);
    const timer = setTimeout(() => {
      this.#next = null;
      void this.#check({ routine: ms >= CALM_MS });
    }, ms);
    this.#next = { at, timer: timer.unref() };
  }

  #check({ routine = false } = {}): Promise<void> {
    const check = this.#examineAll(routine).finally(() => this.#checks.delete(check));
    this.#checks.add(check);
    return check;
  }

  async #examineAll(routine: boolean): Promise<void> {
    const { store, listeners, runner, steps, log } = this.team;
    try {
      const launched = store.agents.all().filter(isLaunched);
      const doubtful = launched.filter((agent) => routine || !listeners.has(agent));
      this.#startup.keepOnly(doubtful.flatMap(({ run }) => run?.id ?? []));
      if (launched.length > 0) this.#checkWithin(launched.every((agent) => listeners.has(agent)) ? CALM_MS : ALERT_MS);
      const free = doubtful.filter(({ id }) => !steps.isBusy(id));
      if (free.length === 0) return;
      const panes = await (await runner.machine.tmux()).panes();
      await Promise.all(free.map((agent) => steps.run(agent.id, () => this.#examine(agent, panes.get(agent.id)))));
    } catch (error) {
      log('The agents could not be checked', error);
      this.#checkWithin(RETRY_MS);
    }
  }

  async #examine(listed: Agent, pane: Pane | undefined): Promise<void> {
    const agent = this.team.store.agents.get(listed.id);
    // The listing says nothing about a run that began after it.
    if (!agent || !isLaunched(agent) || agent.run?.id !== listed.run?.id) return;
    if (!pane || pane.exit) await handleExit(this.team, agent, pane);
    else if (isStarting(agent.status)) await this.#startup.inspect(agent, pane);
  }
}
