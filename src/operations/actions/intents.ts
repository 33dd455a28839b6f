// How an operation changes an agent's process: it records what is wanted, and waits for the engine.
import type { Agent } from '../../core/agent/agent.ts';
import type { AgentEvent } from '../../core/agent/events.ts';
import {
  errorOf,
  isBetweenPods,
  isInTransition,
  isLaunchPending,
  isShuttingDown,
  statusOf,
} from '../../core/agent/state.ts';
import { isStarting } from '../../core/agent/status.ts';
import { operationError } from '../../core/errors.ts';
import type { AgentId } from '../../core/names.ts';
import { Unreachable } from '../../core/passing-errors.ts';
import { agentWithId, findAgent } from '../../engine/lookups.ts';
import { changeAgent } from '../../engine/transitions.ts';
import type { Call } from '../call.ts';
import type { Team } from '../team.ts';

/** A tab is only a view, and iTerm2 may be waiting for the user's consent, so a call spares it little time. */
const TAB_WAIT_MS = 3000;

/** A call that is sent again means the agent that it changed, whoever has that name now. */
export const agentIdFor = (team: Team, call: Call, name: string): AgentId =>
  (call.effect() as AgentId | undefined) ?? findAgent(team, name).id;

/** `intent` may throw to refuse the call. A shutdown that was promised earlier is finished first. */
export async function recordIntent(
  team: Team,
  call: Call,
  id: AgentId,
  intent: (agent: Agent) => AgentEvent,
): Promise<void> {
  const agent = team.store.agents.get(id);
  if (agent && !call.effect() && !team.sites.isRemoved(agent)) {
    if (!isBetweenPods(agent)) await team.engine.links.reach(agent);
    while (isBusy(team, id)) await team.engine.agents.queue.step(id);
  }
  call.once(() => changeAgent(team, id, intent(agentWithId(team, id))).id);
  team.engine.agents.queue.hurry(id);
}

function isBusy({ store }: Team, id: AgentId): boolean {
  const agent = store.agents.get(id);
  return agent !== undefined && isShuttingDown(agent);
}

function stepOnce(team: Team, id: AgentId): Promise<void> {
  return team.engine.agents.queue.step(id).catch((error: unknown) => {
    if (!(error instanceof Unreachable)) throw error;
    throw operationError(`${error.message} This is recorded, and is finished when the host is back.`);
  });
}

/** Gives the agent as its stop or clear left it, or undefined if it was deleted. */
export async function finishShutdown(team: Team, id: AgentId): Promise<Agent | undefined> {
  while (isBusy(team, id)) await stepOnce(team, id);
  const agent = team.store.agents.get(id);
  if (agent?.seen.phase === 'stuck') throw operationError(agent.seen.error, { status: 'UNKNOWN' });
  // A call that is sent again may find that its shutdown failed, and that another call has taken over since.
  if (agent?.seen.phase === 'retiring')
    throw operationError(`Another call resumed ${agent.name} before this one had finished. See get_session_status.`);
  return agent;
}

/** Throws if the agent is still there. */
export async function finishDeletion(team: Team, id: AgentId): Promise<void> {
  const left = await finishShutdown(team, id);
  if (!left) return;
  const fallback = `An earlier attempt to delete ${left.name} failed, so it is still there. Repeat the call.`;
  throw operationError(left.warnings.removal ?? fallback);
}

/** Waits until a launch has succeeded, failed, met a dialog or been put off. If time runs out, it is still starting. */
export async function awaitStart(team: Team, call: Call, id: AgentId): Promise<Agent> {
  call.progress(50, 'Waiting for Claude Code');
  const outcome = () => {
    const agent = agentWithId(team, id);
    if (agent.contact.type === 'unreachable' || team.store.isFull()) return agent;
    // Until the launch, any request is one of the run that is being replaced.
    if (isLaunchPending(agent) ? agent.warnings.postponed : agent.requests.length > 0) return agent;
    // A start that has failed is over once what it left behind has been ended.
    return !isStarting(statusOf(agent)) && !(errorOf(agent) !== null && isInTransition(agent)) && agent;
  };
  const agent = await team.changes.until([id], outcome, call.deadline);
  if (agent && 'run' in agent.seen) {
    call.progress(90, 'Opening its tab');
    await team.engine.tabs.opened(id, call.deadline.within(TAB_WAIT_MS));
  }
  return agentWithId(team, id);
}
