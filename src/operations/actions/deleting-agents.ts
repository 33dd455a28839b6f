import { runOf, type Agent } from '../../core/agent/agent.ts';
import {
  activityOf,
  isBetweenPods,
  isInTransition,
  isInTurn,
  isOutOfContact,
  mayBeWorking,
  willResume,
} from '../../core/agent/state.ts';
import { operationError } from '../../core/errors.ts';
import { counted } from '../../core/text.ts';
import type { Remains } from '../../core/worktree.ts';
import { agentWithId } from '../../engine/lookups.ts';
import type { Located } from '../../engine/sites.ts';
import { openSubmissionsOf } from '../../engine/work/board.ts';
import { describeUnmerged } from '../../engine/work/departure.ts';
import type { Call } from '../call.ts';
import type { Team } from '../team.ts';
import { agentIdFor, finishDeletion, recordIntent } from './intents.ts';

/** What deleting this agent would cut short, or null. */
export function workInProgress(team: Team, agent: Agent): string | null {
  if (openSubmissionsOf(team, agent).some(({ merge }) => merge?.state === 'checking'))
    return `${agent.name}'s work is being merged`;
  if (isOutOfContact(agent)) return mayBeWorking(agent);
  if (activityOf(agent) === 'working' || isInTurn(agent)) return `${agent.name} is working`;
  const willGetThem = runOf(agent) !== null || isInTransition(agent) || willResume(agent);
  return agent.inbox.length > 0 && willGetThem
    ? `${agent.name} has ${counted(agent.inbox.length, 'queued message')}`
    : null;
}

/** With force, what is on a host that the user has taken out of config.json is forgotten. */
export async function reachToDelete({ sites, engine }: Team, located: Located, force: boolean): Promise<void> {
  if (!force || !sites.isRemoved(located)) await engine.links.hearFrom(located);
}

export async function deleteAgent(team: Team, call: Call, name: string, force: boolean): Promise<Remains> {
  const id = agentIdFor(team, call, name);
  const isRecorded = team.store.agents.get(id)?.wanted.type === 'deleted';
  if (!call.effect() && !isBetweenPods(agentWithId(team, id)))
    await reachToDelete(team, agentWithId(team, id), force || isRecorded);
  // A delete that is already on record needs only to be finished.
  if (isRecorded) call.once(() => id);
  const unmerged = force || call.effect() ? null : await describeUnmerged(team, agentWithId(team, id));
  await recordIntent(team, call, id, (agent) => {
    const work = force ? null : workInProgress(team, agent);
    if (work) throw operationError(`${work}. Wait for it with wait_for_agents, or pass force to delete it anyway.`);
    if (unmerged)
      throw operationError(`${unmerged}. Use merge_work first, or pass force, which keeps the work on its branch.`);
    return { type: 'delete_asked', startError: null };
  });
  await finishDeletion(team, id);
  return team.store.agents.remains(id) ?? { keptBranch: null, kept: [] };
}
