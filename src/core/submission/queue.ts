// The merge queue of one repository, in the manner of Bors.
import type { Session } from '../session.ts';
import { hasSpareShelf, isFixed, isInQueue, type Fixed, type Submission, type Suspicion } from './submission.ts';

/** While others are finishing their work, the first in the queue waits this long to be checked with theirs. */
export const GATHER_MS = 3000;

export type Batch = [Fixed, ...Fixed[]];

export type QueueAction =
  | { type: 'run'; batch: Batch }
  /** It was withdrawn as it was landing, so it may be on the base. */
  | { type: 'settle'; submission: Submission }
  | { type: 'drop_shelf'; submission: Submission }
  | { type: 'wait'; until: number };

export interface QueueFacts {
  /** The repository's active submissions. */
  submissions: readonly Submission[];
  sessionOf(submission: Submission): Session;
  isAuthorLeaving(submission: Submission): boolean;
  expectsMore(session: Session): boolean;
}

export const inQueueOrder = (submissions: readonly Submission[]): Fixed[] =>
  submissions
    .filter((submission) => isInQueue(submission))
    .filter((submission) => isFixed(submission))
    .toSorted((a, b) => (a.queued?.tick ?? 0) - (b.queued?.tick ?? 0));

export function planQueue(facts: QueueFacts, now: number): QueueAction | null {
  const { submissions } = facts;
  const unsettled = submissions.find((submission) => submission.landingAs !== null && !isInQueue(submission));
  if (unsettled) return { type: 'settle', submission: unsettled };
  const spare = submissions.find((submission) => hasSpareShelf(submission));
  if (spare) return { type: 'drop_shelf', submission: spare };

  const queue = inQueueOrder(submissions).filter((submission) => !facts.isAuthorLeaving(submission));
  const [head, ...rest] = queue.filter(({ delay }) => (delay?.notBefore ?? 0) <= now);
  if (!head) {
    const until = Math.min(...queue.map(({ delay }) => delay?.notBefore ?? now));
    return queue.length > 0 ? { type: 'wait', until } : null;
  }
  const session = facts.sessionOf(head);
  // A pull request has to pass by itself, since the forge may merge it without the others.
  if (session.remote) return { type: 'run', batch: [head] };
  const until = (head.queued?.at ?? 0) + GATHER_MS;
  const isNew = !head.suspicion && now < until && now >= until - GATHER_MS;
  if (isNew && session.checkCommand && facts.expectsMore(session)) return { type: 'wait', until };
  return { type: 'run', batch: [head, ...rest.filter((other) => goesWith(head, other))] };
}

const goesWith = (head: Submission, other: Submission): boolean =>
  other.sessionId === head.sessionId &&
  other.worktree.base === head.worktree.base &&
  other.suspicion?.group === head.suspicion?.group;

/** Splits a batch that failed into two, which are then checked one after the other. */
export function split(batch: readonly Submission[], failedTree: string): [Submission, Suspicion][] {
  const middle = Math.ceil(batch.length / 2);
  return [batch.slice(0, middle), batch.slice(middle)].flatMap(([first, ...rest]) =>
    first ? [first, ...rest].map((each): [Submission, Suspicion] => [each, { group: first.id, failedTree }]) : [],
  );
}
