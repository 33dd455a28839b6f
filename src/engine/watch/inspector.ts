import { runOf, type Agent } from '../../core/agent/agent.ts';
import { watchedRun } from '../../core/agent/observations.ts';
import { hasLeftScreen, isAnsweredOnScreen, type Answer, type Request } from '../../core/agent/request.ts';
import type { Run } from '../../core/agent/run.ts';
import type { AgentId } from '../../core/names.ts';
import { isDiskFull, Unreachable } from '../../core/passing-errors.ts';
import type { Sighting } from '../../ports/place.ts';
import type { Context } from '../context.ts';
import { recordUnsent } from '../reports.ts';
import { recordPendingStop, tellAgent } from '../transitions.ts';
import { WorkQueue } from '../work-queue.ts';
import { DialogReader, needsLook } from './dialog-reader.ts';
import { StartupReader, type Verdicts } from './startup-reader.ts';

/** What is remembered of one run between two looks. */
interface Case {
  runId: string;
  /** The last sighting, until it has been acted on. Null if the terminal was gone. */
  sighting?: Sighting | null;
  startup: StartupReader;
  dialogs: DialogReader;
}

const answeredOnScreen = ({ requests }: Agent): Request | undefined =>
  requests.find((request) => request.answer && isAnsweredOnScreen(request));

/** Finds out what a program does not report: that it has ended, or what its screen is asking. It also enters answers. */
export class Inspector {
  readonly queue: WorkQueue<AgentId>;
  readonly #cases = new Map<AgentId, Case>();
  readonly #verdicts: Verdicts = new Map();

  constructor(private readonly context: Context) {
    this.queue = new WorkQueue(context.clock, {
      reconcile: (id) => this.#reconcile(id),
      backoff: { firstMs: 500, longestMs: 30_000 },
      onFailure: (_, error) =>
        error instanceof Unreachable || isDiskFull(error) || context.log('An agent could not be inspected', error),
    });
  }

  start(): void {
    const { store, changes } = this.context;
    const attend = (id: AgentId) => {
      const agent = store.agents.get(id);
      if (!agent || runOf(agent)?.id !== this.#cases.get(id)?.runId) this.#cases.delete(id);
      if (agent && (answeredOnScreen(agent) ?? needsLook(agent))) this.queue.wake(id);
    };
    changes.subscribe(attend);
    for (const { id } of store.agents.all()) attend(id);
  }

  /** `listed` is the agent as it was before the look, which says nothing about a later run. It never rejects. */
  async sighted(listed: Agent, sighting: Sighting | undefined): Promise<void> {
    const { id } = listed;
    const agent = this.context.store.agents.get(id);
    const run = agent && watchedRun(agent);
    if (!run || run.id !== runOf(listed)?.id) return;
    const hasEnded = !sighting || sighting.exit !== null;
    if (!hasEnded && agent.seen.phase !== 'starting') return;
    this.#caseOf(id, run).sighting = sighting ?? null;
    await (hasEnded ? this.queue.step(id) : this.queue.join(id)).catch(() => {});
  }

  /** At the last look its setup_command was running, so its program was not. */
  isSettingUp({ id }: Agent): boolean {
    return this.#cases.get(id)?.startup.isSettingUp ?? false;
  }

  #caseOf(id: AgentId, run: Run): Case {
    let known = this.#cases.get(id);
    if (known?.runId !== run.id) {
      const { context } = this;
      known = {
        runId: run.id,
        startup: new StartupReader(context, this.#verdicts),
        dialogs: new DialogReader(context),
      };
      this.#cases.set(id, known);
    }
    return known;
  }

  async #reconcile(id: AgentId): Promise<number | null> {
    recordPendingStop(this.context, id);
    const agent = this.context.store.agents.get(id);
    const run = agent && watchedRun(agent);
    if (!run) return null;
    const known = this.#caseOf(id, run);
    const { sighting } = known;
    if (sighting === null || sighting?.exit) {
      await this.#recordExit(agent, run, sighting);
      return null;
    }
    delete known.sighting;
    // The daemon that was given this answer may have died before it pressed a key.
    const request = answeredOnScreen(agent);
    if (request?.answer) {
      await this.#enterAnswer(agent, run, request, request.answer);
      return 0;
    }
    if (agent.seen.phase !== 'starting') return known.dialogs.look(agent);
    if (sighting) await known.startup.look(agent, run, sighting);
    return null;
  }

  async #recordExit(agent: Agent, run: Run, sighting: Sighting | null): Promise<void> {
    const { context } = this;
    const { id } = agent;
    try {
      await recordUnsent(context, id);
      const { loss } = context.sites.at(agent).place;
      const exit = sighting?.exit
        ? { ...sighting.exit, ...(await context.sites.programOf(agent).explainExit(id)) }
        : loss
          ? { code: null, signal: null, output: '', cause: null, loss }
          : null;
      tellAgent(context, id, { type: 'exited', runId: run.id, exit });
    } catch (error) {
      if (isDiskFull(error) && context.store.agents.withRun(run.id)) {
        context.backlog.exits.add(run.id);
        context.changes.announce(id);
      }
      throw error;
    }
  }

  async #enterAnswer(agent: Agent, run: Run, request: Request, answer: Answer): Promise<void> {
    const { context } = this;
    const record = (outcome: 'answered' | 'elsewhere' | 'failed') =>
      tellAgent(context, agent.id, { type: 'answer_entered', requestId: request.id, outcome });
    let wasUsed: boolean;
    try {
      const isGone = request.onScreen?.elicitation !== undefined && hasLeftScreen(request, run);
      wasUsed = !isGone && (await context.sites.programOf(agent).enterAnswer(run.id, request, answer));
    } catch (error) {
      // Without a link the answer stays stored, and is entered when the host is back.
      if (!(error instanceof Unreachable)) record('failed');
      throw error;
    }
    record(wasUsed ? 'answered' : 'elsewhere');
  }
}
