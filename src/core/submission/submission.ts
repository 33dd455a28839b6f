import type { AgentId, AgentName, Id, MessageId, SessionId } from '../names.ts';
import type { TaskId } from '../task/task.ts';
import type { Worktree } from '../worktree.ts';

export type SubmissionId = Id<'sub'>;
export type MergeStrategy = 'merge' | 'squash';
export type SubmissionState = 'in_review' | 'queued' | 'checking' | 'published' | 'landed' | 'returned' | 'withdrawn';

/** The fixed commit. */
export interface Offer {
  commit: string;
  tree: string;
  /** What its changes are measured from. */
  mergeBase: string;
  /** Names those changes, so it outlasts a commit of the same files. */
  revision: string;
  /** An earlier commit of the author's that the base has as a squash. */
  shared: string | null;
  /** The author's folder was gone, so only its commits could be read. */
  withoutCheckout: boolean;
}

/** Someone wants it landed, or with pull requests, published. */
export interface Wish {
  by: 'caller' | 'muster';
  strategy: MergeStrategy;
  /** Muster sends a failure back to the author, and waits out an obstacle. Otherwise the caller follows both up. */
  isFollowed: boolean;
  /** Work that turns out to be another revision is refused. */
  revision?: string | undefined;
}

export type Failure =
  | { state: 'conflict'; error: string; conflicts: string[] }
  /** `log` is the end of the check's output. */
  | { state: 'check_failed'; error: string; log: string }
  | { state: 'failed'; error: string };

/** How an attempt to land it stands. With `wasEmpty`, the base already had all of the work. */
export type MergeOutcome =
  | { state: 'checking' }
  | { state: 'published' }
  | { state: 'merged'; commit: string; wasEmpty: boolean }
  | Failure;

export interface LineComment {
  path: string;
  line: number;
  comment: string;
}

export interface Review {
  /** An agent's name, "caller", or a name on the forge. */
  by: string;
  verdict: 'approve' | 'request_changes';
  comments: string;
  lines: LineComment[];
  at: number;
}

/** The reviewer agent that has it. */
export interface Reviewer {
  id: AgentId;
  name: AgentName;
  /** Null until it has been told. */
  briefedTick: number | null;
  /** Its turns that ended with no verdict. */
  misses: number;
}

/** Something that its author cannot mend stands in the way. */
export interface Delay {
  failures: number;
  notBefore: number;
  error: string;
}

/** It was in a batch that failed, and is now checked with only those of the same `group`. */
export interface Suspicion {
  group: SubmissionId;
  failedTree: string;
}

/** Muster may merge its pull request. */
export interface MergePermit {
  strategy: MergeStrategy;
  /** It does not come from `auto_merge`. */
  isCallers?: boolean;
  /** A caller accepts the pushes and objections that the next look shows, and none that come later. */
  takesAsItIs?: boolean;
  /** What that look showed. `objections` are ids of remarks. */
  accepted?: { head: string; objections: string[] };
}

export interface Identity {
  id: SubmissionId;
  sessionId: SessionId;
  host: string | null;
  agentId: AgentId;
  agentName: AgentName;
  /** The authors of earlier rounds, whose work it builds on. */
  coauthors?: AgentId[] | undefined;
  /** Null for loose work. */
  taskId: TaskId | null;
  /** The author's, which may since have moved on or gone. */
  worktree: Worktree;
  /** For its commit on the base. A task's is written from the task as it is when it lands. */
  message: string;
  /** What its author said as it handed this round in. */
  summary: string | null;
  wish: Wish | null;
  needsReview: boolean;
  /** No reviewer agent is given it. */
  isForCaller?: boolean;
  /** For loose work that is being mended: the message that asks for that, and how many have. */
  repair: { messageId: MessageId; rounds: number } | null;
  /** The last check that it or the work before it was part of. */
  checkId: string | null;
}

/** One offer of an agent's work to its base. Its record outlives the agent. */
export interface Submission extends Identity {
  state: SubmissionState;
  /** Null until the author's turn has ended and its work has been read. */
  offer: Offer | null;
  isReadDue: boolean;
  /** A turn that ends after this tick may have changed the work. */
  readTick: number;
  reviews: Review[];
  reviewer: Reviewer | null;
  /** The reviewers that had it and gave no verdict. */
  passedOverBy: AgentId[];
  /** Its place in the merge queue. */
  queued: { at: number; tick: number } | null;
  merge: (MergeOutcome & { at: number; tick: number }) | null;
  delay: Delay | null;
  suspicion: Suspicion | null;
  /** A merged tree that has passed the check already. */
  passedTree: string | null;
  /** Written down before the base moves, so that a later daemon can tell whether it did. */
  landingAs: string | null;
  mayMerge: MergePermit | null;
  /** The branch that keeps it while its author does other work. */
  shelf: string | null;
  /** The submission that took its place. */
  nextId: SubmissionId | null;
  error: string | null;
  /** The first release had begun to check it, in a checkout beside its author's. */
  hasOldCheck?: boolean;
}

export const stateFor = ({ wish, needsReview }: Identity): SubmissionState =>
  wish && !needsReview ? 'queued' : 'in_review';

export const newSubmission = (identity: Identity): Submission => ({
  ...identity,
  state: stateFor(identity),
  offer: null,
  isReadDue: true,
  readTick: 0,
  reviews: [],
  reviewer: null,
  passedOverBy: [],
  queued: null,
  merge: null,
  delay: null,
  suspicion: null,
  passedTree: null,
  landingAs: null,
  mayMerge: null,
  shelf: null,
  nextId: null,
  error: null,
});

export type Fixed = Submission & { offer: Offer };

export const isFixed = (submission: Submission): submission is Fixed =>
  submission.offer !== null && !submission.isReadDue;

export const isInQueue = ({ state }: Submission): boolean => state === 'queued' || state === 'checking';

export const isOpen = (submission: Submission): boolean =>
  isInQueue(submission) || submission.state === 'in_review' || submission.state === 'published';

export const hasSpareShelf = ({ state, shelf }: Submission): boolean => state === 'landed' && shelf !== null;

/** Muster may still have something to do about it. */
export const isActive = (submission: Submission): boolean =>
  isOpen(submission) || submission.landingAs !== null || hasSpareShelf(submission);

/** After this many failures in a row, waits end and the user is told. */
export const STALLED_FAILURES = 3;

export const isStalled = ({ delay }: Submission): boolean => (delay?.failures ?? 0) >= STALLED_FAILURES;

export const nameOf = ({ taskId, agentName }: Submission): string =>
  taskId ? `${agentName}'s work on ${taskId}` : `${agentName}'s work`;
