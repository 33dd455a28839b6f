import { runOf, type Agent } from '../../core/agent/agent.ts';
import type { Context } from '../context.ts';
import { refreshBestEffort } from './refresh.ts';

const FRESH_MS = 1000;
const USABLE_MS = 10_000;

const pidOf = (agent: Agent): number | null =>
  agent.contact.type === 'unreachable' ? null : (runOf(agent)?.pid ?? null);

/** Memory is measured only when someone asks, so an idle team costs nothing. */
export class MemoryMeter {
  readonly #samples = new Map<string | null, { at: number; megabytes: ((pid: number) => number | null) | null }>();
  readonly #sampling = new Map<string | null, Promise<void>>();

  constructor(private readonly context: Context) {}

  /** Waits for a new sample only if the last is too old or lacks one of these agents. */
  prepare(agents: Agent[]): Promise<void> {
    const { clock } = this.context;
    const running = agents.filter(pidOf);
    return refreshBestEffort(clock, running, async (host) => {
      const at = this.#samples.get(host)?.at ?? 0;
      const isMissing = running.some((agent) => agent.host === host && (runOf(agent)?.startedAt ?? 0) > at);
      if (clock.now() - at < FRESH_MS && !isMissing) return;
      const sampling = this.#sampling.get(host) ?? this.#measure(host).finally(() => this.#sampling.delete(host));
      this.#sampling.set(host, sampling);
      if (isMissing || clock.now() - at > USABLE_MS) await sampling;
    });
  }

  /** Of the agent's whole process tree. */
  megabytes(agent: Agent): number | null {
    const pid = pidOf(agent);
    return (pid && this.#samples.get(agent.host)?.megabytes?.(pid)) ?? null;
  }

  async #measure(host: string | null): Promise<void> {
    const { clock, sites } = this.context;
    const at = clock.now();
    const measure = async () => sites.at({ host }).place.measureMemory();
    this.#samples.set(host, { at, megabytes: await measure().catch(() => null) });
  }
}
