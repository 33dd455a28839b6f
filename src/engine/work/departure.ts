// What becomes of an agent's work, tasks and submissions when it is deleted.
import { join } from 'node:path';
import type { Agent } from '../../core/agent/agent.ts';
import { isOpen, nameOf, type Submission } from '../../core/submission/submission.ts';
import type { Task } from '../../core/task/task.ts';
import type { TaskEvent } from '../../core/task/transitions.ts';
import type { Remains } from '../../core/worktree.ts';
import type { Context, Records } from '../context.ts';
import { checkoutPathOf } from '../landing/checking.ts';
import { settle } from '../landing/tidying.ts';
import { findSession } from '../lookups.ts';
import { changeSubmission, saveTasks, taskAfter } from '../transitions.ts';
import { landingOf } from './worktrees.ts';

/** A pull request goes on without its author. */
const unpublishedBy = ({ store }: Records, { id }: Agent): Submission[] =>
  store.submissions.activeBy(id).filter((submission) => isOpen(submission) && submission.state !== 'published');

/** What a delete would keep from landing, or null. */
export async function describeUnmerged(context: Context, agent: Agent): Promise<string | null> {
  const { worktree, name } = agent;
  if (!worktree?.made) return null;
  const published = context.store.submissions
    .activeBy(agent.id)
    .find(({ state, taskId }) => state === 'published' && taskId === worktree.workFor);
  const work = await landingOf(context, agent).unmerged({
    ...worktree,
    spare: published?.offer?.commit ?? worktree.spare,
  });
  if (work) return `${name} has ${work}`;
  const open = unpublishedBy(context, agent).flatMap(({ taskId, shelf }) => (shelf && taskId ? taskId : []));
  return open.length > 0 ? `${name} has unmerged work on ${open.join(', ')}` : null;
}

export async function putAwayWork(context: Context, agent: Agent): Promise<Remains> {
  const { store, sites } = context;
  const { id, name, worktree, wanted, createdAt } = agent;
  const session = findSession(context, agent.sessionId);
  if (session.checkCommand) await sites.at(session).place.endChecks(id);
  if (!worktree) return { keptBranch: null, kept: [] };
  const landing = landingOf(context, agent);
  // A start that was never reported is no proof of none: the program may have run and ended with no daemon there.
  const neverRan = wanted.type === 'deleted' && wanted.startError !== null && worktree.readyAt === null;
  const remains = await landing.remove(worktree, {
    rescueDir: join(worktree.path, '../kept', `${name}-${id.slice('agent_'.length)}`),
    readyAt: worktree.readyAt ?? createdAt,
    discard: neverRan || !worktree.made,
  });
  // Its work may have landed without that being recorded, and its task must then not be done again.
  for (const submission of store.submissions.activeBy(id)) await settle(context, submission);
  const isLast = !store.agents.inSession(session.id).some((other) => other.worktree && other.wanted.type !== 'deleted');
  if (isLast && session.checkCommand) {
    await sites.at(session).place.endChecks(session.id);
    await landing.removeCheckout(worktree, checkoutPathOf(session, worktree));
  }
  const shelves = store.submissions
    .activeBy(id)
    .flatMap((each) => (each.shelf && isOpen(each) ? `${nameOf(each)} is kept on the branch ${each.shelf}.` : []));
  return { ...remains, kept: [...remains.kept, ...shelves] };
}

/** Withdraws a deleted agent's submissions, gives its tasks back to the others, and notes where its work is. */
export function releaseWorkOf(records: Records, agent: Agent, keptBranch: string | null): void {
  const withdrawn = unpublishedBy(records, agent);
  for (const { id } of withdrawn)
    changeSubmission(records, id, { type: 'withdrawn', why: `${agent.name} was deleted` });
  const changed = records.store.tasks.all(agent.sessionId).flatMap((task) => {
    const events: TaskEvent[] = [];
    if (keptBranch && task.id === agent.worktree?.workFor)
      events.push({ type: 'work_kept', by: agent.name, branch: keptBranch });
    const isHeld = task.holder === agent.id;
    const isSetAside = task.status === 'NOT_STARTED' && task.assignee === agent.name;
    if (isHeld && isBeingMended(records, task)) events.push({ type: 'repair_abandoned' });
    else if (isHeld || isSetAside || withdrawn.some(({ id }) => id === task.submissionId))
      events.push({ type: 'released', status: 'NOT_STARTED' });
    return events.length > 0 ? taskAfter(records, task, ...events) : [];
  });
  saveTasks(records, agent.sessionId, changed);
}

function isBeingMended({ store }: Records, task: Task): boolean {
  const submission = store.submissions.get(task.submissionId);
  return (
    task.status === 'IN_PROGRESS' &&
    task.repairOf !== undefined &&
    submission?.state === 'returned' &&
    submission.offer !== null
  );
}
