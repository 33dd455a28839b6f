import { activityOf } from '../../core/agent/state.ts';
import { WORK_BACKOFF } from '../../core/backoff.ts';
import type { Session } from '../../core/session.ts';
import { planQueue, type QueueAction } from '../../core/submission/queue.ts';
import { hasSpareShelf, isInQueue, type Submission } from '../../core/submission/submission.ts';
import { TASK_LIMITS, type Task } from '../../core/task/task.ts';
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
    const now = context.clock.now();
    const pauseMs = this.#pauseOf(repository, now);
    if (pauseMs !== 0) return pauseMs;
    const submissions = context.store.submissions.activeFor(repository);
    if (!submissions[0] || !context.sites.isUp(submissions[0])) return null;
    const action = this.#plan(repository, submissions, now);
    if (!action)
      return submissions.some((each) => isInQueue(each) && isAuthorLeaving(context, each)) ? LOOK_AGAIN_MS : null;
    if (action.type === 'wait') return Math.max(action.until - now, 1);
    await this.#perform(action, submissions);
    this.queue.forgive(repository);
    return 0;
  }

  /** An empty queue, or one whose first waits for company, is not read whole at each change. Zero if it has to be. */
  #pauseOf(repository: string, now: number): number | null {
    const { submissions } = this.context.store;
    if (submissions.hasLooseEnds(repository)) return 0;
    const first = submissions.firstInQueue(repository);
    if (!first) return null;
    const action = first.delay ? null : this.#plan(repository, [first], now);
    return action?.type === 'wait' ? Math.max(action.until - now, 1) : 0;
  }

  #plan(repository: string, submissions: readonly Submission[], now: number): QueueAction | null {
    const { context } = this;
    return planQueue(
      {
        submissions,
        sessionOf: ({ sessionId }) => findSession(context, sessionId),
        isAuthorLeaving: (submission) => isAuthorLeaving(context, submission),
        expectsMore: (session) => this.#expectsMore(session, repository),
      },
      now,
    );
  }

  #perform(action: Exclude<QueueAction, { type: 'wait' }>, submissions: readonly Submission[]): Promise<void> {
    if (action.type === 'run') return new BatchRun(this.context, action.batch).run();
    return action.type === 'settle' ? settle(this.context, action.submission) : this.#dropShelves(submissions);
  }

  /** All in one step, since a batch leaves many and each step reads the whole queue. */
  async #dropShelves(submissions: readonly Submission[]): Promise<void> {
    const { context } = this;
    for (const { id } of submissions.filter((each) => hasSpareShelf(each))) {
      const submission = context.store.submissions.get(id);
      if (submission && hasSpareShelf(submission) && context.sites.isUp(submission))
        await dropShelf(context, submission);
    }
  }

  #expectsMore(session: Session, repository: string): boolean {
    const { agents, tasks, submissions } = this.context.store;
    if (submissions.hasUnread(repository, session.id)) return true;
    if (!session.autoMerge || session.requireReview) return false;
    const isComing = ({ holder, due }: Task) => {
      const agent = holder && agents.get(holder);
      return Boolean(agent?.worktree && (activityOf(agent) === 'working' || due !== null));
    };
    // The first one nearly always settles it.
    return [1, TASK_LIMITS.perSession].some((limit) =>
      tasks.withStatus(session.id, 'IN_PROGRESS', limit).some(isComing),
    );
  }
}
