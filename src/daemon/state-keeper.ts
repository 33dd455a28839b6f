import { existsSync, mkdirSync, statSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { runOf } from '../core/agent/agent.ts';
import type { AgentId } from '../core/names.ts';
import type { Records } from '../engine/context.ts';
import { bridgeFiles } from '../programs/claude/launch-files.ts';
import { agentFolder, type StatePaths } from '../settings/paths.ts';
import { SettingsFile } from '../settings/settings-file.ts';
import { tryLockAgain } from '../store/lock.ts';
import { BRIDGE_SOURCE } from './assemble.ts';
import { writeDurably } from './kept-copies.ts';
import { LaunchCopies } from './launch-copies.ts';

const LOOK_MS = 1000;
/** An `rm -r` that is under way would fail if files came back before it had finished. */
const SETTLE_MS = 200;
const LONGEST_RETRY_MS = 30_000;

/** The daemon holds each file open, so no other file can have the same number. */
function identityOf(path: string): string | null {
  const stats = statSync(path, { throwIfNoEntry: false, bigint: true });
  return stats ? `${stats.dev}:${stats.ino}` : null;
}

export type Leave = (why: string, next: { successor: boolean }) => void;

/**
 * Notices when a file that the daemon holds open is deleted or replaced. It writes back what only this process still
 * has, and then makes way for a new daemon, which makes the sockets and the rest as it does at any start.
 */
export class StateKeeper {
  readonly #held = new Map<string, string | null>();
  readonly #launchCopies = new LaunchCopies();

  constructor(
    private readonly records: Records,
    private readonly settings: SettingsFile,
    private readonly paths: StatePaths,
  ) {
    // The lock was taken a moment ago, so a file that is missing already has been deleted since.
    this.#held.set(paths.lock, identityOf(paths.lock) ?? 'deleted');
    for (const path of this.#databaseFiles) this.hold(path);
  }

  get #databaseFiles(): string[] {
    return ['', '-wal', '-shm'].map((suffix) => this.paths.database + suffix);
  }

  /** Watches the file that is at this path now. */
  hold(path: string): void {
    const identity = identityOf(path);
    if (identity) this.#held.set(path, identity);
  }

  letGo(path: string): void {
    this.#held.delete(path);
  }

  /** Whether the path still leads to this daemon's own file. */
  holds(path: string): boolean {
    return this.#held.get(path) === identityOf(path);
  }

  /** `whileWhole` is called at each look that finds nothing lost. */
  start(leave: Leave, whileWhole: () => void): void {
    const { store, changes, log } = this.records;
    const copyLaunch = (id: AgentId) => {
      const agent = store.agents.get(id);
      const run = agent?.host === null ? runOf(agent) : null;
      const runId = run?.pid ? run.id : null;
      this.#launchCopies.update(agentFolder(this.paths.home, id), runId);
    };
    changes.subscribe(copyLaunch);
    for (const { id } of store.agents.all()) copyLaunch(id);
    const look = (wasDamaged: boolean, retryMs: number) => {
      try {
        const lost = [...this.#held.keys()].filter((path) => !this.holds(path));
        if (lost.length > 0 && wasDamaged) return this.#handOver(lost, leave);
        if (lost.length === 0) whileWhole();
        setTimeout(look, lost.length > 0 ? SETTLE_MS : LOOK_MS, lost.length > 0, LOOK_MS).unref();
      } catch (error) {
        log('The state folder could not be restored, and is tried again', error);
        setTimeout(look, retryMs, true, Math.min(retryMs * 2, LONGEST_RETRY_MS)).unref();
      }
    };
    look(false, LOOK_MS);
  }

  /** For a daemon that is leaving anyway, before the next look. */
  saveDatabase(): void {
    if (this.#isDatabaseLost() && this.records.store.sessions.all().length > 0) this.#restore();
  }

  #isDatabaseLost(): boolean {
    return this.#databaseFiles.some((path) => this.#held.has(path) && !this.holds(path));
  }

  #handOver(lost: string[], leave: Leave): void {
    const why = `${lost.join(', ')} ${lost.length > 1 ? 'were' : 'was'} deleted or replaced`;
    // With no session there is nothing to save, and whoever deleted the folder may have meant it.
    // A client may have made the folder again by now, so its files tell.
    const isWiped = lost.includes(this.paths.lock) && lost.includes(this.paths.database);
    if (isWiped && this.records.store.sessions.all().length === 0) return leave(why, { successor: false });
    leave(why, { successor: this.#restore() });
  }

  /** False if another daemon has the folder by now. */
  #restore(): boolean {
    const { paths, settings } = this;
    const { store, log } = this.records;
    mkdirSync(paths.home, { recursive: true, mode: 0o700 });
    const isOurs = this.holds(paths.lock) || tryLockAgain(paths.lock);
    if (isOurs) this.hold(paths.lock);
    if (!this.#isDatabaseLost()) return isOurs;
    if (!isOurs || (existsSync(paths.database) && !this.holds(paths.database))) {
      const aside = join(paths.home, `muster-displaced-${Date.now()}.db`);
      store.copyTo(aside);
      log(`Another database has taken the place of this daemon's, whose records are now in ${aside}`);
    } else {
      const config = settings.lastGoodBytes();
      if (config && !existsSync(paths.config)) writeDurably(paths.config, config);
      const bridge = Object.entries(bridgeFiles(paths.home, BRIDGE_SOURCE).files);
      for (const [path, content] of [...bridge, ...this.#launchCopies.files()].filter(([each]) => !existsSync(each))) {
        mkdirSync(dirname(path), { recursive: true, mode: 0o700 });
        writeDurably(path, Buffer.from(content));
      }
      store.restore();
    }
    for (const path of this.#databaseFiles) this.#held.delete(path);
    return isOurs;
  }
}
