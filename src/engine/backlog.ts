import type { Observations } from '../core/agent/events.ts';
import type { AgentId } from '../core/names.ts';

/** What is known of agents but could not be stored, because the disk is full. It is held in memory only. */
export class Backlog {
  /** By run. A program sends these again until they are stored, so this copy matters only if it ends first. */
  readonly reports = new Map<string, Observations['reported']>();
  /** The runs whose process was seen to have ended. */
  readonly exits = new Set<string>();
  /** The agents that a caller has stopped, and whether their processes have ended yet. */
  readonly stops = new Map<AgentId, 'ending' | 'ended'>();

  get isEmpty(): boolean {
    return this.reports.size + this.exits.size + this.stops.size === 0;
  }

  forgetRun(runId: string): void {
    this.reports.delete(runId);
    this.exits.delete(runId);
  }
}
