import type { AgentId } from '../core/names.ts';
import type { Serial } from '../core/serial.ts';
import type { SettingsFile } from '../settings/settings.ts';
import type { Store } from '../store/store.ts';
import type { Changes } from './changes.ts';
import type { Hosts } from './hosts.ts';
import type { Listeners } from './listeners.ts';
import type { MemoryMeter } from './memory.ts';
import type { Supervisor } from './supervisor.ts';
import type { Tabs } from './tabs.ts';

/** The records, and the news of their changes. */
export interface Records {
  store: Store;
  changes: Changes;
  listeners: Listeners;
}

/** Everything that the rules in this folder work on. The daemon builds it once. */
export interface Team extends Records {
  settings: SettingsFile;
  hosts: Hosts;
  /** The mod's code, as this daemon's build has it. */
  bridgeSource: string;
  tabs: Tabs;
  supervisor: Supervisor;
  memory: MemoryMeter;
  /** Work on one agent's process runs in order. Waiting for a reply or a start holds nothing. */
  steps: Serial<AgentId>;
  log: Log;
}

export type Log = (event: string, error?: unknown) => void;
