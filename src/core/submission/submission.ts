import type { AgentId, Id } from '../names.ts';
import type { TaskId } from '../task/task.ts';

export type MergeStrategy = 'merge' | 'squash';

export interface Retry {
  failures: number;
  /** A merged tree that has passed the check already. */
  passedTree: string | null;
}

export type Verdict =
  /** With `wasEmpty`, the base already had all of the work. */
  | { state: 'merged'; commit: string; wasEmpty: boolean }
  | { state: 'conflict'; error: string; conflicts: string[] }
  /** `log` is the end of the check's output. */
  | { state: 'check_failed'; error: string; log: string }
  | { state: 'failed'; error: string };

interface Identity {
  id: Id<'sub'>;
  agentId: AgentId;
  /** The task that its author held when it was made. */
  taskId: TaskId | null;
  strategy: MergeStrategy;
  requestedBy: 'caller' | 'muster';
}

/** One offer of an agent's work to its base. Its record outlives the agent. */
export type Submission = Identity & {
  /** When its state last changed. */
  at: number;
  /** It is to be tried again, or is such a try. */
  retry: Retry | null;
  /** A caller was told `checking`, and is still owed the outcome. */
  isAwaited: boolean;
} & (Verdict | { state: 'checking' } | { state: 'withdrawn' });

export type SubmissionEvent =
  /** With `retry`, nobody but Muster will follow the failure up. */
  | { type: 'judged'; verdict: Verdict; retry: Retry | null }
  | { type: 'retried' }
  | { type: 'caller_told' }
  | { type: 'author_deleted' };

export const newSubmission = (identity: Identity, now: number): Submission => ({
  ...identity,
  state: 'checking',
  at: now,
  retry: null,
  isAwaited: false,
});

/** The only way in which a submission changes. */
export function applyToSubmission(submission: Submission, event: SubmissionEvent, now: number): Submission {
  const { id, agentId, taskId, strategy, requestedBy, retry, isAwaited, state } = submission;
  const kept = { id, agentId, taskId, strategy, requestedBy, retry, isAwaited, at: now };
  switch (event.type) {
    case 'judged':
      // The base may have moved just before the author was deleted.
      if (state !== 'checking' && !(state === 'withdrawn' && event.verdict.state === 'merged')) return submission;
      return { ...kept, ...event.verdict, retry: event.retry };
    case 'retried':
      return { ...kept, state: 'checking', requestedBy: 'muster', strategy: 'merge', isAwaited: false };
    case 'caller_told':
      return { ...submission, isAwaited: state === 'checking' };
    case 'author_deleted':
      return state === 'checking' ? { ...kept, state: 'withdrawn' } : submission;
  }
}
