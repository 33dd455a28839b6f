import type { Agent } from '../../core/agent/agent.ts';
import { validationError } from '../../core/errors.ts';
import type { Session } from '../../core/session.ts';
import type { Priority, Task, TaskStatus } from '../../core/task/task.ts';
import { findAgent, findSession } from '../roster.ts';
import type { Records } from '../team.ts';
import { dependencyResolver, putOnBoard } from './adding.ts';
import { findTask, heldBy, released } from './board.ts';

export interface TaskChange {
  status?: TaskStatus;
  assignee?: string;
  priority?: Priority;
  title?: string;
  description?: string;
  depends_on?: string[];
}

export function updateTask(records: Records, sessionId: string, taskId: string, change: TaskChange): Task {
  const session = findSession(records, sessionId);
  const before = findTask(records, session.id, taskId);
  const { title = before.title, priority = before.priority, description, depends_on: needs } = change;
  const dependsOn = needs ? dependencyResolver(records, session)(needs) : before.dependsOn;
  const task = reassigned(records, session, { ...before, title, priority, dependsOn }, change);
  // Its holder would otherwise go on with the old text.
  const isNews =
    task.holder &&
    task.status === 'IN_PROGRESS' &&
    description !== undefined &&
    description !== records.store.tasks.description(before);
  const changed = isNews && !task.due ? { ...task, due: { type: 'brief_again' as const } } : task;
  putOnBoard(records, session, [{ task: changed, description }]);
  return changed;
}

function reassigned(records: Records, session: Session, task: Task, { status, assignee }: TaskChange): Task {
  const chosen = assignee === undefined ? undefined : agentIn(records, session, assignee);
  const changesHands = chosen !== undefined && (chosen?.name ?? null) !== task.assignee;
  const next = status ?? (changesHands && task.holder ? 'NOT_STARTED' : task.status);
  if (next === task.status && !changesHands) return task;
  const named = chosen === undefined ? {} : { assignee: chosen?.name ?? null };
  if (next === 'REVIEW' && !changesHands) {
    // Without a worktree there is nothing to merge, and only the check can end a review.
    const holder = task.holder && records.store.agents.get(task.holder);
    return { ...task, status: next, due: null, awaitsCheck: Boolean(holder && !holder.worktree) };
  }
  if (next !== 'IN_PROGRESS') return { ...released(task, next), ...named };
  const agent =
    chosen === undefined
      ? records.store.agents.inSession(session.id).find(({ name }) => name === task.assignee)
      : chosen;
  if (!agent) return { ...released(task, next), ...named };
  return {
    ...heldBy(records, agent, task),
    dispatched: true,
    due: { type: agent.name === task.assignee && task.status !== 'NOT_STARTED' ? 'brief_again' : 'brief' },
  };
}

function agentIn(records: Records, session: Session, name: string): Agent | null {
  if (/^(none|nobody|unassigned|)$/i.test(name.trim())) return null;
  const agent = findAgent(records, name);
  if (agent.sessionId !== session.id)
    throw validationError(`${agent.name} is in another session. Choose an agent of ${session.name}.`);
  return agent;
}
