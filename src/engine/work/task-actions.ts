import type { Agent } from '../../core/agent/agent.ts';
import { adderHeader } from '../../core/agent/message-text.ts';
import { cameBackText } from '../../core/prompts/repair-prompts.ts';
import { backgroundText, briefText, guidanceText, unfinishedText } from '../../core/prompts/task-prompts.ts';
import type { NextAction } from '../../core/task/next-action.ts';
import type { Task } from '../../core/task/task.ts';
import type { TaskEvent } from '../../core/task/transitions.ts';
import type { Context } from '../context.ts';
import { submitTask } from '../landing/opening.ts';
import { readSubmission } from '../landing/reading.ts';
import { agentWithId } from '../lookups.ts';
import { enqueue } from '../messages.ts';
import { changeAgent, changeTask } from '../transitions.ts';
import { stillHeld, takenBy, takerOf } from './board.ts';
import { backgroundOf } from './briefs.ts';
import { checkInPlace } from './checks.ts';
import { followBase, leaveReview, prepareWorktreeFor, shareBranches } from './preparing.ts';
import { performReview } from './reviews.ts';
import { finishUpdate } from './worktrees.ts';

export async function perform(context: Context, agent: Agent, action: NextAction, failures: number): Promise<void> {
  switch (action.type) {
    case 'read':
      return readSubmission(context, agent, action.submission);
    case 'mend':
      return finishUpdate(context, agent);
    case 'follow':
      return followBase(context, agent);
    case 'leave_review':
      return leaveReview(context, agent);
    case 'take_review':
    case 'ask_review':
    case 'give_up_review':
      return performReview(context, agent, action);
    case 'give': {
      const due = { type: 'brief', forAnyone: action.task.assignee !== agent.name } as const;
      return give(context, agent, action.task, takenBy(context, agent, action.task, due));
    }
    case 'give_back':
      return give(context, agent, action.task, { type: 'taken_back', by: takerOf(agent) });
    case 'renew':
      return void changeAgent(context, agent.id, { type: 'renewal_asked', taskId: action.taskId });
    case 'tell':
      return tell(context, agent, action.task);
    case 'submit':
      return void submitTask(context, agent, action.task);
    case 'verify':
      return checkInPlace(context, agent, action.task, failures);
    case 'recover':
      return void changeTask(context, action.task, { type: 'turn_failed', error: action.last.error });
    case 'nudge': {
      // A turn spent on someone else's message is no failure at the task.
      const cause = action.last.source === 'task' ? `its turn ended with: ${agent.lastReply ?? 'no reply'}` : null;
      return void changeTask(context, action.task, { type: 'sent_back', cause, feedback: unfinishedText(action.task) });
    }
  }
}

function give(context: Context, agent: Agent, task: Task, event: TaskEvent): void {
  context.store.transaction(() => {
    changeAgent(context, agent.id, { type: 'task_given' });
    changeTask(context, task, event);
  });
}

/** The fault is likely to be in this agent's folder, so the others may have the task until this one tries again. */
async function prepareOrRelease(context: Context, agent: Agent, told: Task): Promise<string[]> {
  try {
    return await prepareWorktreeFor(context, agent, told);
  } catch (error) {
    const task = stillHeld(context, agent, told);
    if (task?.due?.type === 'brief' && task.due.forAnyone)
      changeTask(context, task, { type: 'released', status: 'NOT_STARTED' });
    throw error;
  }
}

async function tell(context: Context, planned: Agent, told: Task): Promise<void> {
  const { store } = context;
  const isFirst = told.due?.type === 'brief';
  const { workFor = null, holdsReview } = planned.worktree ?? {};
  const hasLeftIt =
    workFor !== null || Boolean(told.submissionId ?? told.shelf) || planned.conversation?.subject !== told.id;
  const isBack = !isFirst && planned.worktree !== null && (Boolean(holdsReview) || (hasLeftIt && workFor !== told.id));
  const notes = isFirst || isBack ? await prepareOrRelease(context, planned, told) : [];
  await shareBranches(context, planned, told);
  store.transaction(() => {
    const task = stillHeld(context, planned, told);
    if (!task) return;
    const agent = agentWithId(context, planned.id);
    // It is told when it is back.
    if (agent.wanted.type !== 'running' && agent.wanted.type !== 'parked') return;
    const isKnown = (agent.conversation?.startedTick ?? 0) <= task.briefedTick;
    const feedback = task.due?.type === 'feedback' ? task.due.text : null;
    const extra = [
      ...backgroundText(backgroundOf(context, agent, task)),
      ...notes,
      ...guidanceText(task, `${task.note} ${feedback ?? task.feedback}`),
      task.note,
      feedback ?? task.feedback ?? null,
    ].filter((text) => text !== null);
    const text =
      feedback && isKnown
        ? [...(isBack ? [cameBackText(task)] : []), ...notes, feedback].join('\n\n')
        : briefText(task, store.tasks.description(task), { again: !isFirst, notes: extra });
    const header = adderHeader(agent.name, agent.sessionId, task.priority);
    enqueue(
      context,
      agent,
      { header, text: text.replaceAll(/\p{Cs}/gu, '\uFFFD') },
      { source: 'task', taskId: task.id },
    );
    changeAgent(context, agent.id, { type: 'task_told', taskId: task.id });
    changeTask(context, task, { type: 'briefed' });
  });
}
