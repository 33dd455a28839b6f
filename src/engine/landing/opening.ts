import type { Agent } from '../../core/agent/agent.ts';
import { landingMessage } from '../../core/submission/messages.ts';
import { isOpen, type Identity, type Submission, type Wish } from '../../core/submission/submission.ts';
import type { Task } from '../../core/task/task.ts';
import type { Records } from '../context.ts';
import { findSession } from '../lookups.ts';
import { changeSubmission, changeTask } from '../transitions.ts';
import { worktreeOf } from '../work/worktrees.ts';
import { addSubmission } from './records.ts';

function authorship(records: Records, agent: Agent) {
  const { repository, commonDir, path, directory, branch, base, baseCommit, remote } = worktreeOf(agent);
  const worktree = { repository, commonDir, path, directory, branch, base, baseCommit, remote };
  const { host } = findSession(records, agent.sessionId);
  return { sessionId: agent.sessionId, host, agentId: agent.id, agentName: agent.name, worktree };
}

/** For a task in REVIEW that this agent holds. Its work is read when the agent's turn has ended. */
export function submitTask(records: Records, agent: Agent, task: Task, summary: string | null = null): Submission {
  const { store } = records;
  const session = findSession(records, task.sessionId);
  return store.transaction(() => {
    const earlier = store.submissions.get(task.submissionId);
    if (earlier && isOpen(earlier))
      changeSubmission(records, earlier.id, { type: 'withdrawn', why: 'it was handed in again' });
    const before = earlier && (isOpen(earlier) || task.repairOf) ? earlier : undefined;
    // What was asked of the earlier round holds for the mended work.
    const goesOn = task.awaitsCheck || before?.wish?.isFollowed || store.pulls.openFor(session.id, task.id);
    const submission = addSubmission(records, {
      ...authorship(records, agent),
      coauthors: before && [...new Set([...(before.coauthors ?? []), before.agentId])],
      taskId: task.id,
      message: landingMessage(task),
      summary: summary ?? task.summary,
      wish: goesOn ? { by: 'muster', strategy: before?.wish?.strategy ?? 'merge', isFollowed: true } : null,
      needsReview: session.requireReview,
      repair: null,
      checkId: before?.checkId ?? null,
    });
    if (before) changeSubmission(records, before.id, { type: 'succeeded', by: submission.id });
    changeTask(records, task, { type: 'edited', fields: { submissionId: submission.id } });
    return submission;
  });
}

/** For work that no task in REVIEW accounts for. */
export function submitLoose(records: Records, agent: Agent, wish: Wish): Submission {
  const task = records.store.tasks.heldBy(agent.id);
  const identity = authorship(records, agent);
  return addSubmission(records, {
    ...identity,
    taskId: null,
    message: task ? `${task.id}: ${task.title}` : `Merge ${agent.name}'s work from ${identity.worktree.branch}`,
    summary: null,
    wish,
    needsReview: false,
    repair: null,
    checkId: null,
  });
}

/** A new submission that takes the place of this one, which must be over. */
export function succeed(records: Records, before: Submission, changes: Partial<Identity>): Submission {
  const { sessionId, host, agentId, agentName, taskId, worktree, message, summary, wish, repair, checkId } = before;
  const { requireReview: needsReview } = findSession(records, sessionId);
  const kept = { sessionId, host, agentId, agentName, taskId, worktree, message, summary, wish, repair, checkId };
  const submission = addSubmission(records, { ...kept, coauthors: before.coauthors, needsReview, ...changes });
  changeSubmission(records, before.id, { type: 'succeeded', by: submission.id });
  const task = taskId && records.store.tasks.get(sessionId, taskId);
  if (task) changeTask(records, task, { type: 'edited', fields: { submissionId: submission.id } });
  return submission;
}

/** It did not land, and no agent has been set to work on the task since. */
export const mayReopen = ({ briefedTick }: Task, last: Submission): boolean =>
  last.offer !== null && !isOpen(last) && last.state !== 'landed' && briefedTick <= last.readTick;

/** For a task in REVIEW that no agent holds. Its last submission is offered again as it was, for the caller to judge. */
export function reopen(records: Records, task: Task): void {
  const last = records.store.submissions.get(task.submissionId);
  if (!last?.offer || !mayReopen(task, last)) return;
  const { id } = succeed(records, last, { wish: null, isForCaller: true });
  changeSubmission(records, id, { type: 'read', offer: last.offer, tick: records.store.lastTick() });
  if (!last.shelf) return;
  changeSubmission(records, last.id, { type: 'shelf_dropped' });
  changeSubmission(records, id, { type: 'shelved', branch: last.shelf });
}
