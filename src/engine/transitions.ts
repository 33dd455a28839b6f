// Where the core's transitions meet the store. Each one is stored whole, in one transaction, and then announced.
import { runOf, type Agent } from '../core/agent/agent.ts';
import { apply } from '../core/agent/apply.ts';
import type { Write } from '../core/agent/draft.ts';
import type { AgentEvent } from '../core/agent/events.ts';
import type { AgentId, SessionId } from '../core/names.ts';
import { isDiskFull } from '../core/passing-errors.ts';
import type { Session } from '../core/session.ts';
import { isOpen, type SubmissionId } from '../core/submission/submission.ts';
import type { SubmissionEvent } from '../core/submission/transitions.ts';
import type { Task } from '../core/task/task.ts';
import { applyToTask, type TaskEvent } from '../core/task/transitions.ts';
import type { Records } from './context.ts';
import { recordHistory, recordLane } from './history.ts';
import { announceSession, isNews, storeEvent } from './landing/records.ts';
import { agentWithId, findSession } from './lookups.ts';

export function changeAgent(records: Records, id: AgentId, event: AgentEvent): Agent {
  return records.store.transaction(() => {
    recordPendingStop(records, id);
    return applyAndStore(records, agentWithId(records, id), event);
  });
}

/** For news of an agent that may have been deleted meanwhile. */
export function tellAgent(records: Records, id: AgentId, event: AgentEvent): void {
  if (records.store.agents.get(id)) changeAgent(records, id, event);
}

/** A stop that a full disk kept out of the records comes before any later change. Throws if there is still no room. */
export function recordPendingStop(records: Records, id: AgentId): void {
  const { store, backlog } = records;
  if (!backlog.stops.has(id)) return;
  store.transaction(() => {
    // A stop that is on record already writes nothing, and would otherwise pass for proof of room.
    store.requireRoom();
    const agent = agentWithId(records, id);
    const { type } = agent.wanted;
    if (type !== 'deleted' && type !== 'cleared') applyAndStore(records, agent, { type: 'stop_asked' });
    const stage = backlog.stops.get(id) ?? 'ending';
    backlog.stops.delete(id);
    store.afterRollback(() => backlog.stops.set(id, stage));
  });
}

/** For a record that is written again when there is room. */
export function unlessDiskFull(write: () => void): void {
  try {
    write();
  } catch (error) {
    if (!isDiskFull(error)) throw error;
  }
}

function applyAndStore(records: Records, before: Agent, event: AgentEvent): Agent {
  const { store, backlog, changes, polls, clock, uuid, rules } = records;
  const moment = {
    now: clock.now(),
    lastTick: store.lastTick(),
    program: rules.words,
    seed: uuid(),
    openPolls: polls.instancesFor(before),
  };
  const { agent, writes, lastTick } = apply(before, event, moment);
  if (!store.agents.save(agent) && writes.length === 0) return agent;
  if (lastTick !== moment.lastTick) store.setLastTick(lastTick);
  for (const write of writes) carryOut(records, agent, write);
  recordHistory(records, before, agent);
  // This may change the agent again, so it comes after all else that this transition stores.
  if (writes.some(({ type }) => type === 'spent')) enforceSessionBudget(records, agent.sessionId);
  store.afterCommit(() => {
    const oldRun = runOf(before);
    if (oldRun && oldRun.id !== runOf(agent)?.id) backlog.forgetRun(oldRun.id);
    changes.announce(agent.id);
  });
  return store.agents.get(agent.id) ?? agent;
}

function carryOut(records: Records, agent: Agent, write: Write): void {
  const { store, rules } = records;
  const { id } = agent;
  switch (write.type) {
    case 'new_message':
      return store.messages.add(write.message, write.text);
    case 'message':
      return store.messages.save(write.message);
    case 'response':
      return store.messages.setBody(write.message.id, 'response', write.text);
    case 'request':
      return store.requests.save(write.request);
    case 'hand_over':
      return store.notes.set(id, 'hand_over', write.text);
    case 'preserved_state':
      return store.notes.set(id, 'preserved_state', write.state);
    case 'remember':
      return store.notes.set(id, 'remembered', rules.withRemembered(store.notes.get(id, 'remembered'), write.subject));
    case 'forget_remembered':
      return store.notes.set(id, 'remembered', null);
    case 'audit': {
      const { operation, success, cause } = write;
      return store.audit.add({ operation, resource_id: id, success, metadata: { agent_name: agent.name, cause } });
    }
    case 'task': {
      const task = store.tasks.heldBy(id);
      if (task) changeTask(records, task, write.event);
      else if (write.event.type === 'reminded' && agent.takeReviews)
        for (const review of store.submissions.activeIn(agent.sessionId))
          if (review.reviewer?.id === id) changeSubmission(records, review.id, { type: 'reviewer_cut_off' });
      return;
    }
    case 'spent':
      store.timeline.spend(agent, write.usd, records.clock.now());
      return store.costs.add(agent, write.taskId ?? store.tasks.heldBy(id)?.id ?? null, write.usd);
    case 'model_answered':
      // Agents on one host share an account and a network, so the others need not wait out their own pauses.
      for (const other of store.agents.onHost(agent.host))
        if (other.id !== id && other.hold) changeAgent(records, other.id, write);
      return;
  }
}

export const isOverSessionBudget = ({ store }: Records, { id, budgetUsd }: Session): boolean =>
  budgetUsd !== null && store.costs.total(id) >= budgetUsd;

export function enforceSessionBudget(records: Records, sessionId: SessionId): void {
  const isSpent = isOverSessionBudget(records, findSession(records, sessionId));
  const { agents } = records.store;
  const behind = isSpent
    ? agents.inSession(sessionId).filter((agent) => !agent.isSessionOverBudget)
    : agents.overBudgetIn(sessionId);
  for (const { id } of behind) changeAgent(records, id, { type: 'session_budget_changed', isSpent });
  if (behind.length > 0) announceSession(records, sessionId);
}

/** The task after these events. Nothing is stored. */
export function taskAfter({ store, clock }: Records, task: Task, ...events: TaskEvent[]): Task {
  const moment = { now: clock.now(), lastTick: store.lastTick() };
  return events.reduce((current, event) => applyToTask(current, event, moment), task);
}

const AUDITED_ENDS: Partial<Record<Task['status'], string>> = { COMPLETE: 'task_completed', BLOCKED: 'task_blocked' };

/** For what Muster and its agents do to a task. A caller's change is audited as that call. */
export function changeTask(records: Records, before: Task, event: TaskEvent): Task {
  const task = taskAfter(records, before, event);
  if (task === before) return task;
  const operation =
    (before.holder ?? before.submissionId) && task.status !== before.status && AUDITED_ENDS[task.status];
  return records.store.transaction(() => {
    const [saved = task] = saveTasks(records, task.sessionId, [task]);
    const metadata = { session_id: task.sessionId, agent_name: task.assignee, title: task.title };
    if (operation)
      records.store.audit.add({ operation, resource_id: task.id, success: task.status === 'COMPLETE', metadata });
    return saved;
  });
}

export function saveTasks(records: Records, sessionId: SessionId, tasks: readonly Task[]): Task[] {
  return records.store.transaction(() => {
    const settled = tasks.map((task) => withSubmissionSettled(records, task));
    const concerned = [];
    for (const task of settled) {
      const holder = records.store.tasks.get(sessionId, task.id)?.holder;
      concerned.push(holder, task.holder, records.store.agents.named(task.assignee ?? '')?.id);
      records.store.tasks.save(task);
      const agent = holder && records.store.agents.get(holder);
      if (agent) recordLane(records, agent);
    }
    announceSession(records, sessionId, concerned);
    return settled;
  });
}

/** A task that has left REVIEW takes its submission with it. If nobody goes on with that work, a note says where it is. */
function withSubmissionSettled(records: Records, task: Task): Task {
  const { submissions, tasks, pulls } = records.store;
  const submission = task.status === 'REVIEW' ? undefined : submissions.get(task.submissionId);
  if (!submission) return task;
  const { id, agentName, state, shelf } = submission;
  if (isOpen(submission)) changeSubmission(records, id, { type: 'withdrawn', why: `${task.id} is now ${task.status}` });
  const was = tasks.get(task.sessionId, task.id)?.status;
  if (task.status === 'IN_PROGRESS' || (was !== 'REVIEW' && was !== 'IN_PROGRESS')) return task;
  const link = pulls.openFor(task.sessionId, task.id)?.link;
  const notes: TaskEvent[] = [];
  if (shelf && state !== 'landed') notes.push({ type: 'work_kept', by: agentName, branch: shelf });
  if (link) notes.push({ type: 'noted', text: `Its pull request was left open: ${link.url}` });
  return taskAfter(records, task, ...notes);
}

export function changeSubmission(records: Records, id: SubmissionId, event: SubmissionEvent): void {
  records.store.transaction(() => {
    const change = storeEvent(records, id, event);
    const author =
      change && change.before.state !== change.after.state && records.store.agents.get(change.after.agentId);
    if (author) recordLane(records, author);
    if (change && isNews(change.before, change.after))
      tellAgent(records, change.after.agentId, { type: 'submission_moved' });
  });
}
