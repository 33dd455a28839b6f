import type { JsonEntry } from '../settings/json-file.ts';
import type { Settings } from '../settings/settings.ts';

export interface SettingsSource {
  /** Throws `BrokenSettings` if the file is broken, so that nothing starts with settings that the user did not mean. */
  current(): Settings;
  /** For background work, which goes on while the user mends the file. */
  lastGood(): Settings;
  /** Says so if the settings in force are not those of the file. */
  warning(): string | null;
  /** Changes those entries of the file, and keeps its comments. */
  save(entries: readonly JsonEntry[]): Promise<void>;
  /** The user's own ADDER+ prompt, or null if they have none. */
  readPrompt(): Promise<string | null>;
}
