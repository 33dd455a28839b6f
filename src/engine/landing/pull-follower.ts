import { messageOf } from '../../core/errors.ts';
import { accepting, nextLookMs, planPull, type PullAction, type PullRequest } from '../../core/forge/pull-request.ts';
import type { OpenPull, PullLink } from '../../core/forge/sightings.ts';
import { RateLimited } from '../../core/passing-errors.ts';
import { pullText } from '../../core/prompts/repair-prompts.ts';
import { pullBody, titleOf } from '../../core/submission/messages.ts';
import { isFixed, type Fixed } from '../../core/submission/submission.ts';
import { oneLine, startOf } from '../../core/text.ts';
import type { Conflict } from '../../ports/landing.ts';
import type { Context } from '../context.ts';
import { changeSubmission } from '../transitions.ts';
import { WorkQueue } from '../work-queue.ts';
import { landingOf } from '../work/worktrees.ts';
import { entryOf } from './batch.ts';
import { recordSetback, taskOf } from './outcomes.ts';
import { forgeOf, recordPullEnd } from './publishing.ts';
import { changePull } from './records.ts';
import { conflictSetback } from './setbacks.ts';

type Linked = PullRequest & { link: PullLink };

/** Looks at each open pull request, by its branch, until it is merged or closed. */
export class PullFollower {
  readonly queue: WorkQueue<string>;
  /** When each was last pushed to, as far as this follower knows. */
  #known = new Map<string, number>();

  constructor(private readonly context: Context) {
    this.queue = new WorkQueue(context.clock, {
      reconcile: (branch) => this.#reconcile(branch),
      backoff: { firstMs: 2000, longestMs: 120_000 },
      onFailure: (branch, error) => context.log(`The pull request of ${branch} could not be followed`, error),
    });
  }

  start(): void {
    const { store, changes } = this.context;
    const attend = () => {
      const open = store.pulls.open().filter(({ link }) => link);
      for (const { branch, changedAt } of open) if (this.#known.get(branch) !== changedAt) this.queue.wake(branch);
      this.#known = new Map(open.map(({ branch, changedAt }) => [branch, changedAt]));
    };
    changes.subscribeToSessions((id) => store.sessions.find(id)?.remote && attend());
    attend();
  }

  async #reconcile(branch: string): Promise<number | null> {
    const { context } = this;
    const pull = context.store.pulls.get(branch);
    if (!pull?.isOpen || !pull.link) return null;
    try {
      await this.#look({ ...pull, link: pull.link });
    } catch (error) {
      // What a later look shows may have come after the caller's word.
      const { id, mayMerge } = this.#published(pull) ?? {};
      if (id && mayMerge?.takesAsItIs)
        changeSubmission(context, id, { type: 'merge_allowed', mayMerge: { ...mayMerge, takesAsItIs: false } });
      changePull(context, branch, { type: 'look_failed', error: messageOf(error) });
      if (!(error instanceof RateLimited)) throw error;
      return Math.max(error.until - context.clock.now(), 1000);
    }
    return nextLookMs(pull, context.clock.now(), this.#known.size);
  }

  /** Its task's submission, if that is still the published one that this look began with. */
  #published({ sessionId, taskId, branch, changedAt }: PullRequest): Fixed | undefined {
    const { store } = this.context;
    const submission = store.submissions.get(store.tasks.get(sessionId, taskId)?.submissionId);
    const isSame = store.pulls.get(branch)?.changedAt === changedAt;
    return isSame && submission?.state === 'published' && isFixed(submission) ? submission : undefined;
  }

  async #look(pull: Linked): Promise<void> {
    const { context } = this;
    const forge = forgeOf(context, pull.sessionId);
    const looked = (waitingFor: string | null, needsPerson = waitingFor !== null) =>
      void changePull(context, pull.branch, { type: 'looked', waitingFor, needsPerson });
    const seen = await forge.readPull(pull.link.number);
    if (seen.state !== 'open') return recordPullEnd(context, context.store.pulls.get(pull.branch) ?? pull, seen);
    const { passed, pending, failed } = seen.checks;
    changePull(context, pull.branch, { type: 'checks_seen', checks: { passed, pending, failed: failed.length } });
    const conflict = seen.readiness === 'conflicting' ? await this.#findConflict(pull, seen) : null;
    const { id, mayMerge } = this.#published(pull) ?? {};
    if (id && mayMerge?.takesAsItIs)
      changeSubmission(context, id, { type: 'merge_allowed', mayMerge: accepting(mayMerge, seen) });
    const submission = this.#published(pull);
    const task = submission && taskOf(context, submission);
    if (!submission || !task) return looked(null);
    const action = planPull(pull, submission, seen, { now: context.clock.now(), hasConflict: conflict !== null });
    if (action.type === 'wait') return looked(action.reason, action.needsPerson);
    if (action.type === 'send_back') return this.#sendBack(pull, submission, seen, { ...action, conflict });
    const refusal = await forge.mergePull(pull.link.number, {
      head: seen.head,
      strategy: action.strategy,
      title: `${titleOf(task)} (#${pull.link.number})`,
      body: pullBody(task),
    });
    const after = refusal === null ? await forge.readPull(pull.link.number) : seen;
    if (after.state !== 'open') return recordPullEnd(context, pull, after);
    looked(refusal && `The forge refuses the merge: ${startOf(oneLine(refusal), 300)}`);
  }

  /** A forge may also say that it cannot merge while it is still finding out, so git has the last word. */
  async #findConflict(pull: Linked, seen: OpenPull): Promise<Conflict | null> {
    const submission = this.#published(pull);
    if (!submission) return null;
    const landing = landingOf(this.context, submission);
    await landing.fetch(submission.worktree, seen.head === submission.offer.commit ? undefined : pull.branch);
    const [placing] = (await landing.stack([entryOf(this.context, submission)])).placings;
    return placing?.type === 'conflict' ? placing.conflict : null;
  }

  /** The agent was asked to merge the base in, and handed in work that has no more of it than before. */
  #leftBaseOut({ pushes }: Linked, submission: Fixed): boolean {
    const before = this.context.store.submissions.get(pushes.at(-2)?.submissionId);
    const wasAsked = taskOf(this.context, submission)?.repairOf === 'conflict';
    return wasAsked && before?.offer?.mergeBase === submission.offer.mergeBase;
  }

  async #sendBack(
    pull: Linked,
    submission: Fixed,
    seen: OpenPull,
    { failed, remarks, isBehind, conflict }: Extract<PullAction, { type: 'send_back' }> & { conflict: Conflict | null },
  ): Promise<void> {
    const { context } = this;
    const { worktree, offer } = submission;
    const hasMoved = seen.head !== offer.commit;
    if (hasMoved || isBehind) await landingOf(context, submission).fetch(worktree, pull.branch);
    if (this.#published(pull)?.id !== submission.id) return;
    const clash = conflict && conflictSetback(context, submission, conflict);
    const movedBranch = hasMoved ? `${worktree.remote}/${pull.branch}` : null;
    const news = {
      url: pull.link.url,
      failed,
      remarks,
      isBehind,
      movedBranch,
      conflict: clash?.event.feedback ?? null,
    };
    const failedCi =
      failed.length > 0 ? `its CI failed: ${startOf(failed.map(({ name }) => name).join(', '), 300)}.` : null;
    const authors = [...new Set(remarks.map(({ author }) => author))].join(', ');
    // What people ask for, and a base that has moved on, are no failure of the agent's.
    const cause =
      failedCi ??
      (clash && `it conflicted with ${worktree.base}.`) ??
      (isBehind && this.#leftBaseOut(pull, submission) ? `it was still behind ${worktree.base}.` : null);
    const error = `Its pull request came back, since ${cause ?? (authors ? `${authors} commented.` : `it is behind ${worktree.base}.`)}`;
    const repairOf = remarks.length > 0 ? 'review' : failedCi ? 'check' : 'conflict';
    const event = { type: 'sent_back', cause, feedback: pullText(submission, news), repairOf } as const;
    context.store.transaction(() => {
      changePull(context, pull.branch, { type: 'heard', remarks });
      recordSetback(context, submission.id, { failure: { state: 'failed', error }, event }, { isFollowed: true });
    });
  }
}
