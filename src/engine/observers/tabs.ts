import type { Agent, Tab } from '../../core/agent/agent.ts';
import { isInTransition, isServing } from '../../core/agent/state.ts';
import { messageOf } from '../../core/errors.ts';
import type { AgentId, SessionId } from '../../core/names.ts';
import { Serial } from '../../core/serial.ts';
import { shellLine } from '../../core/shell-words.ts';
import { sleep } from '../../ports/clock.ts';
import type { Deadline } from '../../ports/deadline.ts';
import { TerminalError } from '../../ports/desktop.ts';
import type { Context } from '../context.ts';
import { tellAgent } from '../transitions.ts';
import { WorkQueue } from '../work-queue.ts';
import { refreshBestEffort } from './refresh.ts';

/** A tab that still does not open after these gets a warning, and waits for the user to ask for it. */
const RETRY_DELAYS_MS = [250, 750];
/** How long after a link is back its tabs may still be reconnecting. */
const REATTACH_MS = 15_000;

/** iTerm2 warns of a tab that closes at once, so a launch that may still fail gets none. */
const isTabDue = (agent: Agent | undefined): boolean =>
  Boolean(agent?.terminal?.isTabDue && (isServing(agent) || agent.requests.length > 0));

const attachHint = ({ terminal }: Agent): string =>
  `To see it in any terminal, run: ${shellLine(terminal?.attachCommand ?? [])}`;

/** Gives each agent a tab in its session's window. */
export class Tabs {
  readonly #queue: WorkQueue<AgentId>;
  /** A session's first tab makes its window, so its tabs open in order. */
  readonly #windows = new Serial<SessionId>();
  /** A refusal that only the user can lift. Asking again would only bring up more prompts. */
  #refusal: { terminal: Tab['terminal']; error: TerminalError } | null = null;

  constructor(private readonly context: Context) {
    this.#queue = new WorkQueue(context.clock, {
      reconcile: async (id) => {
        if (isTabDue(context.store.agents.get(id))) await this.#present(id, { focus: false });
        return null;
      },
      backoff: { firstMs: 1000, longestMs: 30_000 },
      onFailure: (_, error) => context.log('A tab was not recorded', error),
    });
  }

  start(): void {
    const { store, changes } = this.context;
    const attend = (id: AgentId) => isTabDue(store.agents.get(id)) && this.#queue.wake(id);
    changes.subscribe(attend);
    for (const { id } of store.agents.all()) attend(id);
  }

  async opened(id: AgentId, deadline: Deadline): Promise<void> {
    const { store, changes } = this.context;
    const isOver = await changes.until([id], () => !store.agents.get(id)?.terminal?.isTabDue, deadline);
    if (!isOver && !store.agents.get(id)?.warnings.tab) this.#warnStillOpening(id);
  }

  async show(id: AgentId): Promise<void> {
    this.#refusal = null;
    this.#warnStillOpening(id);
    await this.#present(id, { focus: true });
  }

  /** Forgets the tabs that the user has closed. */
  async refresh(agents: Agent[]): Promise<void> {
    const { context } = this;
    const { sites, clock } = context;
    const shown = agents.filter(
      (agent) => agent.terminal?.tab && !isInTransition(agent) && sites.upForMs(agent) > REATTACH_MS,
    );
    await refreshBestEffort(clock, shown, async (host) => {
      const sightings = await sites.at({ host }).place.observe();
      for (const { id, terminal } of shown)
        if (terminal?.tab && sightings.get(id)?.attached === false)
          tellAgent(context, id, { type: 'tab_closed', tabId: terminal.tab.id });
    });
  }

  async #present(id: AgentId, { focus }: { focus: boolean }): Promise<void> {
    const { store, settings, desktop } = this.context;
    const sessionId = store.agents.get(id)?.sessionId;
    if (!sessionId) return;
    let problem: string | null = null;
    try {
      const terminal = await desktop.chooseTerminal();
      if (terminal) {
        await this.#windows.run(sessionId, async () => {
          const tab = await this.#withRetries(terminal, () => this.#ensureTab(terminal, id));
          if (focus && tab) await desktop.focus(tab);
        });
      } else if (settings.lastGood().tabs === 'auto') {
        problem = 'It has no tab, since neither iTerm2 nor kitty is available.';
      } else if (focus) {
        problem = 'Tabs are off in config.json.';
      }
    } catch (error) {
      problem = `Its tab could not be opened: ${messageOf(error).replace(/\.?$/, '.')}`;
    }
    const agent = store.agents.get(id);
    if (agent)
      tellAgent(this.context, id, { type: 'tab_attempt_ended', warning: problem && `${problem} ${attachHint(agent)}` });
  }

  async #withRetries<Result>(terminal: Tab['terminal'], attempt: () => Promise<Result>): Promise<Result> {
    for (let failures = 0; ; failures++) {
      if (this.#refusal?.terminal === terminal) throw this.#refusal.error;
      try {
        return await attempt();
      } catch (error) {
        const delayMs = RETRY_DELAYS_MS[failures];
        if (error instanceof TerminalError && error.permanent) this.#refusal = { terminal, error };
        else if (delayMs === undefined) throw error;
        else await sleep(this.context.clock, delayMs);
      }
    }
  }

  async #ensureTab(terminal: Tab['terminal'], id: AgentId): Promise<Tab | null> {
    const { store, sites, desktop } = this.context;
    const agent = store.agents.get(id);
    if (!agent?.terminal) return null;
    const { tab: known, attachCommand } = agent.terminal;
    if (known?.terminal === terminal && (await desktop.isOpen(known))) return known;
    const { place } = sites.at(agent);
    const viewers = () => place.viewers(id);
    // An attempt that seemed to fail may have opened one after all.
    if (agent.terminal.isTabDue && (await viewers()).length > 0) return null;
    const tab = await desktop.openTab(terminal, {
      agent,
      attachCommand,
      isAsking: Boolean(store.agents.get(id)?.requests.length),
      siblings: store.agents
        .inSession(agent.sessionId)
        .flatMap((other) => (other.terminal?.tab?.terminal === terminal ? other.terminal.tab.id : [])),
      viewers,
      onWaiting: (advice) => this.#warnStillOpening(id, advice),
    });
    tellAgent(this.context, id, { type: 'tab_opened', tab });
    return tab;
  }

  #warnStillOpening(id: AgentId, ...advice: string[]): void {
    const agent = this.context.store.agents.get(id);
    if (!agent?.terminal) return;
    const warning = ['Its tab is still opening.', ...advice, attachHint(agent)].join(' ');
    tellAgent(this.context, id, { type: 'warned', topic: 'tab', warning });
  }
}
