// Each kind of failure, in words for the caller and for the author.
import { failingPart } from '../../core/check-log.ts';
import { conflictText, failedCheckText, unmergeableText, type FailedRun } from '../../core/prompts/repair-prompts.ts';
import { nameOf, type Submission } from '../../core/submission/submission.ts';
import { endOf, oneLine, startOf } from '../../core/text.ts';
import { baseName } from '../../core/worktree.ts';
import type { Conflict } from '../../ports/landing.ts';
import type { Records } from '../context.ts';
import type { Setback } from './outcomes.ts';

const SHOWN_CONFLICTS = 200;
const SUMMARY_CHARACTERS = 500;

const nextStep = ({ wish }: Submission, byHand: string): string =>
  wish?.isFollowed ? '' : ` ${byHand}, or merge again with repair, which does that for you.`;

/** A forge words its own merge commits, so the task is found by the commit and not by its subject. */
function otherSides({ store }: Records, { sessionId }: Submission, { commits }: Conflict) {
  return commits.map(({ commit, subject }) => {
    const taskId = store.submissions.landedAs(sessionId, commit)?.taskId;
    const task = taskId && store.tasks.get(sessionId, taskId);
    if (!task) return { name: null, text: `commit ${commit.slice(0, 12)}: ${startOf(subject, 200)}` };
    const summary = task.summary ? ` Its summary: ${startOf(oneLine(task.summary), SUMMARY_CHARACTERS)}` : '';
    return {
      name: task.id,
      text: `${task.id} (${task.title}), by ${task.assignee}, as commit ${commit.slice(0, 12)}.${summary}`,
    };
  });
}

export function conflictSetback(records: Records, submission: Submission, conflict: Conflict): Setback {
  const base = baseName(submission.worktree);
  const others = otherSides(records, submission, conflict);
  const tasks = others.flatMap(({ name }) => name ?? []);
  const where = conflict.paths.slice(0, 10).join(', ') + (tasks.length > 0 ? `, changed by ${tasks.join(', ')}` : '');
  const advice = nextStep(submission, `Tell it to merge ${base} into its branch and resolve them`);
  const error = `${nameOf(submission)} conflicts with ${base} in ${where}. ${base} is unchanged.${advice}`;
  const feedback = conflictText(
    submission,
    conflict.paths,
    others.map(({ text }) => text),
  );
  return {
    failure: { state: 'conflict', conflicts: conflict.paths.slice(0, SHOWN_CONFLICTS), error },
    event: { type: 'sent_back', cause: `its work conflicted in ${where}.`, feedback, repairOf: 'conflict' },
  };
}

export function checkSetback(submission: Submission, run: FailedRun): Setback {
  const log = failingPart(run.log);
  const advice = nextStep(submission, `Send ${submission.agentName} the log`);
  const error = `check_command failed on the merged result, so ${baseName(submission.worktree)} is unchanged.${advice} review_work with log gives all of it. It ends:\n${endOf(log, 600)}`;
  const feedback = failedCheckText(submission.taskId, submission, run);
  return {
    failure: { state: 'check_failed', log, error },
    event: { type: 'sent_back', cause: `the check failed: ${endOf(log, 500)}`, feedback, repairOf: 'check' },
  };
}

/** With `asks`, the author is only asked about work outside its branch, which costs it no round. */
export function untidySetback(submission: Submission, error: string, { asks = false } = {}): Setback {
  const feedback = unmergeableText(submission, error);
  return {
    failure: { state: 'failed', error },
    event: asks
      ? { type: 'asked_about_other_work', feedback }
      : { type: 'sent_back', cause: error, feedback, repairOf: 'untidy' },
  };
}
