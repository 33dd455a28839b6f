import type { Agent } from '../../core/agent/agent.ts';
import { operationError, resourceError, validationError } from '../../core/errors.ts';
import { LIMITS } from '../../core/limits.ts';
import { parseAgentName, type MessageId } from '../../core/names.ts';
import { teammateHeader } from '../../core/prompts/task-prompts.ts';
import type { Review, SubmissionId } from '../../core/submission/submission.ts';
import type { Task } from '../../core/task/task.ts';
import type { Records } from '../../engine/context.ts';
import { submitTask } from '../../engine/landing/opening.ts';
import { recordReview } from '../../engine/landing/outcomes.ts';
import { findSession, findTask } from '../../engine/lookups.ts';
import { enqueue } from '../../engine/messages.ts';
import { changeAgent, changeTask } from '../../engine/transitions.ts';
import {
  openSubmissionsOf,
  returnedTaskFor,
  reviewHeldBy,
  takenBy,
  unfinishedDependencies,
} from '../../engine/work/board.ts';
import { addTasks, type TaskOrder } from '../board/adding.ts';
// What an agent can do through its own tools. It acts as itself, and only within its session.

export function messageTeammate(records: Records, sender: Agent, name: string, text: string): MessageId {
  const wanted = parseAgentName(name);
  const teammate = records.store.agents
    .inSession(sender.sessionId)
    .find((agent) => agent.name === wanted && agent.id !== sender.id);
  if (!teammate) throw validationError(`You have no teammate ${wanted}. list_team shows them.`);
  if (teammate.wanted.type === 'stopped' && !teammate.wanted.thenResume)
    throw operationError(`${wanted} has been stopped, and only the user can bring it back.`);
  if (sender.teammateMessages >= LIMITS.teammateMessages) {
    throw resourceError(
      `You have sent teammates ${LIMITS.teammateMessages} messages since you last heard from the user or got a task, which is the limit. End your turn, and put what is left to say in your reply.`,
    );
  }
  changeAgent(records, sender.id, { type: 'teammate_messaged' });
  return enqueue(records, teammate, { header: teammateHeader(sender.name), text }, { source: 'teammate' });
}

/** Past the limit a task is still recorded, but waits for the user: agents could otherwise keep each other busy for ever. */
export function proposeTask(records: Records, agent: Agent, order: TaskOrder): Task {
  const count = findSession(records, agent.sessionId).tasksByAgents + 1;
  const [task] = addTasks(records, agent.sessionId, [order]) as [Task];
  records.store.sessions.save({ ...findSession(records, agent.sessionId), tasksByAgents: count });
  if (count <= LIMITS.tasksByAgents) return task;
  const note = `${agent.name} added it, after agents had added ${LIMITS.tasksByAgents} others. Set it to NOT_STARTED if it should be done.`;
  return changeTask(records, task, { type: 'blocked', why: note });
}

export function claimTask(records: Records, agent: Agent, taskId: string | undefined): Task {
  const { tasks, agents } = records.store;
  const own = tasks.heldBy(agent.id);
  const returned = own ? undefined : returnedTaskFor(records, agent);
  if (returned)
    throw operationError(`${returned.id} has come back, and goes first. End your turn, and you are given it.`);
  if (!own && openSubmissionsOf(records, agent).some(({ taskId: id }) => id === null))
    throw operationError('Your work is being merged, so you take no task now. End your turn.');
  const task =
    taskId === undefined
      ? (own ?? tasks.readyFor(agent) ?? tasks.readyForAnyone(agent.sessionId))
      : findTask(records, agent.sessionId, taskId);
  if (!task) throw operationError('No task is ready. End your turn.');
  if (task.id === own?.id && task.status === 'IN_PROGRESS') return task;
  const owner = agents.inSession(agent.sessionId).find(({ id, name }) => name === task.assignee && id !== agent.id);
  if (task.status !== 'NOT_STARTED' || owner) {
    throw operationError(
      `${task.id} is ${task.status}${task.assignee ? `, with ${task.assignee}` : ''}, and cannot be claimed.`,
    );
  }
  const needs = unfinishedDependencies(records, task);
  if (needs.length > 0) throw operationError(`${task.id} waits for ${needs.join(', ')}. Claim another task.`);
  const claimed = changeTask(records, task, takenBy(records, agent, task, null));
  changeAgent(records, agent.id, { type: 'task_claimed', taskId: task.id });
  return claimed;
}

export function completeTask(records: Records, agent: Agent, summary: string): Task {
  const held = records.store.tasks.heldBy(agent.id);
  if (!held)
    throw operationError('You have no task from the board, so there is nothing to complete. Just give your reply.');
  requireUpToDate(held);
  changeAgent(records, agent.id, { type: 'task_handed_in' });
  const { checkCommand, autoMerge } = findSession(records, agent.sessionId);
  if (!agent.worktree && !checkCommand) return changeTask(records, held, { type: 'completed', summary });
  const task = changeTask(records, held, { type: 'handed_in', summary, awaitsCheck: !agent.worktree || autoMerge });
  if (agent.worktree) submitTask(records, agent, task, summary);
  return task;
}

function requireUpToDate({ id, due }: Task): void {
  if (due?.type === 'feedback')
    throw operationError(`There is a message about ${id} that you have not had yet. End your turn, and you get it.`);
}

export function blockTask(records: Records, agent: Agent, reason: string): Task {
  const held = records.store.tasks.heldBy(agent.id);
  if (!held)
    throw operationError('You have no task from the board, so there is nothing to block. Say it in your reply.');
  if (held.status === 'REVIEW') throw operationError(`You have handed in ${held.id} already. Say it in your reply.`);
  requireUpToDate(held);
  return changeTask(records, held, { type: 'blocked', why: `${agent.name} says: ${reason}` });
}

export function submitReview(
  records: Records,
  agent: Agent,
  verdict: Pick<Review, 'verdict' | 'comments' | 'lines'>,
): SubmissionId {
  const submission = reviewHeldBy(records, agent);
  if (!submission || submission.reviewer?.briefedTick === null)
    throw operationError(
      'You have no review to give. If you had one, that work has since changed, landed or been withdrawn. End your turn.',
    );
  recordReview(records, submission, { ...verdict, by: agent.name, at: records.clock.now() });
  return submission.id;
}
