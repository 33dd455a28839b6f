import type { Agent } from '../core/agent/agent.ts';
import { Unreachable } from '../host/ssh-errors.ts';
import { UNSENT_SCHEMA } from '../programs/claude/wire-schemas.ts';
import { recordEvents } from './bridge-events.ts';
import { agentWithId } from './roster.ts';
import type { Team } from './team.ts';

/** Records the events that a bridge could not send, or that there was no room for. Gives the agent as it then is. */
export async function hearUnsent(team: Team, agent: Agent): Promise<Agent> {
  const kept = agent.run && team.store.backlog.events.get(agent.run.id);
  if (kept) recordEvents(team, agent.id, kept.instance, kept.events);
  const left = await readUnsent(team, agent);
  const current = agentWithId(team, agent.id);
  return left && left.runId === current.run?.id ? recordEvents(team, agent.id, left.instance, left.events) : current;
}

async function readUnsent({ hosts, log }: Team, agent: Agent) {
  try {
    const text = await hosts.runner(agent).unsentEvents(agent.id);
    return text === '' ? null : UNSENT_SCHEMA.parse(JSON.parse(text));
  } catch (error) {
    if (error instanceof Unreachable) throw error;
    // A damaged file must not keep the agent from being restarted or stopped.
    log(`${agent.name}'s unsent events could not be read`, error);
    return null;
  }
}
