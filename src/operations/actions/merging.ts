import type { Agent } from '../../core/agent/agent.ts';
import { isInTurn, mayBeWorking } from '../../core/agent/state.ts';
import { operationError } from '../../core/errors.ts';
import type { MergeStrategy, Submission } from '../../core/submission/submission.ts';
import { agentWithId, findAgent } from '../../engine/lookups.ts';
import { changeSubmission } from '../../engine/transitions.ts';
import { submit } from '../../engine/work/submissions.ts';
import { worktreeOf } from '../../engine/work/worktrees.ts';
import type { Call } from '../call.ts';
import type { Team } from '../team.ts';
import { agentIdFor } from './intents.ts';

const OWED_MS = 60_000;

/** A failure that came between two calls. Running the check again instead could leave the caller never hearing of it. */
function isOwed({ store, clock }: Team, { agentId, isAwaited, state, at }: Submission): boolean {
  if (!isAwaited || state === 'merged' || clock.now() - at > OWED_MS) return false;
  return (store.messages.lastEnded(agentId, 0)?.endedAt ?? 0) < at;
}

function submitUnlessPending(team: Team, agent: Agent, strategy: MergeStrategy): void {
  worktreeOf(agent);
  const latest = team.store.submissions.latest(agent.id);
  if (latest && (latest.state === 'checking' || isOwed(team, latest))) return;
  if (agent.contact.type === 'silent')
    throw operationError(`${mayBeWorking(agent)}. Wait for it or stop it, then merge.`);
  if (isInTurn(agent)) {
    throw operationError(
      `${agent.name} is in a turn, so its work may be half done. Wait for it with wait_for_agents, then merge.`,
    );
  }
  submit(team, agent, { strategy, requestedBy: 'caller' });
  team.engine.work.queue.hurry(agent.id);
}

export async function requestMerge(team: Team, call: Call, name: string, strategy: MergeStrategy) {
  const { submissions } = team.store;
  const earlier = submissions.latest(findAgent(team, name).id);
  // To a caller who was last told `checking`, a merge that landed meanwhile is the outcome.
  const hasLandedMeanwhile = earlier?.state === 'merged' && earlier.isAwaited && !earlier.wasEmpty;
  const id = agentIdFor(team, call, name);
  call.once(() => {
    submitUnlessPending(team, agentWithId(team, id), strategy);
    return id;
  });
  call.progress(30, 'Merging and checking');
  const ended = () => {
    const latest = submissions.latest(agentWithId(team, id).id);
    return latest?.state !== 'checking' && latest;
  };
  const outcome = (await team.changes.until([id], ended, call.deadline)) ?? submissions.latest(id);
  // Muster may have begun its own next try since the outcome.
  const latest = submissions.latest(id);
  if (latest && latest.state === outcome?.state) changeSubmission(team, latest, { type: 'caller_told' });
  switch (outcome?.state) {
    case 'checking':
      return { state: outcome.state, commit: null, wasEmpty: false };
    case 'merged':
      return { state: outcome.state, commit: outcome.commit, wasEmpty: outcome.wasEmpty && !hasLandedMeanwhile };
    case 'conflict':
      throw operationError(outcome.error, { conflicts: outcome.conflicts });
    case 'check_failed':
      throw operationError(outcome.error, { log: outcome.log });
    case 'failed':
      throw operationError(outcome.error);
    case 'withdrawn':
    case undefined:
      throw operationError(`The merge was called off, since ${name} was deleted.`);
  }
}
