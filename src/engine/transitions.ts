// Where the core's transitions meet the store. Each one is stored whole, in one transaction, and then announced.
import { runOf, type Agent } from '../core/agent/agent.ts';
import { apply } from '../core/agent/apply.ts';
import type { Write } from '../core/agent/draft.ts';
import type { AgentEvent } from '../core/agent/events.ts';
import type { AgentId, SessionId } from '../core/names.ts';
import { isDiskFull } from '../core/passing-errors.ts';
import { applyToSubmission, type Submission, type SubmissionEvent } from '../core/submission/submission.ts';
import type { Task } from '../core/task/task.ts';
import { applyToTask, type TaskEvent } from '../core/task/transitions.ts';
import type { Records } from './context.ts';
import { agentWithId } from './lookups.ts';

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
  store.afterCommit(() => {
    const oldRun = runOf(before);
    if (oldRun && oldRun.id !== runOf(agent)?.id) backlog.forgetRun(oldRun.id);
    changes.announce(agent.id);
  });
  return agent;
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
      return;
    }
    case 'model_answered':
      // Agents on one host share an account and a network, so the others need not wait out their own pauses.
      for (const other of store.agents.all())
        if (other.id !== id && other.host === agent.host && other.hold) changeAgent(records, other.id, write);
      return;
    case 'timeline':
      return store.timeline.add(agent);
  }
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
  const operation = before.holder && task.status !== before.status && AUDITED_ENDS[task.status];
  records.store.transaction(() => {
    saveTasks(records, task.sessionId, [task]);
    if (!operation) return;
    const metadata = { session_id: task.sessionId, agent_name: task.assignee };
    records.store.audit.add({ operation, resource_id: task.id, success: task.status === 'COMPLETE', metadata });
  });
  return task;
}

export function saveTasks({ store, changes }: Records, sessionId: SessionId, tasks: readonly Task[]): void {
  store.transaction(() => {
    for (const task of tasks) store.tasks.save(task);
    // Any change to the board can give any of its agents something to do.
    const agentIds = store.agents.inSession(sessionId).map(({ id }) => id);
    store.afterCommit(() => changes.announceSession(sessionId, agentIds));
  });
}

export const changeSubmission = (records: Records, before: Submission, event: SubmissionEvent): Submission =>
  saveSubmission(records, applyToSubmission(before, event, records.clock.now()));

export function saveSubmission({ store, changes }: Records, submission: Submission): Submission {
  store.submissions.save(submission);
  store.afterCommit(() => changes.announce(submission.agentId));
  return submission;
}
