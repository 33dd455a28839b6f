import { randomUUID } from 'node:crypto';
import { shellWord } from '../../src/core/shell-words.ts';
import type { Ptys } from './iterm2-stand-in.ptys.ts';

export type Fault =
  | { kind: 'not-installed' }
  | { kind: 'automation-refused' }
  | { kind: 'create-fails'; times: number }
  /** In these two the tab opens all the same. */
  | { kind: 'create-returns-null' }
  | { kind: 'create-times-out' }
  /** Tabs stay listed after `close`, and after their command ends. */
  | { kind: 'close-ignored' }
  /** A tab's position shifts under the script, as when the user closes another at that moment. */
  | { kind: 'tab-moves'; times: number }
  /** `osascript` does not return until the fault is changed. */
  | { kind: 'hang' };

export interface StandInTab {
  id: string;
  tty: string;
  command: string[];
  title: string;
}

interface Window {
  id: number;
  tabs: StandInTab[];
  current?: StandInTab;
}

export const BUNDLE_ID = 'com.googlecode.iterm2';
export const DESKTOP = 'com.anthropic.claudefordesktop';
const CHECKS_UNTIL_LAUNCHED = 2;

const appleEventError = (errorNumber: number, message: string) => Object.assign(new Error(message), { errorNumber });

/** iTerm2's state, and the view of it that a JXA script has. */
export class StandInApp {
  fault: Fault | null = null;
  isRunning = false;
  /** Closed windows stay, with no tabs. */
  readonly windows: Window[] = [];
  /** Whether the user has told iTerm2 to stop asking "OK to run" about files. */
  runsFilesUnasked = true;
  readonly filesAskedAbout: string[] = [];
  /** Called with each new tab, at the moment when it may have the keyboard. */
  onNewTab?: (id: string) => void;
  #front?: Window;
  #isActive = false;
  #checksUntilLaunched = Infinity;

  constructor(private readonly ptys: Ptys) {}

  get focusedTabId(): string | null {
    return (this.#isActive && this.#front?.current?.id) || null;
  }

  get frontApplication(): string {
    return this.#isActive ? BUNDLE_ID : DESKTOP;
  }

  activateDesktop(): void {
    this.#isActive = false;
  }

  openFile(path: string): void {
    this.isRunning = true;
    if (this.runsFilesUnasked) this.runFile(path);
    else this.filesAskedAbout.push(path);
  }

  /** iTerm2 gives the path to the shell of a new tab in its current window, and comes to the front. */
  runFile(path: string): void {
    const window = this.#front?.tabs.length ? this.#front : undefined;
    this.addTab(['/bin/sh', '-c', `${shellWord(path)}; exit`], window?.id);
    this.#isActive = true;
  }

  /** The URL's session id is ITERM_SESSION_ID, which has the GUID after its colon. */
  openUrl(url: URL): void {
    const guid = url.pathname === 'reveal' && url.searchParams.get('sessionid')?.split(':')[1];
    for (const window of this.windows) {
      const tab = window.tabs.find(({ id }) => id === guid);
      if (tab) [window.current, this.#front, this.#isActive] = [tab, window, true];
    }
  }

  launch(): void {
    this.#checksUntilLaunched = CHECKS_UNTIL_LAUNCHED;
  }

  quit(): void {
    for (const { id } of this.#tabs()) this.closeTab(id);
    this.windows.length = 0;
    this.isRunning = this.#isActive = false;
    this.#checksUntilLaunched = Infinity;
  }

  /** Takes in new titles, and drops the tabs whose command has ended. */
  refresh(): void {
    const titles = this.ptys.titles();
    for (const tab of this.#tabs()) {
      tab.title = titles.get(tab.id) ?? tab.title;
      if (!titles.has(tab.id) && this.fault?.kind !== 'close-ignored') this.#drop(tab.id);
    }
  }

  addTab(command: string[], windowId?: number): { window: Window; tab: StandInTab } {
    const id = randomUUID().toUpperCase();
    const tab = { id, tty: this.ptys.start(id, [`ITERM_SESSION_ID=w0t0p0:${id}`, ...command]), command, title: '' };
    const window = this.windows.find((open) => open.id === windowId) ?? this.#addWindow();
    window.tabs.push(tab);
    window.current = tab;
    this.#front = window;
    this.isRunning = true;
    this.onNewTab?.(id);
    return { window, tab };
  }

  closeTab(id: string): void {
    this.ptys.hangUp(id);
    this.#drop(id);
  }

  /** JXA's `Application`. A window has no `close` here, so a script that tried it would fail. */
  application(bundleId: string) {
    if (bundleId !== BUNDLE_ID || this.fault?.kind === 'not-installed') {
      throw appleEventError(-2700, "Application can't be found.");
    }
    return {
      running: () => (this.isRunning ||= this.#checksUntilLaunched-- <= 0),
      activate: this.#event(() => (this.#isActive = true)),
      currentWindow: this.#event(() => this.#front && this.#windowView(this.#front)),
      windows: {
        id: this.#event(() => this.windows.map(({ id }) => id)),
        byId: (id: number) => this.windows.filter((window) => window.id === id).map((w) => this.#windowView(w))[0],
      },
      createWindowWithDefaultProfile: ({ command }: { command: string }) => {
        const created = this.#create(command);
        return created && this.#windowView(created.window);
      },
    };
  }

  #windowView(window: Window) {
    return {
      tabs: this.#event(() => (window.tabs.length > 0 ? window.tabs.map((tab) => this.#tabView(window, tab)) : null)),
      currentSession: this.#event(() => (window.current ? this.#sessionView(window.current) : null)),
      select: this.#event(() => (this.#front = window)),
      createTabWithDefaultProfile: ({ command }: { command: string }) => {
        const created = this.#create(command, window.id);
        return created && this.#tabView(window, created.tab);
      },
    };
  }

  #tabView(window: Window, tab: StandInTab) {
    return {
      sessions: this.#event(() => {
        if (this.#spend('tab-moves')) throw appleEventError(-1719, 'Invalid index.');
        return [this.#sessionView(tab)];
      }),
      currentSession: this.#event(() => this.#sessionView(tab)),
      select: this.#event(() => (window.current = tab)),
    };
  }

  #sessionView({ id, tty }: StandInTab) {
    return {
      id: this.#event(() => id),
      tty: this.#event(() => tty),
      // It picks a pane within the tab, and these tabs have one each.
      select: this.#event(() => undefined),
      close: this.#event(() => this.fault?.kind === 'close-ignored' || this.closeTab(id)),
    };
  }

  #create(command: string, windowId?: number) {
    this.#receiveEvent();
    if (this.#spend('create-fails')) throw appleEventError(-10000, 'AppleEvent handler failed.');
    const created = this.addTab(wordsOf(command), windowId);
    // A new window activates iTerm2, and a new tab does not.
    this.#isActive ||= windowId === undefined;
    if (this.fault?.kind === 'create-times-out') throw appleEventError(-1712, 'AppleEvent timed out.');
    return this.fault?.kind === 'create-returns-null' ? null : created;
  }

  #event<Result>(handle: () => Result): () => Result {
    return () => {
      this.#receiveEvent();
      return handle();
    };
  }

  /** Any Apple event needs the permission, and starts the application. */
  #receiveEvent(): void {
    if (this.fault?.kind === 'automation-refused') throw appleEventError(-1743, 'An error occurred.');
    this.isRunning = true;
  }

  #spend(kind: 'create-fails' | 'tab-moves'): boolean {
    return this.fault?.kind === kind && this.fault.times-- > 0;
  }

  #addWindow(): Window {
    this.#front = { id: 100 + this.windows.length, tabs: [] };
    this.windows.push(this.#front);
    return this.#front;
  }

  #tabs(): StandInTab[] {
    return this.windows.flatMap(({ tabs }) => tabs);
  }

  #drop(id: string): void {
    for (const window of this.windows) {
      window.tabs = window.tabs.filter((tab) => tab.id !== id);
      if (window.current?.id === id) window.current = window.tabs.at(-1);
    }
  }
}

/** iTerm2 splits on spaces and quotes. Where it would expand something, the stand-in refuses, to be noticed. */
function wordsOf(command: string): string[] {
  if (/\\|\$\$/.test(command)) throw new Error(`iTerm2 would expand part of ${command}`);
  const words = command.match(/(?:'[^']*'|"[^"]*"|[^\s'"])+/g) ?? [];
  return words.map((word) => word.replaceAll(/'([^']*)'|"([^"]*)"/g, '$1$2'));
}
