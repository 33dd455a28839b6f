import type { Agent } from './agent.ts';
import type { AgentEvent } from './events.ts';
import type { Run } from './run.ts';
import { activityOf, hasMessageAt, isInTurn, isShuttingDown, mayPark, willResume } from './state.ts';

/** What brings an agent's process nearer to what is wanted. Each action is safe to repeat from any point. */
export type Action =
  /** `end` ends every process. `archive` puts the conversation away. `dismantle` closes the terminal and the tab. */
  | { type: 'launch' | 'end' | 'archive' | 'dismantle' | 'remove' }
  | { type: 'record'; event: AgentEvent }
  | { type: 'wait'; until: number };

const ASK_AGAIN_MS = 10_000;

/** Null if nothing is to be done until the next event. */
export function plan(agent: Agent, now: number, { parkAfterMs }: { parkAfterMs: number }): Action | null {
  const { wanted, seen } = agent;
  if (isShuttingDown(agent)) return planShutdown(agent);
  if (wanted.type !== 'running') return willResume(agent) ? { type: 'record', event: { type: 'woken' } } : null;
  switch (seen.phase) {
    case 'absent':
      return { type: 'launch' };
    case 'ended':
      return at(seen.restartAt, now, { type: 'launch' });
    // Nothing plans while a launch is under way, so this one was cut short, and may have left a process.
    case 'launching':
    case 'retiring':
    case 'exited':
      return { type: 'end' };
    case 'live':
      return planWhileLive(agent, seen.run, now, parkAfterMs);
    case 'starting':
    case 'failed':
    case 'stuck':
      return null;
  }
}

function planShutdown({ wanted, seen, conversation }: Agent): Action {
  if (seen.phase !== 'ended' && seen.phase !== 'absent') return { type: 'end' };
  if (wanted.type === 'cleared' && conversation) return { type: 'archive' };
  return { type: seen.phase === 'ended' ? 'dismantle' : 'remove' };
}

function planWhileLive(agent: Agent, run: Run, now: number, parkAfterMs: number): Action | null {
  if (agent.contact.type === 'unreachable' || run.controls.length > 0) return null;
  if (agent.hold && !agent.hold.isOver)
    return at(agent.hold.probeAt, now, { type: 'record', event: { type: 'probe_due' } });
  if (run.isOutdated && hasMessageAt(agent, 'waiting'))
    return isBetweenTurns(agent, run) ? { type: 'record', event: { type: 'restart_due' } } : null;
  // With no message waiting, the restart is put off for as long as the person has a draft or a background task runs.
  if (run.isOutdated && mayPark(agent))
    return at((run.askedToParkAt ?? 0) + ASK_AGAIN_MS, now, { type: 'record', event: { type: 'parking_due' } });
  if (parkAfterMs === Infinity || !mayPark(agent)) return null;
  const idleSince = Math.max(agent.since, run.askedToParkAt ?? 0);
  return at(idleSince + parkAfterMs, now, { type: 'record', event: { type: 'parking_due' } });
}

const isBetweenTurns = (agent: Agent, { live }: Run): boolean =>
  agent.contact.type === 'in_touch' &&
  activityOf(agent) === 'working' &&
  !isInTurn(agent) &&
  !live.busy &&
  !live.dialog;

const at = (time: number, now: number, action: Action): Action =>
  time <= now ? action : { type: 'wait', until: time };
