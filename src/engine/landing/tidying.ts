// What is left to do about a submission that is over.
import type { Submission } from '../../core/submission/submission.ts';
import type { Context } from '../context.ts';
import { changeSubmission, changeTask } from '../transitions.ts';
import { landingOf } from '../work/worktrees.ts';
import { recordLanded } from './outcomes.ts';

/** Finds out whether a landing that was begun took place. */
export async function settle(context: Context, submission: Submission): Promise<void> {
  const { id, worktree, landingAs } = submission;
  if (landingAs === null) return;
  if (await landingOf(context, submission).hasLanded(worktree, landingAs)) recordLanded(context, id, landingAs);
  else if (context.store.submissions.get(id)?.landingAs === landingAs)
    changeSubmission(context, id, { type: 'not_landed' });
}

/** For when its work is on the base, or in a worktree again. */
export async function dropShelf(context: Context, submission: Submission): Promise<void> {
  const { store } = context;
  const { id, sessionId, taskId, agentName, worktree, offer, shelf } = submission;
  if (!shelf || !offer) return;
  const isGone = await landingOf(context, submission)
    .dropShelf(worktree, shelf, offer.commit)
    .catch((error: unknown) => {
      // A branch too many is no reason to hold up the queue, and the task's note names it.
      context.log(`The branch ${shelf} was not deleted`, error);
      return false;
    });
  store.transaction(() => {
    changeSubmission(context, id, { type: 'shelf_dropped' });
    const task = taskId && store.tasks.get(sessionId, taskId);
    if (task && !isGone) changeTask(context, task, { type: 'work_kept', by: agentName, branch: shelf });
  });
}
