import { mayBeWorking, warn, type Agent } from '../../core/agent/agent.ts';
import { messageOf, MusterError, operationError } from '../../core/errors.ts';
import type { Task } from '../../core/task/task.ts';
import { endOf } from '../../core/text.ts';
import type { Merge, MergeStrategy, Retry } from '../../core/worktree.ts';
import { mergeWork } from '../../git/merge.ts';
import { mayBeHalfDone } from '../../git/undoing.ts';
import type { Call } from '../call.ts';
import { agentWithId, changeAgent, findAgent, findSession } from '../roster.ts';
import { agentIdFor } from '../steps.ts';
import type { Team } from '../team.ts';
import { runCheck } from './checks.ts';
import { type Findings, settleTask } from './merge-outcome.ts';
import { gitSiteOf, holdingMessages, worktreeOf } from './worktrees.ts';

const SHOWN_CONFLICTS = 200;
const OWED_MS = 60_000;

/** Writes the merge down. The dispatcher carries it out, under this daemon or the next. */
export function beginMerge(agent: Agent, strategy: MergeStrategy, more: Pick<Merge, 'retry' | 'byCaller'>): void {
  agent.lastMerge = {
    state: 'checking',
    strategy,
    at: Date.now(),
    commit: null,
    conflicts: [],
    error: null,
    log: null,
    awaited: false,
    ...more,
  };
}

function isInTurn({ store }: Team, { id }: Agent): boolean {
  const { inFlight } = store.messages.countOpen(id);
  return inFlight > 0;
}

/** A failure that came between two calls. Running the check again instead could leave the caller never hearing of it. */
function isOwed({ store }: Team, { id, lastMerge: merge }: Agent): boolean {
  if (!merge?.awaited || merge.state === 'merged' || Date.now() - merge.at > OWED_MS) return false;
  return (store.messages.lastEnded(id, 0)?.endedAt ?? 0) < merge.at;
}

export async function requestMerge(team: Team, call: Call, name: string, strategy: MergeStrategy): Promise<Merge> {
  const earlier = findAgent(team, name).lastMerge;
  // To a caller who was last told `checking`, a merge that landed meanwhile is the outcome.
  const hasLandedUnheard = earlier?.state === 'merged' && earlier.awaited && !earlier.wasEmpty;
  const id = call.once(
    () =>
      changeAgent(team, agentIdFor(team, call, name), (agent) => {
        worktreeOf(agent);
        if (agent.lastMerge?.state === 'checking' || isOwed(team, agent)) return;
        if (agent.run?.unheard) throw operationError(`${mayBeWorking(agent)}. Wait for it or stop it, then merge.`);
        if (isInTurn(team, agent)) {
          throw operationError(
            `${agent.name} is in a turn, so its work may be half done. Wait for it with wait_for_agents, then merge.`,
          );
        }
        beginMerge(agent, strategy, { byCaller: true });
      }).id,
  );
  call.progress(30, 'Merging and checking');
  await team.changes.until([id], () => agentWithId(team, id).lastMerge?.state !== 'checking', call);
  const { lastMerge: merge } = changeAgent(
    team,
    id,
    ({ lastMerge }) => lastMerge && (lastMerge.awaited = lastMerge.state === 'checking'),
  );
  if (merge?.state === 'checking' || merge?.state === 'merged')
    return hasLandedUnheard ? { ...merge, wasEmpty: false } : merge;
  throw operationError(
    `${merge?.error}`,
    merge?.state === 'conflict' ? { conflicts: merge.conflicts } : { log: merge?.log ?? undefined },
  );
}

/** Throws if the merge has to be tried again. */
export async function finishMerge(team: Team, agent: Agent): Promise<void> {
  const { store } = team;
  const submitted = store.tasks.heldBy(agent.id);
  const found: Findings = {};
  const { failures = 0, passedTree = null } = agent.lastMerge?.retry ?? {};
  const retry = { failures: failures + 1, passedTree };
  const outcome = await attempt(team, agent, submitted, found, retry).catch((error: unknown) => {
    // It stays on record as begun.
    if (mayBeHalfDone(error)) throw error;
    if (error instanceof MusterError) Object.assign(found, error.details);
    return { state: 'failed' as const, error: messageOf(error) };
  });
  if (!store.agents.get(agent.id)) return;
  let isSettled = true;
  changeAgent(team, agent.id, (current) => {
    if (!current.lastMerge || !current.worktree) return;
    const wasRetry = current.lastMerge.retry !== undefined;
    const merge = Object.assign(current.lastMerge, outcome, { at: Date.now(), retry: undefined as Merge['retry'] });
    const task = store.tasks.heldBy(agent.id);
    if (merge.state === 'merged' && task?.status !== 'IN_PROGRESS') current.worktree.workFor = null;
    const isForTask = submitted?.status === 'REVIEW' && task?.id === submitted.id && task.status === 'REVIEW';
    isSettled = !isForTask || settleTask(team, task, current.worktree, merge, found);
    if (!isSettled) merge.retry = retry;
    // An obstacle that is still there is no news.
    if (!isSettled && wasRetry) return;
    current.tick = store.nextTick();
    if (!isForTask || !task.awaitsCheck) return;
    const metadata = { agent_name: agent.name, task_id: task.id, commit: merge.commit, cause: merge.state };
    store.audit.add({ operation: 'auto_merged', resource_id: agent.id, success: merge.state === 'merged', metadata });
  });
  if (!isSettled) throw operationError(`${outcome.error}`);
}

/** It adds to `found` and `retry` as it goes, so that they hold even if it throws. */
async function attempt(
  team: Team,
  agent: Agent,
  task: Task | undefined,
  found: Findings,
  retry: Retry,
): Promise<Partial<Merge>> {
  const session = findSession(team, agent.sessionId);
  const worktree = worktreeOf(agent);
  const result = await mergeWork(await gitSiteOf(team, session), worktree, {
    strategy: agent.lastMerge?.strategy ?? 'merge',
    message: task
      ? [`${task.id}: ${task.title}`, task.summary].filter(Boolean).join('\n\n')
      : `Merge ${agent.name}'s work from ${worktree.branch}`,
    task:
      task?.status === 'REVIEW'
        ? {
            takenAt: task.takenAt ?? agent.createdAt,
            isUnattended: task.awaitsCheck && !agent.lastMerge?.byCaller,
            wasAsked: task.wasAsked ?? false,
          }
        : undefined,
    retry: agent.lastMerge?.retry,
    onPassed: (tree) => (retry.passedTree = tree),
    warn: (warning, topic) =>
      team.store.agents.get(agent.id) && changeAgent(team, agent.id, (current) => warn(current, topic, warning)),
    confirm: (stage) => confirm(team, agent, task, stage),
    whileIdle: async (update) => (isInTurn(team, agent) ? undefined : holdingMessages(team, agent, update)),
    scratchPath: `${worktree.path}-check`,
    check: session.checkCommand ? (folder) => runCheck(team, session, agent, folder, { isNew: true }) : undefined,
  });
  const unchanged = `${worktree.base} is unchanged.`;
  if (result.outcome === 'conflict') {
    const conflicts = result.conflicts.slice(0, SHOWN_CONFLICTS);
    const error = `${agent.name}'s work conflicts with ${worktree.base} in ${conflicts.slice(0, 10).join(', ')}. ${unchanged} Tell it to merge ${worktree.base} into its branch and resolve them, then merge again.`;
    return { state: 'conflict', conflicts, error };
  }
  if (result.outcome !== 'check_failed') {
    found.withoutCheckout = result.withoutCheckout;
    return { state: 'merged', commit: result.commit, wasEmpty: result.outcome === 'nothing' };
  }
  const error = `check_command failed on the merged result, so ${unchanged} Send ${agent.name} the log, then merge again. It ends:\n${endOf(result.log, 600)}`;
  return { state: 'check_failed', log: result.log, error };
}

/** A merge can wait long for its turn and its check, and what it was begun for may be over by then. */
function confirm(team: Team, agent: Agent, task: Task | undefined, stage: 'reading' | 'landing'): void {
  const current = team.store.agents.get(agent.id);
  if (!current || current.step?.type === 'delete')
    throw operationError(`The merge was called off, since ${agent.name} was deleted.`);
  if (task?.status === 'REVIEW' && team.store.tasks.heldBy(agent.id)?.id !== task.id) {
    throw operationError(`The merge was called off, since ${task.id} is no longer ${agent.name}'s.`);
  }
  if (stage === 'reading' && isInTurn(team, agent)) {
    throw operationError(`${agent.name} began a turn before its work was read. Wait for it, then merge again.`, {
      inTurn: true,
    });
  }
}
