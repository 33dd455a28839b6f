// What the user sees on their own screen. It is only a view, so no failure here stops an agent.
import type { Agent, Tab } from '../core/agent/agent.ts';
import type { AgentId } from '../core/names.ts';

/** The message names the cause and the fix. With `permanent`, trying again cannot help until the user acts. */
export class TerminalError extends Error {
  constructor(
    message: string,
    readonly permanent = false,
  ) {
    super(message);
  }
}

export interface TabOrder {
  agent: Pick<Agent, 'id' | 'name' | 'host'>;
  attachCommand: string[];
  /** The agent shows a dialog, which a stray key could answer. */
  isAsking: boolean;
  /** Tabs of the same session, whose window the new one joins. */
  siblings: string[];
  viewers(this: void): Promise<string[]>;
  /** Called if the tab seems to be waiting for the user, with what they should do. */
  onWaiting(this: void, advice: string): void;
}

export interface Notice {
  title: string;
  body: string;
}

export interface Desktop {
  /** The terminal program that a new tab would open in, or null if there is none. */
  chooseTerminal(): Promise<Tab['terminal'] | null>;
  /** Resolves once the tab shows the agent, or has had its time to. */
  openTab(terminal: Tab['terminal'], order: TabOrder): Promise<Tab>;
  isOpen(tab: Tab): Promise<boolean>;
  focus(tab: Tab): Promise<void>;
  /** `colour` is RRGGBB. `send` writes to the terminals that show the agent. */
  paint(tab: Tab, colour: string, send: (bytes: string) => Promise<void>): Promise<void>;
  /** Call it once the agent's terminal is closed. Throws if the tab is seen to stay open. */
  closeTab(id: AgentId, tab: Tab | null): Promise<void>;
  notify(notice: Notice): Promise<unknown>;
  /** Gives the notice to the user's own command, as JSON. Throws if that fails or hangs. */
  runNotifyCommand(argv: readonly string[], notice: object): Promise<void>;
  /** What went wrong with the last notification, if the user would expect one. */
  notificationProblem(): string | null;
}
