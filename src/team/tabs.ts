import { setTimeout as sleep } from 'node:timers/promises';
import { warn, type Agent } from '../core/agent/agent.ts';
import { messageOf, operationError } from '../core/errors.ts';
import type { AgentId, SessionId } from '../core/names.ts';
import { Serial } from '../core/serial.ts';
import { forAtMost, patiently, type Patience } from '../host/patience.ts';
import { poll } from '../host/poll.ts';
import { shellLine } from '../host/shell-words.ts';
import { chooseTerminal, createTerminal } from '../tabs/choose-terminal.ts';
import { TerminalError, type Terminal, type TerminalKind } from '../tabs/terminal.ts';
import { glanceAt } from './glance.ts';
import { changeAgent } from './roster.ts';
import { tabCommand, tabScriptOf } from './tab-command.ts';
import type { Team } from './team.ts';

const RETRY_DELAYS_MS = [250, 750];
const ATTACH_MS = 5000;
/** The tab of an agent that is asking something attaches only once nobody is typing. */
const ATTACH_AFTER_TYPING_MS = 30_000;
/** How long after a link is back its tabs may still be reconnecting. */
const REATTACH_MS = 15_000;
const CLOSE_MS = 3000;
/** How long a clear or delete waits for a terminal program that does not answer. */
const CLOSE_PATIENCE_MS = 10_000;

/** Gives each agent a tab in its session's window. A tab is only a view: no failure here stops an agent. */
export class Tabs {
  readonly #terminals = new Map<TerminalKind, Terminal>();
  /** A session's first tab makes its window, so its tabs open in order. */
  readonly #windows = new Serial<SessionId>();
  readonly #opening = new Set<AgentId>();
  /** A refusal that only the user can lift. Asking again would only bring up more prompts. */
  #refusal: { kind: TerminalKind; error: TerminalError } | null = null;

  constructor(private readonly team: Team) {}

  start(): void {
    this.team.changes.subscribe((id) => this.#openIfDue(id));
    for (const { id } of this.team.store.agents.all()) this.#openIfDue(id);
  }

  async opened(id: AgentId, patience: Patience): Promise<void> {
    const { store, changes } = this.team;
    if (await changes.until([id], () => !store.agents.get(id)?.tabDue, patience)) return;
    this.#update(id, (agent) => (agent.warnings.tab ??= stillOpening(agent)));
  }

  async show(id: AgentId): Promise<void> {
    this.#refusal = null;
    this.#update(id, (agent) => warn(agent, 'tab', stillOpening(agent)));
    await this.#present(id, { focus: true });
  }

  /** The terminal that a new tab would open in, or null if there is none. */
  async chosenTerminal(): Promise<Terminal | null> {
    const setting = this.team.settings.lastGood().tabs;
    const env = setting === 'auto' ? (await this.team.hosts.local.machine.login({ maxAgeMs: Infinity })).env : {};
    const kind = await chooseTerminal({ setting, env, platform: process.platform });
    return kind && this.#terminal(kind);
  }

  /** Call it after the tmux session has ended, which closes the tab by itself in most cases. */
  async close(id: AgentId): Promise<void> {
    const { machine } = this.team.hosts.local;
    await machine.host.remove(tabScriptOf(machine, id));
    const tab = this.team.store.agents.get(id)?.tab;
    if (!tab) return;
    const closing = (async () => {
      const terminal = await this.#terminal(tab.terminal);
      await terminal.close(tab.id);
      return (await poll(async () => !(await terminal.list()).includes(tab.id), CLOSE_MS)) ?? false;
    })();
    // A terminal that cannot be asked says nothing about the tab, whose command has ended.
    const closed = await patiently(closing, forAtMost(CLOSE_PATIENCE_MS)).catch((error: unknown) =>
      this.team.log('A tab could not be checked', error),
    );
    if (closed === false) throw operationError(`its process has ended, but its ${tab.terminal} tab is still open`);
    this.#update(id, (agent) => (agent.tab = null));
  }

  async paint(agent: Agent, colour: string): Promise<void> {
    const { id, tab } = agent;
    if (!tab) return;
    const tmux = await this.team.hosts.runner(agent).machine.tmux();
    await (await this.#terminal(tab.terminal)).paint(tab.id, colour, (bytes) => tmux.sendToClients(id, bytes));
  }

  /** Forgets the tabs that the user has closed. */
  async refresh(agents: Agent[]): Promise<void> {
    const { hosts } = this.team;
    const shown = agents.filter((agent) => agent.tab && !agent.step && (hosts.upFor(agent) ?? 0) > REATTACH_MS);
    const refreshOn = async (host: string | null) => {
      const panes = await (await hosts.runner({ host }).machine.tmux()).panes();
      for (const { id, tab } of shown.filter((agent) => panes.get(agent.id)?.attached === false)) {
        this.#update(id, (agent) => agent.tab?.id === tab?.id && (agent.tab = null));
      }
    };
    await glanceAt(shown, refreshOn);
  }

  #openIfDue(id: AgentId): void {
    const { store, log } = this.team;
    const agent = store.agents.get(id);
    // iTerm2 warns of a tab that closes at once, so a launch that may still fail gets none.
    if (!agent?.tabDue || this.#opening.has(id) || (agent.status !== 'ACTIVE' && store.requests.countOpen(id) === 0))
      return;
    this.#opening.add(id);
    this.#present(id, { focus: false })
      .catch((error: unknown) => log(`${agent.name}'s tab was not recorded`, error))
      .finally(() => this.#opening.delete(id));
  }

  async #present(id: AgentId, { focus }: { focus: boolean }): Promise<void> {
    const { store, settings } = this.team;
    const sessionId = store.agents.get(id)?.sessionId;
    if (!sessionId) return;
    let problem: string | null = null;
    try {
      const setting = settings.lastGood().tabs;
      const terminal = await this.chosenTerminal();
      if (terminal) {
        await this.#windows.run(sessionId, async () => {
          const tabId = await this.#withRetries(terminal.kind, () => this.#ensureTab(terminal, id));
          if (focus && tabId) await terminal.focus(tabId);
        });
      } else if (focus || setting === 'auto') {
        problem =
          setting === 'auto'
            ? 'It has no tab, since neither iTerm2 nor kitty is available.'
            : 'Tabs are off in config.json.';
      }
    } catch (error) {
      problem = `Its tab could not be opened: ${messageOf(error).replace(/\.?$/, '.')}`;
    }
    this.#update(id, (agent) => {
      agent.tabDue = false;
      warn(agent, 'tab', problem && agent.attachCommand && `${problem} ${attachHint(agent)}`);
    });
  }

  async #withRetries<Result>(kind: TerminalKind, attempt: () => Promise<Result>): Promise<Result> {
    for (let failures = 0; ; failures++) {
      if (this.#refusal?.kind === kind) throw this.#refusal.error;
      try {
        return await attempt();
      } catch (error) {
        const delayMs = RETRY_DELAYS_MS[failures];
        if (error instanceof TerminalError && error.permanent) this.#refusal = { kind, error };
        else if (delayMs === undefined) throw error;
        else await sleep(delayMs);
      }
    }
  }

  async #ensureTab(terminal: Terminal, id: AgentId): Promise<string | null> {
    const { store, hosts } = this.team;
    const agent = store.agents.get(id);
    if (!agent?.attachCommand) return null;
    if (agent.tab?.terminal === terminal.kind && (await terminal.list()).includes(agent.tab.id)) return agent.tab.id;
    const tmux = await hosts.runner(agent).machine.tmux();
    const attachedTtys = () => tmux.attachedTtys(id);
    // An attempt that seemed to fail may have opened one after all.
    if (agent.tabDue && (await attachedTtys()).length > 0) return null;
    const siblings = store.agents
      .inSession(agent.sessionId)
      .flatMap(({ tab }) => (tab?.terminal === terminal.kind ? tab.id : []));
    const isAsking = store.requests.countOpen(id) > 0;
    const tabId = await terminal.open({
      command: await tabCommand(hosts.local.machine, agent, agent.attachCommand, isAsking),
      siblings,
      attachedTtys,
      onWaiting: (advice) => this.#update(id, (current) => warn(current, 'tab', stillOpening(current, advice))),
    });
    // From here on, a session that nothing is attached to has lost its tab.
    await poll(async () => (await attachedTtys()).length > 0, isAsking ? ATTACH_AFTER_TYPING_MS : ATTACH_MS).catch(
      () => {},
    );
    this.#update(id, (current) => current.attachCommand && (current.tab = { terminal: terminal.kind, id: tabId }));
    return tabId;
  }

  async #terminal(kind: TerminalKind): Promise<Terminal> {
    const { machine } = this.team.hosts.local;
    const { env } = await machine.login({ maxAgeMs: Infinity });
    const terminal =
      this.#terminals.get(kind) ??
      createTerminal(kind, {
        host: machine.host,
        stateDir: machine.stateDir,
        env: { ...env, PATH: `${machine.baseEnv.PATH}:${env.PATH}` },
      });
    this.#terminals.set(kind, terminal);
    return terminal;
  }

  #update(id: AgentId, change: (agent: Agent) => void): void {
    if (this.team.store.agents.get(id)) changeAgent(this.team, id, change);
  }
}

const stillOpening = (agent: Agent, ...advice: string[]): string =>
  ['Its tab is still opening.', ...advice, attachHint(agent)].join(' ');

const attachHint = ({ attachCommand }: Agent): string =>
  `To see it in any terminal, run: ${shellLine(attachCommand ?? [])}`;
