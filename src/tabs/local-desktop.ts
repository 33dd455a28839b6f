import type { Tab } from '../core/agent/agent.ts';
import { operationError } from '../core/errors.ts';
import type { AgentId } from '../core/names.ts';
import type { Machine } from '../host/machine.ts';
import { notificationProblem, notify } from '../host/notifications.ts';
import { runNotifyCommand } from '../host/notify-command.ts';
import { poll } from '../host/poll.ts';
import { systemClock } from '../host/system-clock.ts';
import { deadlineIn } from '../ports/deadline.ts';
import type { Desktop, Notice, TabOrder } from '../ports/desktop.ts';
import type { Log } from '../ports/log.ts';
import type { SettingsSource } from '../ports/settings.ts';
import { chooseTerminal, createTerminal } from './choose-terminal.ts';
import { hasDisplay } from './display.ts';
import { tabCommand, tabScriptOf } from './tab-command.ts';
import type { Terminal, TerminalKind } from './terminal.ts';

const ATTACH_MS = 5000;
/** The tab of an agent that is asking something attaches only once nobody is typing. */
const ATTACH_AFTER_TYPING_MS = 30_000;
const CLOSE_MS = 3000;
/** How long a clear or delete waits for a terminal program that does not answer. */
const CLOSE_ANSWER_MS = 10_000;

/** Tabs in iTerm2 or kitty, and the system's notifications. */
export class LocalDesktop implements Desktop {
  readonly #terminals = new Map<TerminalKind, Terminal>();

  constructor(
    private readonly machine: Machine,
    private readonly settings: SettingsSource,
    private readonly log: Log,
  ) {}

  async chooseTerminal(): Promise<TerminalKind | null> {
    const setting = this.settings.lastGood().tabs;
    const env = setting === 'auto' ? (await this.machine.login({ maxAgeMs: Infinity })).env : {};
    return chooseTerminal({ setting, env, platform: process.platform });
  }

  async openTab(kind: TerminalKind, order: TabOrder): Promise<Tab> {
    const { agent, attachCommand, isAsking, siblings, viewers, onWaiting } = order;
    const command = await tabCommand(this.machine, agent, attachCommand, isAsking);
    const id = await (await this.terminal(kind)).open({ command, siblings, attachedTtys: viewers, onWaiting });
    // From here on, a terminal that nothing is attached to has lost its tab.
    const isAttached = async () => (await viewers()).length > 0;
    await poll(isAttached, isAsking ? ATTACH_AFTER_TYPING_MS : ATTACH_MS).catch(() => {});
    return { terminal: kind, id };
  }

  async isOpen(tab: Tab): Promise<boolean> {
    return (await (await this.terminal(tab.terminal)).list()).includes(tab.id);
  }

  async focus(tab: Tab): Promise<void> {
    await (await this.terminal(tab.terminal)).focus(tab.id);
  }

  async paint(tab: Tab, colour: string, send: (bytes: string) => Promise<void>): Promise<void> {
    await (await this.terminal(tab.terminal)).paint(tab.id, colour, send);
  }

  async closeTab(id: AgentId, tab: Tab | null): Promise<void> {
    await this.machine.host.remove(tabScriptOf(this.machine, id));
    if (!tab) return;
    const close = async () => {
      await (await this.terminal(tab.terminal)).close(tab.id);
      return (await poll(async () => !(await this.isOpen(tab)), CLOSE_MS)) ?? false;
    };
    // A terminal program that cannot be asked says nothing about the tab, whose command has ended.
    const isClosed = await deadlineIn(systemClock, CLOSE_ANSWER_MS)
      .race(close())
      .catch((error: unknown) => this.log('A tab could not be checked', error));
    if (isClosed === false) throw operationError(`its process has ended, but its ${tab.terminal} tab is still open`);
  }

  notify(notice: Notice): Promise<unknown> {
    return notify(this.machine, notice);
  }

  runNotifyCommand(argv: readonly string[], notice: object): Promise<void> {
    return runNotifyCommand(this.machine, argv, notice);
  }

  notificationProblem(): string | null {
    // On a server nobody expects a notification.
    return (hasDisplay(this.machine.baseEnv, process.platform) && notificationProblem(this.machine)) || null;
  }

  async terminal(kind: TerminalKind): Promise<Terminal> {
    const { host, stateDir, baseEnv } = this.machine;
    const { env } = await this.machine.login({ maxAgeMs: Infinity });
    const terminal =
      this.#terminals.get(kind) ??
      createTerminal(kind, { host, stateDir, env: { ...env, PATH: `${baseEnv.PATH}:${env.PATH}` } });
    this.#terminals.set(kind, terminal);
    return terminal;
  }
}
