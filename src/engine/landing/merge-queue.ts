import { activityOf } from '../../core/agent/state.ts';
import { WORK_BACKOFF } from '../../core/backoff.ts';
import type { Session } from '../../core/session.ts';
import { planQueue, type QueueAction } from '../../core/submission/queue.ts';
import { isInQueue, type Submission } from '../../core/submission/submission.ts';
import type { Context } from '../context.ts';
import { findSession } from '../lookups.ts';
import { WorkQueue } from '../work-queue.ts';
import { BatchRun, isAuthorLeaving } from './batch.ts';
import { dropShelf, settle } from './tidying.ts';

/** For work whose author is being deleted, since a delete can fail. */
const LOOK_AGAIN_MS = 2000;

/** Carries out what `planQueue` says, for each repository. */
export class MergeQueue {
  readonly queue: WorkQueue<string>;

  constructor(private readonly context: Context) {
    this.queue = new WorkQueue(context.clock, {
      reconcile: (repository) => this.#reconcile(repository),
      backoff: WORK_BACKOFF,
      onFailure: (_, error) => context.log('A merge queue is held up', error),
    });
  }

  start(): void {
    const { store, changes } = this.context;
    const wakeAll = () => store.submissions.activeRepositories().forEach((repository) => this.queue.wake(repository));
    changes.subscribeToSessions(wakeAll);
    wakeAll();
  }

  /** For when a link is back, or the disk has room. */
  hurry(): void {
    for (const repository of this.context.store.submissions.activeRepositories()) this.queue.hurry(repository);
  }

  async #reconcile(repository: string): Promise<number | null> {
    const { context } = this;
    const submissions = context.store.submissions.activeFor(repository);
    if (!submissions[0] || !context.sites.isUp(submissions[0])) return null;
    const now = context.clock.now();
    const action = planQueue(
      {
        submissions,
        sessionOf: ({ sessionId }) => findSession(context, sessionId),
        isAuthorLeaving: (submission) => isAuthorLeaving(context, submission),
        expectsMore: (session) => this.#expectsMore(session, submissions),
      },
      now,
    );
    if (!action)
      return submissions.some((each) => isInQueue(each) && isAuthorLeaving(context, each)) ? LOOK_AGAIN_MS : null;
    if (action.type === 'wait') return Math.max(action.until - now, 1);
    await this.#perform(action);
    this.queue.forgive(repository);
    return 0;
  }

  #perform(action: Exclude<QueueAction, { type: 'wait' }>): Promise<void> {
    if (action.type === 'run') return new BatchRun(this.context, action.batch).run();
    return action.type === 'settle'
      ? settle(this.context, action.submission)
      : dropShelf(this.context, action.submission);
  }

  #expectsMore(session: Session, submissions: readonly Submission[]): boolean {
    const { agents, tasks } = this.context.store;
    if (submissions.some((other) => other.sessionId === session.id && isInQueue(other) && other.isReadDue)) return true;
    if (!session.autoMerge || session.requireReview) return false;
    return agents.inSession(session.id).some((agent) => {
      const task = agent.worktree && tasks.heldBy(agent.id);
      return task?.status === 'IN_PROGRESS' && (activityOf(agent) === 'working' || task.due !== null);
    });
  }
}
