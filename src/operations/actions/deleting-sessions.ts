import { operationError } from '../../core/errors.ts';
import type { SessionId } from '../../core/names.ts';
import { findSession } from '../../engine/lookups.ts';
import { changeAgent } from '../../engine/transitions.ts';
import { describeUnmerged } from '../../engine/work/departure.ts';
import type { Call } from '../call.ts';
import type { Team } from '../team.ts';
import { reachToDelete, workInProgress } from './deleting-agents.ts';
import { finishDeletion } from './intents.ts';

export async function deleteSession(team: Team, call: Call, idOrName: string, force: boolean) {
  const { store } = team;
  if (!call.effect() && store.agents.inSession(findSession(team, idOrName).id).length > 0)
    await reachToDelete(team, findSession(team, idOrName), force);
  const doomed = force || call.effect() ? [] : store.agents.inSession(findSession(team, idOrName).id);
  const unmerged = (await Promise.all(doomed.map((agent) => describeUnmerged(team, agent)))).filter(
    (text) => text !== null,
  );
  const id = call.once(() => {
    const session = findSession(team, idOrName);
    const work = force ? [] : store.agents.inSession(session.id).flatMap((agent) => workInProgress(team, agent) ?? []);
    if (work.length > 0) {
      throw operationError(`Nothing was deleted: ${work.join('; ')}. Wait with wait_for_agents, or pass force.`);
    }
    const open = force ? [] : store.pulls.open().filter(({ sessionId, link }) => sessionId === session.id && link);
    if (open.length > 0) {
      throw operationError(
        `Nothing was deleted: the pull requests of ${open.map(({ taskId }) => taskId).join(', ')} are open. Wait for them, or pass force, which leaves them open on the forge.`,
      );
    }
    if (unmerged.length > 0) {
      throw operationError(
        `Nothing was deleted: ${unmerged.join('; ')}. Use merge_work first, or pass force, which keeps the work on branches.`,
      );
    }
    store.sessions.save({ ...session, closing: true });
    for (const agent of store.agents.inSession(session.id))
      changeAgent(team, agent.id, { type: 'delete_asked', startError: null });
    return session.id;
  });
  const session = store.sessions.find(id);
  await finishClosing(team, id);
  return { id, rootPath: session?.rootPath ?? null, deleted: store.agents.deletedSince(id, call.startedAt) };
}

async function finishClosing(team: Team, id: SessionId): Promise<void> {
  const outcomes = await Promise.allSettled(
    team.store.agents.inSession(id).map((agent) => finishDeletion(team, agent.id)),
  );
  await team.engine.sessions.queue.step(id);
  const failure = outcomes.find((outcome) => outcome.status === 'rejected');
  if (failure) throw failure.reason;
}
