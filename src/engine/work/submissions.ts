import type { Agent } from '../../core/agent/agent.ts';
import { isInTurn } from '../../core/agent/state.ts';
import { messageOf, MusterError, operationError } from '../../core/errors.ts';
import { derivedId } from '../../core/names.ts';
import { mayBeHalfDone } from '../../core/passing-errors.ts';
import { newSubmission, type Retry, type Submission, type Verdict } from '../../core/submission/submission.ts';
import { outcomeFor, type Findings } from '../../core/submission/task-outcome.ts';
import type { Task } from '../../core/task/task.ts';
import { endOf } from '../../core/text.ts';
import type { Remains } from '../../core/worktree.ts';
import type { Context, Records } from '../context.ts';
import { findSession } from '../lookups.ts';
import { changeAgent, changeSubmission, changeTask, saveSubmission, tellAgent } from '../transitions.ts';
import { runCheck } from './checks.ts';
import { holdingMessages, landingOf, worktreeOf } from './worktrees.ts';

const SHOWN_CONFLICTS = 200;

/** Writes the submission down. The work reconciler lands it, under this daemon or the next. */
export function submit(
  records: Records,
  agent: Agent,
  order: Pick<Submission, 'strategy' | 'requestedBy'>,
): Submission {
  const { store, clock, uuid } = records;
  const identity = {
    id: derivedId('sub', uuid()),
    agentId: agent.id,
    taskId: store.tasks.heldBy(agent.id)?.id ?? null,
  };
  return saveSubmission(records, newSubmission({ ...identity, ...order }, clock.now()));
}

const commitMessage = (agent: Agent, task: Task | undefined): string =>
  task
    ? [`${task.id}: ${task.title}`, task.summary].filter(Boolean).join('\n\n')
    : `Merge ${agent.name}'s work from ${worktreeOf(agent).branch}`;

/**
 * For an agent that is being deleted, once its worktree is gone. Its work may have landed without that being
 * recorded, and its task must then not be done again.
 */
export async function recordIfLanded(context: Context, agent: Agent, { keptBranch }: Remains): Promise<void> {
  const { store } = context;
  const submission = store.submissions.latest(agent.id);
  if (submission?.state !== 'checking') return;
  const task = store.tasks.heldBy(agent.id);
  // The host's clock dates the commit, and may be behind. With no work left over, any landing of this task will do.
  const since = keptBranch === null ? (task?.takenAt ?? submission.at) : submission.at;
  const commit = await landingOf(context, agent).findLanded(worktreeOf(agent), commitMessage(agent, task), since);
  if (commit === null || store.submissions.latest(agent.id)?.state !== 'checking') return;
  const attempt = { task, found: {}, retry: { failures: 0, passedTree: null } };
  store.transaction(() => record(context, submission, { state: 'merged', commit, wasEmpty: false }, attempt));
}

/** What one attempt learns. It is added to as the attempt goes, so that it holds even if the attempt throws. */
interface Attempt {
  task: Task | undefined;
  found: Findings;
  retry: Retry;
}

/** Throws if it has to be tried again. */
export async function land(context: Context, agent: Agent, submission: Submission): Promise<void> {
  const { failures = 0, passedTree = null } = submission.retry ?? {};
  const task = context.store.tasks.heldBy(agent.id);
  const attempt: Attempt = { task, found: {}, retry: { failures: failures + 1, passedTree } };
  const verdict = await merge(context, agent, submission, attempt).catch((error: unknown): Verdict => {
    // It stays on record as begun.
    if (mayBeHalfDone(error)) throw error;
    if (error instanceof MusterError) Object.assign(attempt.found, error.details);
    return { state: 'failed', error: messageOf(error) };
  });
  const isSettled = context.store.transaction(() => record(context, submission, verdict, attempt));
  if (!isSettled && 'error' in verdict) throw operationError(verdict.error);
}

/** False if the cause is none that the agent could mend, so that Muster has to try again. */
function record(context: Context, submission: Submission, verdict: Verdict, attempt: Attempt): boolean {
  const { store } = context;
  const { agentId } = submission;
  const agent = store.agents.get(agentId);
  const held = store.tasks.heldBy(agentId);
  const isForTask = attempt.task?.status === 'REVIEW' && held?.id === attempt.task.id && held.status === 'REVIEW';
  const outcome =
    isForTask && agent?.worktree ? outcomeFor(held, agent.worktree, submission, verdict, attempt.found) : 'nothing';
  const retry = outcome === 'retry' ? attempt.retry : null;
  changeSubmission(context, store.submissions.latest(agentId) ?? submission, { type: 'judged', verdict, retry });
  if (!agent) return true;
  if (held && typeof outcome === 'object') changeTask(context, held, outcome);
  const isMerged = verdict.state === 'merged';
  // An obstacle that is still there is no news.
  const isNews = !retry || !submission.retry;
  const leavesNoWork = isMerged && held?.status !== 'IN_PROGRESS';
  changeAgent(context, agentId, { type: 'submission_ended', leavesNoWork, isNews });
  if (isNews && isForTask && held.awaitsCheck) {
    const commit = isMerged ? verdict.commit : null;
    const metadata = { agent_name: agent.name, task_id: held.id, commit, cause: verdict.state };
    store.audit.add({ operation: 'auto_merged', resource_id: agentId, success: isMerged, metadata });
  }
  return !retry;
}

async function merge(context: Context, agent: Agent, submission: Submission, attempt: Attempt): Promise<Verdict> {
  const { id, name } = agent;
  const { task } = attempt;
  const worktree = worktreeOf(agent);
  const { checkCommand } = findSession(context, agent.sessionId);
  const isWorking = () => isInTurn(context.store.agents.get(id) ?? agent);
  const result = await landingOf(context, agent).merge(worktree, {
    strategy: submission.strategy,
    message: commitMessage(agent, task),
    task:
      task?.status === 'REVIEW'
        ? {
            takenAt: task.takenAt ?? agent.createdAt,
            isUnattended: task.awaitsCheck && submission.requestedBy === 'muster',
            wasAsked: task.wasAsked ?? false,
          }
        : undefined,
    retry: submission.retry ?? undefined,
    onPassed: (tree) => (attempt.retry.passedTree = tree),
    warn: (warning, topic) => tellAgent(context, id, { type: 'warned', topic, warning }),
    confirm: (stage) => confirm(context, agent, task, stage),
    whileIdle: async (update) => (isWorking() ? undefined : holdingMessages(context, agent, update)),
    scratchPath: `${worktree.path}-check`,
    check: checkCommand ? (folder) => runCheck(context, agent, folder, { isNewCheckout: true }) : undefined,
  });
  const { base } = worktree;
  if (result.outcome === 'conflict') {
    const conflicts = result.conflicts.slice(0, SHOWN_CONFLICTS);
    const error = `${name}'s work conflicts with ${base} in ${conflicts.slice(0, 10).join(', ')}. ${base} is unchanged. Tell it to merge ${base} into its branch and resolve them, then merge again.`;
    return { state: 'conflict', conflicts, error };
  }
  if (result.outcome === 'check_failed') {
    const error = `check_command failed on the merged result, so ${base} is unchanged. Send ${name} the log, then merge again. It ends:\n${endOf(result.log, 600)}`;
    return { state: 'check_failed', log: result.log, error };
  }
  attempt.found.withoutCheckout = result.withoutCheckout;
  return { state: 'merged', commit: result.commit, wasEmpty: result.outcome === 'nothing' };
}

/** A merge can wait long for the merges before it and for its check, and what it was begun for may be over by then. */
function confirm({ store }: Context, { id, name }: Agent, task: Task | undefined, stage: 'reading' | 'landing'): void {
  const agent = store.agents.get(id);
  if (!agent || agent.wanted.type === 'deleted')
    throw operationError(`The merge was called off, since ${name} was deleted.`);
  if (task?.status === 'REVIEW' && store.tasks.heldBy(id)?.id !== task.id)
    throw operationError(`The merge was called off, since ${task.id} is no longer ${name}'s.`);
  if (stage === 'reading' && (isInTurn(agent) || agent.seen.phase === 'exited'))
    throw operationError(`${name} began a turn before its work was read. Wait for it, then merge again.`, {
      inTurn: true,
    });
}
