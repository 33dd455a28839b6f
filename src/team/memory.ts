import type { Agent } from '../core/agent/agent.ts';
import { listProcesses, treeOf, type ProcessRow } from '../host/processes.ts';
import { glanceAt } from './glance.ts';
import type { Team } from './team.ts';

const FRESH_MS = 1000;
const USABLE_MS = 10_000;

interface Sample {
  at: number;
  processes: ProcessRow[];
  /** By the process id of each tree that has been asked for. */
  megabytes: Map<number, number | null>;
}

/** Memory is measured only when someone asks, so an idle team costs nothing. */
export class MemoryMeter {
  readonly #samples = new Map<string | null, Sample>();
  readonly #sampling = new Map<string | null, Promise<void>>();

  constructor(private readonly team: Team) {}

  /** Waits for a new sample only if the last is too old or lacks one of these agents. */
  prepare(agents: Agent[]): Promise<void> {
    const running = agents.filter(({ run, outOfReach }) => run?.pid && !outOfReach);
    return glanceAt(running, async (host) => {
      const at = this.#samples.get(host)?.at ?? 0;
      const missing = running.some((agent) => agent.host === host && (agent.run?.startedAt ?? 0) > at);
      if (Date.now() - at < FRESH_MS && !missing) return;
      if (!this.#sampling.has(host))
        this.#sampling.set(
          host,
          this.#measure(host).finally(() => this.#sampling.delete(host)),
        );
      if (missing || Date.now() - at > USABLE_MS) await this.#sampling.get(host);
    });
  }

  /** Of the agent's whole process tree. */
  megabytes({ host, run, outOfReach }: Agent): number | null {
    const sample = this.#samples.get(host);
    if (!sample || !run?.pid || outOfReach) return null;
    if (!sample.megabytes.has(run.pid)) {
      const kilobytes = treeOf(sample.processes, [run.pid]).reduce((sum, { residentKb }) => sum + residentKb, 0);
      sample.megabytes.set(run.pid, Math.round(kilobytes / 1024) || null);
    }
    return sample.megabytes.get(run.pid) ?? null;
  }

  async #measure(host: string | null): Promise<void> {
    const at = Date.now();
    const list = async () => listProcesses(this.team.hosts.runner({ host }).machine.host);
    this.#samples.set(host, { at, processes: await list().catch(() => []), megabytes: new Map() });
  }
}
