import * as z from 'zod';
import { jsonOf } from '../core/json.ts';
import { Serial } from '../core/serial.ts';
import { complaintOf, type RunResult } from '../host/host.ts';
import { TerminalError } from '../ports/desktop.ts';
import { tabGoneError, type TerminalOptions } from './driver.ts';
import { KittyInstance } from './kitty-instance.ts';
import type { TabRequest, Terminal } from './terminal.ts';

const FIRST_WINDOW_ID = 1;
const LIST_ATTEMPTS = 3;
/** `kitty @ launch` replaces words such as `@selection` with text from the screen. */
const PLACEHOLDER = /^@[a-z-]+$/;

const listingSchema = z.array(
  z.object({ tabs: z.array(z.object({ windows: z.array(z.object({ id: z.number() })) })) }),
);

interface Snapshot {
  instanceId: string;
  /** By tab id. What kitty calls a window is a pane, and each of our tabs has one. */
  windowIds: Map<string, number>;
}

/** Every instance counts its windows from 1, so the number alone would name a later instance's tab. */
const tabIdOf = (instanceId: string, windowId: number): string => `${instanceId}:${windowId}`;

export class KittyTerminal implements Terminal {
  readonly kind = 'kitty';
  readonly #calls = new Serial();
  readonly #instance: KittyInstance;

  constructor(options: TerminalOptions) {
    this.#instance = new KittyInstance(options);
  }

  open({ command, siblings }: TabRequest): Promise<string> {
    return this.#calls.run(undefined, async () => {
      refusePlaceholders(command);
      let snapshot = await this.#snapshot();
      while (snapshot) {
        const sibling = firstOpen(siblings, snapshot);
        const place = sibling ? ['--type=tab', '--match', `window_id:${sibling}`] : ['--type=os-window'];
        const ran = await this.#instance.remoteControl('launch', ...place, '--keep-focus', '--', ...command);
        const windowId = Number(ran.stdout);
        if (ran.code === 0 && windowId > 0) return tabIdOf(snapshot.instanceId, windowId);
        // Another try is right only if the sibling, or kitty itself, went away under this one.
        snapshot = await this.#snapshot();
        if (snapshot && firstOpen(siblings, snapshot) === sibling) throw errorFor('open a tab', ran);
      }
      return tabIdOf(await this.#instance.start(command), FIRST_WINDOW_ID);
    });
  }

  list(): Promise<string[]> {
    return this.#calls.run(undefined, async () => [...((await this.#snapshot())?.windowIds.keys() ?? [])]);
  }

  /** Outside the queue of calls, and without a listing: a colour is not worth holding up a tab. */
  async paint(tabId: string, colour: string): Promise<void> {
    const [instanceId, windowId] = tabId.split(':');
    if (instanceId !== (await this.#instance.runningId())) return;
    const colours = [`active_bg=#${colour}`, `inactive_bg=#${colour}`, 'active_fg=#ffffff', 'inactive_fg=#e5e7eb'];
    const ran = await this.#instance.remoteControl('set-tab-color', '--match', `window_id:${windowId}`, ...colours);
    if (ran.code !== 0) throw errorFor('colour the tab', ran);
  }

  async focus(tabId: string): Promise<void> {
    if (!(await this.#actOn(tabId, 'focus'))) throw tabGoneError();
  }

  async close(tabId: string): Promise<void> {
    await this.#actOn(tabId, 'close');
  }

  /** False if the tab is gone. */
  #actOn(tabId: string, action: 'focus' | 'close'): Promise<boolean> {
    return this.#calls.run(undefined, async () => {
      const windowId = (await this.#snapshot())?.windowIds.get(tabId);
      if (!windowId) return false;
      const ran = await this.#instance.remoteControl(`${action}-window`, '--match', `id:${windowId}`);
      if (ran.code === 0) return true;
      if ((await this.#snapshot())?.windowIds.has(tabId)) throw errorFor(`${action} the tab`, ran);
      return false;
    });
  }

  /** Null if kitty is not running. One that is exiting still accepts connections for a moment, and drops them. */
  async #snapshot(): Promise<Snapshot | null> {
    for (let attempt = 1; ; attempt++) {
      const instanceId = await this.#instance.runningId();
      if (!instanceId) return null;
      const ran = await this.#instance.remoteControl('ls');
      const listing = listingSchema.safeParse(jsonOf(ran.stdout)).data;
      if (listing) {
        const windows = listing.flatMap(({ tabs }) => tabs).flatMap((tab) => tab.windows);
        return { instanceId, windowIds: new Map(windows.map(({ id }) => [tabIdOf(instanceId, id), id])) };
      }
      if (ran.timedOut || attempt === LIST_ATTEMPTS) throw errorFor('list its tabs', ran);
    }
  }
}

const firstOpen = (tabIds: readonly string[], { windowIds }: Snapshot): number | undefined =>
  tabIds.map((tabId) => windowIds.get(tabId)).find(Boolean);

const errorFor = (task: string, ran: RunResult): TerminalError =>
  new TerminalError(
    `kitty could not ${task} (${complaintOf(ran).slice(-300)}). ` +
      "Try again. If it keeps failing, quit Muster's kitty: the agents keep running.",
  );

function refusePlaceholders(command: readonly string[]): void {
  const word = command.find((candidate) => PLACEHOLDER.test(candidate));
  if (word) throw new TerminalError(`kitty may replace ${word} in a command. Use a name without a leading @.`, true);
}
