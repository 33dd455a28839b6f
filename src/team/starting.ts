import type { Agent } from '../core/agent/agent.ts';
import { isStarting } from '../core/agent/status.ts';
import type { AgentId } from '../core/names.ts';
import { within } from '../host/patience.ts';
import type { Call } from './call.ts';
import { agentWithId } from './roster.ts';
import type { Team } from './team.ts';

/** A tab is only a view, and iTerm2 may be waiting for the user's consent, so a call spares it little time. */
const TAB_WAIT_MS = 3000;

/** Waits until a launch has succeeded, failed or met a dialog. If time runs out, the agent is still starting. */
export async function awaitStart(team: Team, call: Call, id: AgentId): Promise<Agent> {
  call.progress(50, 'Waiting for Claude Code');
  const outcome = () => {
    const agent = agentWithId(team, id);
    return (!isStarting(agent.status) || agent.outOfReach !== null || team.store.requests.countOpen(id) > 0) && agent;
  };
  const agent = await team.changes.until([id], outcome, call);
  if (agent?.run) {
    call.progress(90, 'Opening its tab');
    await team.tabs.opened(id, within(call, TAB_WAIT_MS));
  }
  return agentWithId(team, id);
}
