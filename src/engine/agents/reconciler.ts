import type { Agent } from '../../core/agent/agent.ts';
import { plan, type Action } from '../../core/agent/plan.ts';
import type { AgentId } from '../../core/names.ts';
import { isDiskFull, Unreachable } from '../../core/passing-errors.ts';
import type { Context } from '../context.ts';
import { changeAgent, recordPendingStop } from '../transitions.ts';
import { WorkQueue } from '../work-queue.ts';
import { LaunchPace } from './launch-pace.ts';
import { Launcher } from './launcher.ts';
import { abandon, archive, dismantle, end, endUnrecorded, remove } from './shutdown.ts';

const SETTINGS_CHECK_MS = 1000;
/** A hold ends at a time of day, which a timer misses if the machine sleeps. */
const HELD_CHECK_MS = 1000;

/** Carries out what `plan` says for each agent's process. */
export class AgentReconciler {
  readonly queue: WorkQueue<AgentId>;
  readonly #launcher: Launcher;
  readonly #pace: LaunchPace;
  #parkAfterMs = Infinity;

  constructor(
    private readonly context: Context,
    launchesAtOnce: number,
  ) {
    this.queue = new WorkQueue(context.clock, {
      reconcile: (id) => this.#reconcile(id),
      backoff: { firstMs: 1000, longestMs: 15_000 },
      onFailure(id, error) {
        if (!(error instanceof Unreachable))
          context.log(`A step of ${context.store.agents.get(id)?.name} failed`, error);
        // No record changes, and a call that is waiting for this step has to learn that it will not come soon.
        if (isDiskFull(error)) context.changes.announce(id);
      },
    });
    this.#launcher = new Launcher(context);
    this.#pace = new LaunchPace(context, launchesAtOnce, (id) => this.queue.wake(id));
  }

  start(): void {
    const { store, changes, settings, clock } = this.context;
    changes.subscribe((id) => {
      this.#pace.noteChange(id);
      this.queue.wake(id);
    });
    const wakeAll = () => store.agents.all().forEach(({ id }) => this.queue.wake(id));
    const readSettings = () => {
      clock.after(SETTINGS_CHECK_MS, readSettings);
      const before = this.#parkAfterMs;
      this.#parkAfterMs = (settings.lastGood().park_after_minutes ?? Infinity) * 60_000;
      if (this.#parkAfterMs !== before) wakeAll();
    };
    readSettings();
    wakeAll();
  }

  async #reconcile(id: AgentId): Promise<number | null> {
    const { context } = this;
    const { store, backlog, clock } = context;
    try {
      recordPendingStop(context, id);
    } catch (error) {
      if (!isDiskFull(error) || backlog.stops.get(id) !== 'ending') throw error;
      await endUnrecorded(context, id);
      return 0;
    }
    const agent = store.agents.get(id);
    const action = agent && plan(agent, clock.now(), { parkAfterMs: this.#parkAfterMs });
    if (!action) return null;
    if (action.type === 'wait') return Math.min(action.until - clock.now(), agent.hold ? HELD_CHECK_MS : Infinity);
    const waitMs = action.type === 'launch' ? this.#pace.admit(agent) : 0;
    if (waitMs === 0) await this.#carryOut(agent, action);
    return waitMs;
  }

  #carryOut(agent: Agent, action: Exclude<Action, { type: 'wait' }>): unknown {
    const { context } = this;
    if (agent.wanted.type === 'deleted' && context.sites.isRemoved(agent)) return abandon(context, agent);
    switch (action.type) {
      case 'record':
        return changeAgent(context, agent.id, action.event);
      case 'launch':
        return this.#launcher.launch(agent);
      case 'end':
        return end(context, agent);
      case 'archive':
        return archive(context, agent);
      case 'dismantle':
        return dismantle(context, agent);
      case 'remove':
        return remove(context, agent);
    }
  }
}
