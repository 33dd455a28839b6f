// One pass of the merge queue: stack a batch on the base, check the result, and then land or publish it.
import { pauseMs, WORK_BACKOFF } from '../../core/backoff.ts';
import { messageOf, MusterError, operationError } from '../../core/errors.ts';
import { indexed } from '../../core/indexed.ts';
import type { AgentId } from '../../core/names.ts';
import { mayBeHalfDone, RateLimited } from '../../core/passing-errors.ts';
import type { Session } from '../../core/session.ts';
import { landingMessage } from '../../core/submission/messages.ts';
import { split, type Batch } from '../../core/submission/queue.ts';
import type { Fixed, Submission } from '../../core/submission/submission.ts';
import type { SubmissionEvent } from '../../core/submission/transitions.ts';
import type { Entry, Landing, Layer, Placing } from '../../ports/landing.ts';
import type { Context } from '../context.ts';
import { findSession } from '../lookups.ts';
import { changeSubmission } from '../transitions.ts';
import { checkMerged } from './checking.ts';
import { auditMerge, recordLanded, recordSetback, refuse, taskOf } from './outcomes.ts';
import { publish } from './publishing.ts';
import { checkSetback, conflictSetback } from './setbacks.ts';

const MOST_ATTEMPTS = 5;

type Some<Item> = [Item, ...Item[]];
type Member = Layer & { submission: Fixed };

const hasAny = <Item>(items: Item[]): items is Some<Item> => items.length > 0;

class CalledOff extends Error {}

export const isAuthorLeaving = ({ store }: Context, { agentId }: Submission): boolean =>
  store.agents.get(agentId)?.wanted.type === 'deleted';

export function entryOf(context: Context, submission: Fixed): Entry {
  const { worktree, offer, wish, landingAs, delay } = submission;
  const task = taskOf(context, submission);
  const message = task ? landingMessage(task) : submission.message;
  return {
    worktree,
    offer,
    landingAs,
    message,
    strategy: wish?.strategy ?? 'merge',
    looksAhead: delay !== null && !worktree.remote,
  };
}

export class BatchRun {
  readonly #session: Session;
  readonly #startedAt: number;

  constructor(
    private readonly context: Context,
    private readonly batch: Batch,
  ) {
    this.#session = findSession(context, batch[0].sessionId);
    this.#startedAt = context.clock.now();
  }

  /** It throws only if the records cannot be written. */
  async run(): Promise<void> {
    const { context, batch } = this;
    this.#tell(batch, { type: 'check_begun' });
    try {
      for (let attempt = 1; !(await this.#attempt()); attempt++) {
        if (attempt === MOST_ATTEMPTS)
          throw operationError(
            `${batch[0].worktree.base} moved during each of ${MOST_ATTEMPTS} attempts to merge into it.`,
          );
      }
    } catch (error) {
      if (!(error instanceof MusterError || error instanceof CalledOff)) context.log('A merge failed', error);
      if (!(error instanceof CalledOff)) this.#holdUp(this.#remaining(), error);
    }
    this.#tell(this.#remaining(), { type: 'requeued' });
  }

  get #landing(): Landing {
    return this.context.sites.at(this.#session).landing(this.#session.securityLevel);
  }

  /** Those that nothing has dealt with yet, as they are now. */
  #remaining(): Fixed[] {
    return this.batch.flatMap(({ id, offer }) => {
      const now = this.context.store.submissions.get(id);
      return now?.state === 'checking' ? { ...now, offer } : [];
    });
  }

  #confirm(members: readonly Member[]): void {
    const { context } = this;
    const isWanted = ({ submission }: Member) =>
      context.store.submissions.get(submission.id)?.state === 'checking' && !isAuthorLeaving(context, submission);
    if (!members.every(isWanted)) throw new CalledOff();
  }

  #tell(submissions: readonly Submission[], event: SubmissionEvent): void {
    this.context.store.transaction(() => submissions.forEach(({ id }) => changeSubmission(this.context, id, event)));
  }

  /** False if the base moved meanwhile. */
  async #attempt(): Promise<boolean> {
    const { context } = this;
    if (this.#session.remote) await this.#landing.fetch(this.batch[0].worktree);
    const entries = this.#remaining().map((submission) => ({ ...entryOf(context, submission), submission }));
    if (!hasAny(entries)) return true;
    const { base, placings } = await this.#landing.stack(entries);
    const members = context.store.transaction(() =>
      entries.flatMap((entry, index) => this.#sortOut(entry, placings[index] ?? { type: 'later' }, base)),
    );
    if (!hasAny(members)) return true;
    const confirm = () => this.#confirm(members);
    confirm();
    if (!(await this.#passes(members, base))) return true;
    if (this.#session.remote) return publish(context, members[0].submission, confirm).then(() => true);
    const eachWith = (commits: string[], record: (submission: Fixed, commit: string) => void) =>
      context.store.transaction(() =>
        members.forEach(({ submission }, index) => record(submission, commits[index] ?? base)),
      );
    const landed = await this.#landing.land(base, members, (commits) => {
      confirm();
      eachWith(commits, ({ id }, commit) => changeSubmission(context, id, { type: 'landing', commit }));
    });
    if (landed) eachWith(landed, ({ id }, commit) => recordLanded(context, id, commit));
    return landed !== null;
  }

  /** Records what became of an entry that is not to be checked. */
  #sortOut(entry: Entry & { submission: Fixed }, placing: Placing, base: string): Member[] {
    const { context } = this;
    const { submission } = entry;
    const { id } = submission;
    if (placing.type === 'stacked') return [{ ...entry, commit: placing.commit, tree: placing.tree }];
    if (placing.type === 'landed') recordLanded(context, id, placing.commit);
    if (context.store.submissions.get(id)?.state !== 'checking') return [];
    if (placing.type === 'empty') recordLanded(context, id, base, { wasEmpty: true });
    if (placing.type === 'conflict') recordSetback(context, id, conflictSetback(context, submission, placing.conflict));
    if (placing.type === 'obstructed') this.#holdUp([submission], operationError(placing.error));
    if (placing.type === 'later') this.#tell([submission], { type: 'requeued' });
    return [];
  }

  /** A failure is recorded: on the one submission that caused it, or by splitting the batch. */
  async #passes(members: Some<Member>, base: string): Promise<boolean> {
    const { context } = this;
    const session = this.#session;
    const submissions = members.map(({ submission }) => submission);
    const { commit, tree } = members.at(-1) ?? members[0];
    const { submission: first, worktree } = members[0];
    if (!session.checkCommand || submissions.some(({ passedTree }) => passedTree === tree)) return true;
    // When the first half of a failed batch has landed, the second half makes the very tree that failed.
    if (members.length > 1 && first.suspicion?.failedTree === tree) return this.#split(submissions, tree);
    const isFollowed = submissions.some(({ wish }) => wish?.isFollowed);
    const earlierTries = isFollowed ? Math.min(...submissions.map(({ delay }) => delay?.failures ?? 0)) : null;
    const byAuthor = indexed(members, ({ submission }) => submission.agentId);
    const confirm = (author?: AgentId) => this.#confirm(author ? (byAuthor.get(author) ?? []) : members);
    const trial = { session, worktree, confirm };
    const { passed, ...run } = await checkMerged(context, trial, { commit, base, earlierTries });
    return context.store.transaction(() => {
      const checkId = context.uuid();
      context.store.submissions.saveLog(session.id, checkId, run.log);
      this.#tell(submissions, { type: 'check_ended', checkId, passedTree: passed ? tree : null });
      if (!passed && members.length > 1) return this.#split(submissions, tree);
      if (!passed) recordSetback(context, first.id, checkSetback(first, { ...run, session }));
      return passed;
    });
  }

  #split(submissions: readonly Submission[], failedTree: string): false {
    this.context.store.transaction(() => {
      for (const [submission, suspicion] of split(submissions, failedTree))
        this.#tell([submission], { type: 'requeued', suspicion });
    });
    return false;
  }

  /** For a cause that no author could mend. */
  #holdUp(submissions: readonly Submission[], cause: unknown): void {
    const { context } = this;
    const now = context.clock.now();
    const error = messageOf(cause);
    const failures = Math.max(0, ...submissions.map(({ delay }) => delay?.failures ?? 0)) + 1;
    const notBefore =
      cause instanceof RateLimited ? cause.until : now + pauseMs(WORK_BACKOFF, failures, now - this.#startedAt);
    context.store.transaction(() => {
      for (const submission of submissions) {
        // What stands in the way of a batch may concern only one of it, which the next try finds out.
        const isUndecided = mayBeHalfDone(cause) || (submissions.length > 1 && !submission.delay);
        if (!isUndecided && !submission.wish?.isFollowed && !this.#session.remote) {
          refuse(context, submission, { state: 'failed', error });
          continue;
        }
        if (!submission.delay) auditMerge(context, submission, 'failed');
        changeSubmission(context, submission.id, { type: 'delayed', error, notBefore, isUndecided });
      }
    });
  }
}
