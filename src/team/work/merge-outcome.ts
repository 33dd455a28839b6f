// What a merge that has ended means for its task.
import { conflictText, failedCheckText, unmergeableText } from '../../core/prompts/task-prompts.ts';
import type { Task } from '../../core/task/task.ts';
import { endOf } from '../../core/text.ts';
import type { Merge, Worktree } from '../../core/worktree.ts';
import { blockTask, completeTask, failRound, saveTask } from '../board/board.ts';
import type { Records } from '../team.ts';

/** What git found, beyond the merge's state. */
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

/** False if the cause is none that the agent could mend, so that the merge has to be tried again. */
export function settleTask(records: Records, task: Task, worktree: Worktree, merge: Merge, found: Findings): boolean {
  const sendBack = (cause: string, feedback: string) => failRound(records, task, cause, feedback);
  if (merge.state === 'merged' && found.withoutCheckout) {
    const why = `Its commits are merged, but ${worktree.path} was deleted with whatever was uncommitted. Set it to COMPLETE if nothing is missing, or else to NOT_STARTED.`;
    blockTask(records, task, why);
  } else if (merge.state === 'merged') {
    completeTask(records, task);
  } else if (!task.awaitsCheck || found.inTurn) {
    // A merge that a caller asked for is the caller's to follow up.
    return true;
  } else if (merge.state === 'conflict') {
    const paths = merge.conflicts.slice(0, 10).join(', ');
    sendBack(`its work conflicted in ${paths}.`, conflictText(task, worktree, merge.conflicts));
  } else if (merge.log !== null) {
    // Only Muster's own attempt finds out whether the machine is at fault.
    if (merge.byCaller) return false;
    sendBack(`the check failed: ${endOf(merge.log, 500)}`, failedCheckText(task, worktree, merge.log));
  } else if (found.asks) {
    const due = { type: 'feedback' as const, text: unmergeableText(task, `${merge.error}`) };
    saveTask(records, { ...task, status: 'IN_PROGRESS', awaitsCheck: false, wasAsked: true, due });
  } else if (found.untidy) {
    sendBack(`${merge.error}`, unmergeableText(task, `${merge.error}`));
  } else {
    return false;
  }
  return true;
}
