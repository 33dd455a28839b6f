import type { Agent } from '../core/agent/agent.ts';
import type { AgentId } from '../core/names.ts';
import { watchForAgentView } from './agent-view-watch.ts';
import { addControl, mayPark } from './bridge-controls.ts';
import { watchDialogs } from './dialog-watch.ts';
import { changeAgent } from './roster.ts';
import type { Team } from './team.ts';

const TICK_MS = 1000;

/** What happens to agents with the passing of time: holds are tried again, dialogs are read, and idle agents are parked. */
export function startTimers(team: Team): void {
  const { store, settings, changes, log } = team;
  watchDialogs(team);
  watchForAgentView(team);
  const lastAskedToPark = new Map<AgentId, number>();
  let anyHeld = store.agents.all().some(({ hold }) => hold);
  changes.subscribe((id) => {
    const agent = store.agents.get(id);
    anyHeld ||= Boolean(agent?.hold);
    if (!agent) lastAskedToPark.delete(id);
  });

  const send = ({ id }: Agent, type: 'probe' | 'confirm_idle') =>
    changeAgent(team, id, ({ run }) => run && addControl(run, type));

  const tick = () => {
    const parkAfterMs = (settings.lastGood().park_after_minutes ?? Infinity) * 60_000;
    if (!anyHeld && parkAfterMs === Infinity) return;
    const now = Date.now();
    const agents = store.agents.all();
    anyHeld = agents.some(({ hold }) => hold);
    for (const agent of agents) {
      if (agent.status !== 'ACTIVE' || agent.outOfReach || agent.step || agent.run?.controls.length !== 0) continue;
      // A small request of its own, because trying the next message would use that message up.
      if (agent.hold && !agent.hold.isOver && agent.hold.probeAt <= now) send(agent, 'probe');
      const idleSince = Math.max(agent.since, lastAskedToPark.get(agent.id) ?? 0);
      if (now - idleSince < parkAfterMs || !mayPark(team, agent)) continue;
      lastAskedToPark.set(agent.id, now);
      send(agent, 'confirm_idle');
    }
  };
  setInterval(() => {
    try {
      tick();
    } catch (error) {
      log('Holds and parking could not be checked', error);
    }
  }, TICK_MS).unref();
}
