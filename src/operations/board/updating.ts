import type { Agent } from '../../core/agent/agent.ts';
import { validationError } from '../../core/errors.ts';
import { answerText } from '../../core/prompts/task-prompts.ts';
import type { Session } from '../../core/session.ts';
import { awaitsRepair, type Priority, type Task, type TaskStatus } from '../../core/task/task.ts';
import type { TaskEvent } from '../../core/task/transitions.ts';
import type { Records } from '../../engine/context.ts';
import { reopen } from '../../engine/landing/opening.ts';
import { findAgent, findSession, findTask } from '../../engine/lookups.ts';
import { taskAfter } from '../../engine/transitions.ts';
import { takenBy } from '../../engine/work/board.ts';
import { dependencyResolver, putOnBoard } from './adding.ts';

export interface TaskChange {
  status?: TaskStatus;
  assignee?: string;
  priority?: Priority;
  title?: string;
  description?: string;
  depends_on?: string[];
  note?: string;
}

export function updateTask(records: Records, sessionId: string, taskId: string, change: TaskChange): Task {
  const session = findSession(records, sessionId);
  const before = findTask(records, session.id, taskId);
  const { title = before.title, priority = before.priority, description, depends_on: needs } = change;
  const dependsOn = needs ? dependencyResolver(records, session)(needs) : before.dependsOn;
  // Its holder would otherwise go on with the old text.
  const isNews = description !== undefined && description !== records.store.tasks.description(before);
  const note = change.note?.trim();
  const edited = taskAfter(
    records,
    before,
    { type: 'edited', fields: { title, priority, dependsOn } },
    ...(note ? [{ type: 'guided' as const, text: note }] : []),
  );
  const moved = isAnswer(records, session, before, change)
    ? answered(records, edited, note)
    : withNote(records, taskAfter(records, edited, ...reassignment(records, session, before, change)), note);
  const task =
    isNews && isWithAgent(moved) ? told(records, moved, 'Its description has changed.', { isWhole: true }) : moved;
  putOnBoard(records, session, [{ task, description }]);
  if (task.status === 'REVIEW' && before.status !== 'REVIEW' && !task.holder) reopen(records, task);
  return findTask(records, session.id, task.id);
}

/** A blocked task is to go on with the agent that had it, or with another if that one is gone. */
function isAnswer(records: Records, session: Session, task: Task, { status, assignee, note }: TaskChange): boolean {
  if (task.status !== 'BLOCKED' || status !== 'IN_PROGRESS') return false;
  if (assignee !== undefined && agentIn(records, session, assignee)?.name !== task.assignee) return false;
  return Boolean(note) || (task.takenAt !== undefined && task.assignee !== null);
}

function answered(records: Records, task: Task, note: string | undefined): Task {
  // No agent has had it, so there is nothing to go on with.
  if (task.takenAt === undefined)
    return withNote(records, taskAfter(records, task, { type: 'released', status: 'NOT_STARTED' }), note);
  return taskAfter(records, task, { type: 'answered', feedback: note ? answerText(task, note) : null });
}

/** An agent has had its first brief, and is at it or will be again. */
const isWithAgent = (task: Task): boolean =>
  task.status === 'IN_PROGRESS' && (task.due ? task.due.type !== 'brief' : task.holder !== null);

/** Its agent gets this before it can hand the task in. With `isWhole`, that is in a whole brief. */
function told(records: Records, task: Task, text: string, { isWhole = task.due?.type === 'brief_again' } = {}): Task {
  const feedback = task.due?.type === 'feedback' ? `${task.due.text}\n\n${text}` : text;
  const sent = taskAfter(records, task, { type: 'sent_back', feedback, cause: null });
  return isWhole ? taskAfter(records, sent, { type: 'brief_outdated' }) : sent;
}

function withNote(records: Records, task: Task, note: string | undefined): Task {
  if (note === undefined) return task;
  if (note === '') return taskAfter(records, task, { type: 'edited', fields: { note: null } });
  if (isWithAgent(task)) return told(records, task, answerText({ ...task, note: null }, note));
  return taskAfter(records, task, { type: 'noted', text: note });
}

function reassignment(records: Records, session: Session, task: Task, { status, assignee }: TaskChange): TaskEvent[] {
  const chosen = assignee === undefined ? undefined : agentIn(records, session, assignee);
  const changesHands = chosen !== undefined && (chosen?.name ?? null) !== task.assignee;
  // Work that has come back goes to whichever agent is named, or to any, once that one is free.
  if (awaitsRepair(task) && changesHands && (status ?? task.status) === task.status && (!chosen || chosen.worktree))
    return [{ type: 'edited', fields: { assignee: chosen?.name ?? null } }, { type: 'repair_abandoned' }];
  const isUnderWay = task.holder !== null || awaitsRepair(task) || (task.status === 'REVIEW' && task.submissionId);
  const next = status ?? (changesHands && isUnderWay ? 'NOT_STARTED' : task.status);
  if (next === task.status && !changesHands) return [];
  if (next === 'REVIEW' && !changesHands) {
    // Without a worktree there is nothing to merge, and only the check can end a review.
    const holder = task.holder && records.store.agents.get(task.holder);
    return [{ type: 'handed_in', awaitsCheck: Boolean(holder && !holder.worktree) }];
  }
  const agent =
    chosen === undefined
      ? records.store.agents.inSession(session.id).find(({ name }) => name === task.assignee)
      : chosen;
  if (next === 'IN_PROGRESS' && agent) {
    const hasHadIt = agent.name === task.assignee && task.status !== 'NOT_STARTED';
    return [takenBy(records, agent, task, { type: hasHadIt ? 'brief_again' : 'brief' })];
  }
  const fields = chosen === undefined ? {} : { assignee: chosen?.name ?? null };
  return [
    { type: 'released', status: next === 'REVIEW' && isUnderWay ? 'NOT_STARTED' : next },
    { type: 'edited', fields },
  ];
}

function agentIn(records: Records, session: Session, name: string): Agent | null {
  if (/^(none|nobody|unassigned|)$/i.test(name.trim())) return null;
  const agent = findAgent(records, name);
  if (agent.sessionId !== session.id)
    throw validationError(`${agent.name} is in another session. Choose an agent of ${session.name}.`);
  return agent;
}
