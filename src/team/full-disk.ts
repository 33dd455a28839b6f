// What Muster does while its database cannot be written.
import type { Agent } from '../core/agent/agent.ts';
import { isCleared } from '../core/agent/status.ts';
import type { AgentId } from '../core/names.ts';
import { isDiskFull } from '../store/disk-full.ts';
import { agentWithId, changeAgent } from './roster.ts';
import type { Team } from './team.ts';

const RETRY_MS = { first: 250, longest: 2000 };

/** After a write has failed, tries a small one until there is room, and then has all that waited go on. */
export function watchForRoom(team: Team): void {
  const { store, changes, hosts, supervisor, log } = team;
  const tryAfter = (pauseMs: number) =>
    setTimeout(() => {
      if (!store.tryWriting()) return void tryAfter(Math.min(pauseMs * 2, RETRY_MS.longest));
      log('The database can be written again');
      try {
        hosts.recordContact();
        for (const id of store.backlog.stops.keys()) recordStop(team, id);
        supervisor.resumeClosing((session) => hosts.upFor(session) !== null);
      } catch (error) {
        log('The records could not be brought up to date', error);
      }
      for (const { id } of store.agents.all()) changes.announce(id);
    }, pauseMs).unref();
  store.onDiskFull((error) => {
    log('The database cannot be written', error);
    tryAfter(RETRY_MS.first);
  });
  if (store.isFull()) tryAfter(RETRY_MS.first);
}

/** For a record that is written again when there is room. */
export function unlessDiskFull(write: () => void): void {
  try {
    write();
  } catch (error) {
    if (!isDiskFull(error)) throw error;
  }
}

/** Ends an agent whose stop cannot be written down. Any later change to the agent records the stop first. */
export function stopUnrecorded(team: Team, id: AgentId): Promise<Agent> {
  const { store, hosts, changes } = team;
  return team.steps.run(id, async () => {
    const agent = agentWithId(team, id);
    const runner = hosts.runner(agent);
    // A delete or a clear that is on record ends the agent too, and must not be replaced.
    if (agent.step?.type !== 'delete' && !isCleared(agent.status)) store.backlog.stops.set(id, 'ending');
    // The terminal goes too, so that a daemon that knows nothing of this stop does not take it for a crash.
    await runner.end(id);
    await runner.closeTerminal(id);
    if (store.backlog.stops.has(id)) store.backlog.stops.set(id, 'ended');
    changes.announce(id);
    return agentWithId(team, id);
  });
}

/** Throws if there is still no room. */
export function recordStop(team: Team, id: AgentId): void {
  if (team.store.backlog.stops.has(id)) changeAgent(team, id, () => {});
}
