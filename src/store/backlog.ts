import type { NumberedEvent } from '../../bridge/wire.ts';
import type { AgentId } from '../core/names.ts';

/** What is known of agents but could not be stored, because the disk is full. It is held in memory only. */
export class Backlog {
  /** By run. The bridge sends these again until they are stored, so this copy matters only if its process ends first. */
  readonly events = new Map<string, { instance: number; events: NumberedEvent[] }>();
  /** The runs whose process was seen to have ended. */
  readonly exits = new Set<string>();
  /** The agents that a caller has stopped, and whether their processes have ended yet. */
  readonly stops = new Map<AgentId, 'ending' | 'ended'>();

  get isEmpty(): boolean {
    return this.events.size + this.exits.size + this.stops.size === 0;
  }

  forgetRun(runId: string): void {
    this.events.delete(runId);
    this.exits.delete(runId);
  }
}
