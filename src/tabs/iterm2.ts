import * as z from 'zod';
import { Serial } from '../core/serial.ts';
import { poll } from '../host/poll.ts';
import { TerminalError } from '../ports/desktop.ts';
import { tabGoneError, type TerminalOptions } from './driver.ts';
import { isFileTab, Iterm2FileTabs } from './iterm2-file-tabs.ts';
import { ITERM2_BUNDLE_ID } from './iterm2-script.ts';
import { AutomationRefused, Iterm2Scripting } from './iterm2-scripting.ts';
import type { TabRequest, Terminal } from './terminal.ts';

const LAUNCH_TIMEOUT_MS = 30_000;
const LATE_TAB_TIMEOUT_MS = 1_000;
const ATTACH_TIMEOUT_MS = 15_000;
/** iTerm2 may come to the front a moment after it has answered. */
const ACTIVATION_MS = 1_000;
const PLAIN_WORD = /^[\p{L}\p{M}\p{N} _@%+=:,./-]+$/u;

const tabsSchema = z.array(z.object({ id: z.string(), tty: z.string().nullish() }));
type Tabs = z.infer<typeof tabsSchema>;

export class Iterm2Terminal implements Terminal {
  readonly kind = 'iterm2';
  readonly #calls = new Serial();
  readonly #scripting: Iterm2Scripting;
  readonly #fileTabs: Iterm2FileTabs;

  constructor(options: TerminalOptions) {
    this.#scripting = new Iterm2Scripting(options);
    this.#fileTabs = new Iterm2FileTabs(options, this.#scripting);
  }

  /** Automation is tried each time: a refusal brings up no prompt, and the user may have lifted it. */
  open(request: TabRequest): Promise<string> {
    return this.#calls.run(undefined, async () => {
      const command = request.command.map(quoted).join(' ');
      try {
        const before = (await this.#tabs()) ?? (await this.#launch());
        const create = () => this.#create(command, before, request);
        const joinsWindow = before.some(({ id }) => request.siblings.includes(id));
        return await (joinsWindow ? create() : this.#givingKeyboardBack(create));
      } catch (error) {
        if (!(error instanceof AutomationRefused)) throw error;
        return this.#givingKeyboardBack(() => this.#fileTabs.open(request));
      }
    });
  }

  list(): Promise<string[]> {
    return this.#calls.run(undefined, async () => {
      const scripted = await this.#tabs().catch((error: unknown) => {
        if (!(error instanceof AutomationRefused)) throw error;
      });
      return [...(scripted ?? []).map(({ id }) => id), ...(await this.#fileTabs.list())];
    });
  }

  paint(_tabId: string, colour: string, send: (bytes: string) => Promise<void>): Promise<void> {
    return send(`\u001b]1337;SetColors=tab=${colour}\u0007`);
  }

  focus(tabId: string): Promise<void> {
    return this.#calls.run(undefined, async () => {
      if (isFileTab(tabId)) return this.#fileTabs.focus(tabId);
      const wasFound = await this.#scripting.call({ action: 'focus', id: tabId }, z.boolean());
      if (!wasFound) throw tabGoneError();
    });
  }

  close(tabId: string): Promise<void> {
    return this.#calls.run(undefined, async () => {
      if (isFileTab(tabId)) return this.#fileTabs.close(tabId);
      await this.#scripting.call({ action: 'close', id: tabId }, z.boolean());
    });
  }

  async #create(command: string, before: Tabs, request: TabRequest): Promise<string> {
    let failure = new TerminalError('iTerm2 did not open the tab. Try again.');
    try {
      const id = await this.#scripting.call({ action: 'create', command, siblings: request.siblings }, z.string());
      if (id) return id;
    } catch (error) {
      if (!(error instanceof TerminalError) || error.permanent) throw error;
      failure = error;
    }
    const unreported = await this.#findUnreported(before, request);
    if (!unreported) throw failure;
    return unreported;
  }

  /** iTerm2 comes to the front for a new window or a file, and cannot be told not to. Someone may be typing elsewhere. */
  async #givingKeyboardBack(openTab: () => Promise<string>): Promise<string> {
    const front = () => this.#scripting.call({ action: 'front' }, z.string());
    const former = await front();
    const id = await openTab();
    if (!former || former === ITERM2_BUNDLE_ID) return id;
    try {
      if (await poll(async () => (await front()) === ITERM2_BUNDLE_ID, ACTIVATION_MS))
        await this.#scripting.activate(former);
    } catch {
      // The tab is open all the same, and its id must not be lost.
    }
    return id;
  }

  #tabs(): Promise<Tabs | null> {
    return this.#scripting.call({ action: 'list' }, tabsSchema);
  }

  async #launch(): Promise<Tabs> {
    await this.#scripting.openInBackground();
    const tabs = await poll(() => this.#tabs(), LAUNCH_TIMEOUT_MS);
    if (!tabs) throw new TerminalError('iTerm2 did not start in time. Start it yourself, then try again.');
    return tabs;
  }

  /**
   * A creation that fails or returns nothing may still have opened the tab, and a retry would open a second.
   * A tab is ours only if it is new and runs our command: an older one is the user's, even if attached by hand.
   */
  async #findUnreported(before: Tabs, request: TabRequest): Promise<string | null> {
    const known = new Set(before.map(({ id }) => id));
    const newTabs = async () => ((await this.#tabs()) ?? []).filter(({ id }) => !known.has(id));
    if (!(await poll(async () => (await newTabs())[0], LATE_TAB_TIMEOUT_MS))) return null;
    const attached = await poll(async () => {
      const ttys = await request.attachedTtys();
      return (await newTabs()).find(({ tty }) => tty && ttys.includes(tty));
    }, ATTACH_TIMEOUT_MS);
    return attached?.id ?? null;
  }
}

/** No shell reads the command. iTerm2 expands backslashes and `$$` even inside quotes, so no escape is safe. */
function quoted(word: string): string {
  if (PLAIN_WORD.test(word)) return `'${word}'`;
  throw new TerminalError(
    `iTerm2 cannot safely run a command that contains ${JSON.stringify(word)}. ` +
      "Keep tmux and Muster's folders at paths made of letters, digits, spaces and _@%+=:,./- only.",
    true,
  );
}
