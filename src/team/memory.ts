import type { Agent } from '../domain/agent.ts';
import type { Host } from '../host/host.ts';
import { listProcesses, treeOf, type ProcessRow } from '../host/processes.ts';

const FRESH_MS = 1000;
const USABLE_MS = 10_000;

/** Memory is measured only when someone asks, so an idle team costs nothing. */
export class MemoryMeter {
  #sample: { at: number; processes: ProcessRow[] } = { at: 0, processes: [] };
  #sampling: Promise<void> | null = null;

  constructor(private readonly host: Host) {}

  /** Waits for a new sample only if the last is too old or lacks one of these agents. */
  async prepare(agents: Agent[]): Promise<void> {
    const runs = agents.flatMap(({ run }) => (run?.pid ? run : []));
    const age = Date.now() - this.#sample.at;
    const missing = runs.some(({ startedAt }) => startedAt > this.#sample.at);
    if (runs.length === 0 || (age < FRESH_MS && !missing)) return;
    this.#sampling ??= this.#measure().finally(() => (this.#sampling = null));
    if (missing || age > USABLE_MS) await this.#sampling;
  }

  /** Of the agent's whole process tree. */
  megabytes({ run }: Agent): number | null {
    const tree = run?.pid ? treeOf(this.#sample.processes, [run.pid]) : [];
    return tree.length > 0 ? Math.round(tree.reduce((sum, { residentKb }) => sum + residentKb, 0) / 1024) : null;
  }

  async #measure(): Promise<void> {
    const at = Date.now();
    this.#sample = { at, processes: await listProcesses(this.host).catch(() => []) };
  }
}
