import type { Agent } from '../../core/agent/agent.ts';
import { WORK_BACKOFF } from '../../core/backoff.ts';
import { Groups } from '../../core/groups.ts';
import type { AgentId, SessionId } from '../../core/names.ts';
import { mayReview } from '../../core/submission/review.ts';
import type { Records } from '../context.ts';
import { WorkQueue } from '../work-queue.ts';
import { readyReviews, returnedTaskFor } from './board.ts';

/** Wakes idle agents one by one while the board has work that they could take, so the rest of them cost nothing. */
export class Dispatcher {
  readonly #queue: WorkQueue<SessionId>;
  /** Those that found nothing on the board at their last step. Any other looks by itself when it is free. */
  readonly #idle = new Groups<SessionId, AgentId>();
  /** Those of them that have a task set aside, which waits for another. */
  readonly #expecting = new Groups<SessionId, AgentId>();
  /** A deleted agent has no record to name its session. */
  readonly #sessions = new Map<AgentId, SessionId>();

  constructor(
    private readonly records: Records,
    private readonly wake: (id: AgentId) => void,
  ) {
    this.#queue = new WorkQueue(records.clock, {
      reconcile: (sessionId) => this.#wakeNext(sessionId),
      backoff: WORK_BACKOFF,
      onFailure: (_, error) => records.log('Work could not be given out', error),
    });
  }

  noteIdle(agent: Agent): void {
    const { id, sessionId } = agent;
    this.#sessions.set(id, sessionId);
    this.#idle.add(sessionId, id);
    if (this.records.store.tasks.hasReservedFor(agent)) this.#expecting.add(sessionId, id);
  }

  forget(id: AgentId): void {
    const sessionId = this.#sessions.get(id);
    if (!sessionId) return;
    this.#sessions.delete(id);
    this.#idle.delete(sessionId, id);
    this.#expecting.delete(sessionId, id);
  }

  noteChange(sessionId: SessionId): void {
    for (const id of this.#expecting.of(sessionId)) this.wake(id);
    if (this.#idle.has(sessionId)) this.#queue.hurry(sessionId);
  }

  hasTaker(sessionId: SessionId): boolean {
    return this.#nextTaker(sessionId) !== undefined;
  }

  /** It looks again after each, since the one that it woke may take something else, or nothing. */
  #wakeNext(sessionId: SessionId): number | null {
    const agent = this.#nextTaker(sessionId);
    if (!agent) return null;
    this.forget(agent.id);
    this.wake(agent.id);
    return 0;
  }

  #nextTaker(sessionId: SessionId): Agent | undefined {
    const { records } = this;
    const { agents, tasks } = records.store;
    const isIdle = ({ id }: Agent) => this.#idle.has(sessionId, id);
    const hasReady = tasks.readyForAnyone(sessionId) !== undefined;
    const returned = tasks.returned(sessionId);
    const reviews = agents.reviewersIn(sessionId).some(isIdle) ? readyReviews(records, sessionId) : [];
    if (!hasReady && returned.length === 0 && reviews.length === 0) return undefined;
    const hasWork = (agent: Agent) =>
      (hasReady && agent.takeTasks) ||
      returnedTaskFor(records, agent, returned) !== undefined ||
      reviews.some((submission) => mayReview(agent, submission));
    const idle = this.#idle.of(sessionId).map((id) => agents.get(id));
    if (!idle.some((agent) => agent && hasWork(agent))) return undefined;
    // The oldest agent goes first.
    return agents.inSession(sessionId).find((agent) => isIdle(agent) && hasWork(agent));
  }
}
