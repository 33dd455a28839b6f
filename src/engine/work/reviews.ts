import type { Agent } from '../../core/agent/agent.ts';
import { noVerdictText, reviewBrief } from '../../core/prompts/review-prompts.ts';
import { isApproved, type ReviewAction } from '../../core/submission/review.ts';
import type { Context } from '../context.ts';
import { taskOf } from '../landing/outcomes.ts';
import { findSession } from '../lookups.ts';
import { enqueue } from '../messages.ts';
import { changeAgent, changeSubmission } from '../transitions.ts';
import { reviewHeldBy } from './board.ts';
import { prepareForReview } from './preparing.ts';

export async function performReview(context: Context, agent: Agent, action: ReviewAction): Promise<void> {
  const { store } = context;
  const { submission } = action;
  const { id, sessionId } = submission;
  if (action.type !== 'ask_review') {
    const isTaking = action.type === 'take_review';
    return changeSubmission(
      context,
      id,
      isTaking ? { type: 'review_taken', id: agent.id, name: agent.name } : { type: 'reviewer_gave_up' },
    );
  }
  const withheld = action.isReminder ? [] : await prepareForReview(context, agent, submission);
  store.transaction(() => {
    const reviewer = store.agents.get(agent.id);
    const task = taskOf(context, submission);
    if (!reviewer || !task || reviewHeldBy(context, reviewer)?.id !== id) return;
    // It is told when it is back.
    if (reviewer.wanted.type !== 'running' && reviewer.wanted.type !== 'parked') return;
    const rounds = store.submissions.ofTask(sessionId, task.id);
    const reviews = rounds.flatMap((each) => each.reviews);
    const setback = rounds.find((each) => each.nextId === id && isApproved(each))?.error ?? null;
    const earlier = reviews.findLast(({ verdict }) => verdict === 'request_changes');
    const text = action.isReminder
      ? noVerdictText(submission)
      : reviewBrief({
          task,
          description: store.tasks.description(task),
          submission,
          earlier,
          setback,
          withheld,
          session: findSession(context, sessionId),
        });
    enqueue(context, reviewer, { header: '', text }, { source: 'task', taskId: task.id });
    changeAgent(context, agent.id, { type: 'task_told', taskId: task.id });
    changeSubmission(context, id, { type: 'reviewer_briefed', isMiss: action.isMiss });
  });
}
