import { conflictText, failedCheckText, unmergeableText } from '../prompts/task-prompts.ts';
import type { Task } from '../task/task.ts';
import type { TaskEvent } from '../task/transitions.ts';
import { endOf } from '../text.ts';
import type { Worktree } from '../worktree.ts';
import type { Submission, Verdict } from './submission.ts';

/** What an attempt to land found, beyond its verdict. */
export interface Findings {
  /** The agent's folder was gone, so only its commits were merged. */
  withoutCheckout?: boolean;
  /** The agent can mend the cause. */
  untidy?: boolean;
  /** There may be work outside its branch. The question costs it no round. */
  asks?: boolean;
  /** A turn got in the way. The merge is tried again when that turn has ended. */
  inTurn?: boolean;
}

/** What a verdict means for the task in REVIEW. `retry` is for a cause that the agent could not mend. */
export function outcomeFor(
  task: Task,
  worktree: Worktree,
  { requestedBy }: Submission,
  verdict: Verdict,
  found: Findings,
): TaskEvent | 'nothing' | 'retry' {
  const sendBack = (cause: string, feedback: string): TaskEvent => ({ type: 'sent_back', cause, feedback });
  if (verdict.state === 'merged') {
    const why = `Its commits are merged, but ${worktree.path} was deleted with whatever was uncommitted. Set it to COMPLETE if nothing is missing, or else to NOT_STARTED.`;
    return found.withoutCheckout ? { type: 'blocked', why } : { type: 'completed' };
  }
  // Without auto_merge, the caller who asked for the merge follows it up.
  if (!task.awaitsCheck || found.inTurn) return 'nothing';
  if (verdict.state === 'conflict') {
    const paths = verdict.conflicts.slice(0, 10).join(', ');
    return sendBack(`its work conflicted in ${paths}.`, conflictText(task, worktree, verdict.conflicts));
  }
  if (verdict.state === 'check_failed') {
    // Only Muster's own attempt finds out whether the machine is at fault.
    if (requestedBy === 'caller') return 'retry';
    return sendBack(`the check failed: ${endOf(verdict.log, 500)}`, failedCheckText(task, worktree, verdict.log));
  }
  if (found.asks) return { type: 'asked_about_other_work', feedback: unmergeableText(task, verdict.error) };
  return found.untidy ? sendBack(verdict.error, unmergeableText(task, verdict.error)) : 'retry';
}
