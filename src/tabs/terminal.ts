export type TerminalKind = 'iterm2' | 'kitty';

export interface TabRequest {
  /** An argv, starting with an absolute path. The tab closes when it ends. */
  command: readonly string[];
  /** Tabs of the same session. The new tab joins the window of the first that is open, or gets a new window. */
  siblings: readonly string[];
  /** The ttys on which `command` now runs, to find a tab whose creation was not reported. */
  attachedTtys(): Promise<string[]>;
  /** Called if the tab seems to be waiting for the user, with what they should do. */
  onWaiting?: (advice: string) => void;
}

/** A terminal program that shows agents in tabs. Each driver takes its calls one at a time. */
export interface Terminal {
  readonly kind: TerminalKind;
  /** Starts the terminal program if need be, and returns the new tab's id. An id is never used twice. */
  open(request: TabRequest): Promise<string>;
  /** The ids of the open tabs. It never starts the terminal program. */
  list(): Promise<string[]>;
  /** `colour` is RRGGBB. `send` writes to the terminal that the tab's command runs on, past tmux. */
  paint(tabId: string, colour: string, send: (bytes: string) => Promise<void>): Promise<void>;
  focus(tabId: string): Promise<void>;
  /** Closes this tab and no other. A tab that is already gone is no error. */
  close(tabId: string): Promise<void>;
}
