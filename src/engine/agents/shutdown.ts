// The actions that take an agent from a running process to nothing at all.
import { runOf, type Agent } from '../../core/agent/agent.ts';
import { stateToPreserve } from '../../core/agent/preserve.ts';
import { preservedState, type PreservedState } from '../../core/agent/preserved-state.ts';
import { messageOf } from '../../core/errors.ts';
import { LIMITS } from '../../core/limits.ts';
import type { AgentId } from '../../core/names.ts';
import { DiskFull, isDiskFull, Unreachable } from '../../core/passing-errors.ts';
import { podOf, workloadName } from '../../core/placement.ts';
import { isWithin } from '../../core/security.ts';
import { shellLine } from '../../core/shell-words.ts';
import type { Remains } from '../../core/worktree.ts';
import type { Context, Records } from '../context.ts';
import { agentWithId, findSession } from '../lookups.ts';
import { recordUnsent } from '../reports.ts';
import { changeAgent } from '../transitions.ts';
import { putAwayWork, releaseWorkOf } from '../work/departure.ts';

const isPassing = (error: unknown): boolean => error instanceof Unreachable || isDiskFull(error);

/** Ends the program and all that it started. The terminal stays. */
export async function end(context: Context, agent: Agent): Promise<void> {
  const { id, name } = agent;
  let wasForced = false;
  try {
    ({ wasForced } = await context.sites.at(agent).place.stop(id));
    await tidyAfterSandbox(context, agent);
  } catch (error) {
    if (isPassing(error)) throw error;
    context.log(`${name} left processes behind`, error);
    // What a crash leaves behind must not keep the agent from being restarted.
    const isAfterCrash = agent.seen.phase === 'exited' && agentWithId(context, id).wanted.type === 'running';
    if (!isAfterCrash) return void changeAgent(context, id, { type: 'shutdown_failed', error: messageOf(error) });
  }
  if (wasForced) context.log(`${name} ignored SIGTERM and was killed`);
  await recordUnsent(context, id);
  changeAgent(context, id, { type: 'ended', wasForced });
}

/** Another agent's sandbox may be relying on the same files. */
async function tidyAfterSandbox(context: Context, agent: Agent): Promise<void> {
  const { store, sites } = context;
  const { securityLevel, rootPath } = findSession(context, agent.sessionId);
  if (securityLevel !== 'HIGH') return;
  const others = store.sessions
    .all()
    .filter((session) => session.host === agent.host && session.securityLevel === 'HIGH')
    .filter((session) => isWithin(session.rootPath, rootPath) || isWithin(rootPath, session.rootPath))
    .flatMap(({ id }) => store.agents.inSession(id))
    .concat(
      store.agents.all().filter(({ worktree }) => worktree?.clone && worktree.commonDir === agent.worktree?.commonDir),
    )
    .filter((other) => other.id !== agent.id && other.host === agent.host && runOf(other));
  if (others.some(({ workingDirectory }) => workingDirectory === agent.workingDirectory)) return;
  await sites.at(agent).program.tidyFolder(agent.workingDirectory, { isLastInRepository: others.length === 0 });
}

/** For a stop that cannot be written down. */
export async function endUnrecorded(context: Context, id: AgentId): Promise<void> {
  const { place } = context.sites.at(agentWithId(context, id));
  await place.stop(id);
  // The terminal goes too, so that a daemon that knows nothing of this stop does not take it for a crash.
  await place.closeTerminal(id);
  if (context.backlog.stops.has(id)) context.backlog.stops.set(id, 'ended');
  context.changes.announce(id);
}

/** Throws if what is stored cannot be read. */
export function readPreserved({ store }: Records, id: AgentId): PreservedState | null {
  const stored = store.notes.get(id, 'preserved_state');
  return stored === undefined ? null : preservedState.parse(stored);
}

export function preservedOrNull(records: Records, id: AgentId): PreservedState | null {
  try {
    return readPreserved(records, id);
  } catch {
    return null;
  }
}

export function archive(context: Context, agent: Agent): void {
  try {
    changeAgent(context, agent.id, { type: 'archived', state: stateToKeep(context, agent), warning: null });
  } catch (error) {
    if (isDiskFull(error)) throw error;
    context.log(`${agent.name}'s state could not be saved`, error);
    const warning = `The conversation was cleared, but its state could not be saved (${messageOf(error)}), so the next one will not know of it.`;
    changeAgent(context, agent.id, { type: 'archived', warning });
  }
}

function stateToKeep(context: Context, agent: Agent): PreservedState | null | undefined {
  const { messages, tasks } = context.store;
  const { id, wanted, conversation } = agent;
  if (wanted.type !== 'cleared' || !wanted.preserve || !conversation) return null;
  const older = preservedOrNull(context, id);
  // A conversation that never started has nothing to say, and must not push out one that had.
  if (older && conversation.id === null) return undefined;
  const exchanges = messages
    .lastExchanges(id, conversation.finishedTick ?? conversation.startedTick, LIMITS.handOverExchanges)
    .filter(({ taskId }) => taskId === undefined || taskId === context.store.tasks.heldBy(id)?.id)
    .toReversed()
    .map((each) => ({
      message: messages.body(each.id, 'text') ?? '',
      response: messages.body(each.id, 'response'),
      state: each.stage,
    }));
  const sources = { older, exchanges, taskId: tasks.heldBy(id)?.id ?? null };
  return stateToPreserve(agent, conversation, sources, context.clock.now());
}

export async function dismantle(context: Context, agent: Agent): Promise<void> {
  const { id } = agent;
  try {
    const { place } = context.sites.at(agent);
    await place.closeTerminal(id);
    await place.removeFiles(id);
    await context.desktop.closeTab(id, agentWithId(context, id).terminal?.tab ?? null);
  } catch (error) {
    if (isPassing(error)) throw error;
    return void changeAgent(context, id, { type: 'shutdown_failed', error: messageOf(error) });
  }
  changeAgent(context, id, { type: 'dismantled' });
}

export async function remove(context: Context, agent: Agent): Promise<void> {
  let remains: Remains;
  try {
    remains = await putAwayWork(context, agent);
    await context.sites.machines.discard(agent);
  } catch (error) {
    if (error instanceof Unreachable || error instanceof DiskFull) throw error;
    return void changeAgent(context, agent.id, { type: 'removal_failed', error: messageOf(error) });
  }
  forget(context, agent, remains);
}

/** For an agent on a host that the user has taken out of config.json. */
export async function abandon(context: Context, agent: Agent): Promise<void> {
  await context.desktop.closeTab(agent.id, agent.terminal?.tab ?? null);
  const pod = podOf(agent.host);
  const left =
    pod &&
    `Its pod and volume, with any work there, are still in the namespace ${pod.namespace}. To remove them, run: ${shellLine(['kubectl', '--context', pod.context, '-n', pod.namespace, 'delete', 'statefulset,pvc', '-l', `app.kubernetes.io/instance=${workloadName(agent.id)}`])}`;
  forget(context, agent, {
    keptBranch: agent.worktree?.branch ?? null,
    kept: [left ?? `Whatever ${agent.name} has on host ${agent.host} is still there, and may be running.`],
  });
}

function forget(records: Records, { id }: Agent, remains: Remains): void {
  const { store, changes } = records;
  store.transaction(() => {
    const agent = changeAgent(records, id, { type: 'removed' });
    const wasNeverCreated = agent.wanted.type === 'deleted' && agent.wanted.startError !== null;
    if (wasNeverCreated) store.names.release(agent);
    store.timeline.add(agent, 'deleted', records.clock.now());
    store.agents.remove(agent, remains);
    releaseWorkOf(records, agent, remains.keptBranch);
    store.afterCommit(() => changes.announce(id));
  });
}
