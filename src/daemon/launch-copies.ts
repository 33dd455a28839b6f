import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { MARK_FILE } from '../host/agent-marks.ts';

/** A running Claude Code was given the paths of these, and may read them again. */
const NAMES = ['settings.json', 'prompt.md', MARK_FILE];

/** The launch files of the agents on this machine, kept in memory in case the state folder is deleted. */
export class LaunchCopies {
  readonly #byFolder = new Map<string, { runId: string; files: [string, string][] }>();

  /** `runId` is null for an agent that has no process. */
  update(folder: string, runId: string | null): void {
    if (runId === null) return void this.#byFolder.delete(folder);
    if (this.#byFolder.get(folder)?.runId === runId) return;
    const files = NAMES.map((name) => join(folder, name)).flatMap((path): [string, string][] => {
      try {
        return [[path, readFileSync(path, 'utf8')]];
      } catch {
        // It was deleted before this daemon started.
        return [];
      }
    });
    this.#byFolder.set(folder, { runId, files });
  }

  files(): [string, string][] {
    return [...this.#byFolder.values()].flatMap(({ files }) => files);
  }
}
