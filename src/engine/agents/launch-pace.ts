import type { Agent } from '../../core/agent/agent.ts';
import { statusOf } from '../../core/agent/state.ts';
import { isStarting } from '../../core/agent/status.ts';
import type { AgentId } from '../../core/names.ts';
import type { Records } from '../context.ts';

/** After this a launch is taken to be waiting for something other than a core, such as its setup_command. */
const SLOT_MS = 3000;

/** A crowd that starts all at once is ready only at the end, and later than one that starts a few at a time. */
export class LaunchPace {
  /** When each launch that is under way gives up its slot. */
  readonly #slots = new Map<AgentId, number>();
  readonly #waiting = new Set<AgentId>();

  constructor(
    private readonly records: Records,
    private readonly slotCount: number,
    private readonly wake: (id: AgentId) => void,
  ) {}

  /** Zero if the launch may begin, or else when to ask again. Only launches on this machine wait. */
  admit({ id, host }: Agent): number {
    if (host !== null) return 0;
    const now = this.records.clock.now();
    for (const [other, until] of this.#slots)
      if (other === id || until <= now || until > now + SLOT_MS) this.#slots.delete(other);
    if (this.#slots.size >= this.slotCount) {
      this.#waiting.add(id);
      return Math.min(...this.#slots.values()) - now;
    }
    this.#waiting.delete(id);
    this.#slots.set(id, now + SLOT_MS);
    return 0;
  }

  noteChange(id: AgentId): void {
    const agent = this.records.store.agents.get(id);
    if (agent && isStarting(statusOf(agent)) && agent.requests.length === 0) return;
    this.#waiting.delete(id);
    if (this.#slots.delete(id)) for (const next of this.#waiting) this.wake(next);
  }
}
