import type { Agent } from '../../core/agent/agent.ts';
import { adderHeader } from '../../core/agent/message-text.ts';
import { operationError } from '../../core/errors.ts';
import { briefText, failedCheckText, unfinishedText } from '../../core/prompts/task-prompts.ts';
import type { NextAction } from '../../core/task/next-action.ts';
import type { Task } from '../../core/task/task.ts';
import { endOf } from '../../core/text.ts';
import { isMachineTrouble } from '../../core/trouble.ts';
import type { Context } from '../context.ts';
import { agentWithId } from '../lookups.ts';
import { enqueue } from '../messages.ts';
import { changeAgent, changeSubmission, changeTask } from '../transitions.ts';
import { takenBy } from './board.ts';
import { runCheck } from './checks.ts';
import { land, submit } from './submissions.ts';
import { finishUpdate, prepareWorktreeFor } from './worktrees.ts';

/** A failing check that speaks of a full disk or a lost network is run this often before the agent hears of it. */
const MOST_TROUBLED_CHECKS = 8;

export async function perform(context: Context, agent: Agent, action: NextAction, failures: number): Promise<void> {
  switch (action.type) {
    case 'land':
      return land(context, agent, action.submission);
    case 'mend':
      return finishUpdate(context, agent);
    case 'give':
      return give(context, agent, action.task);
    case 'tell':
      return tell(context, agent, action.task);
    case 'verify':
      return agent.worktree ? submitAndLand(context, agent) : checkInPlace(context, agent, action.task, failures);
    case 'recover':
      return void changeTask(context, action.task, { type: 'turn_failed', error: action.last.error });
    case 'nudge': {
      // A turn spent on someone else's message is no failure at the task.
      const cause = action.last.source === 'task' ? `its turn ended with: ${agent.lastReply ?? 'no reply'}` : null;
      return void changeTask(context, action.task, { type: 'sent_back', cause, feedback: unfinishedText(action.task) });
    }
  }
}

function give(context: Context, agent: Agent, task: Task): void {
  context.store.transaction(() => {
    changeAgent(context, agent.id, { type: 'task_given' });
    changeTask(
      context,
      task,
      takenBy(context, agent, task, { type: 'brief', forAnyone: task.assignee !== agent.name }),
    );
  });
}

/** The task as it is now, if this agent still has it at the same stage. */
function stillHeld({ store }: Context, agent: Agent, before: Task): Task | undefined {
  const task = store.tasks.heldBy(agent.id);
  return task?.id === before.id && task.status === before.status ? task : undefined;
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
  const notes = isFirst ? await prepareOrRelease(context, planned, told) : [];
  store.transaction(() => {
    const task = stillHeld(context, planned, told);
    if (!task) return;
    const agent = agentWithId(context, planned.id);
    // It is told when it is back.
    if (agent.wanted.type !== 'running' && agent.wanted.type !== 'parked') return;
    const isKnown = (agent.conversation?.startedTick ?? 0) <= task.briefedTick;
    const feedback = task.due?.type === 'feedback' ? task.due.text : null;
    const extra = [...notes, task.note, feedback ?? task.feedback ?? null].filter((text) => text !== null);
    const text =
      feedback && isKnown
        ? feedback
        : briefText(task, store.tasks.description(task), { again: !isFirst, notes: extra });
    const header = adderHeader(agent.name, agent.sessionId, task.priority);
    enqueue(context, agent, { header, text }, { source: 'task' });
    changeTask(context, task, { type: 'briefed' });
  });
}

function submitAndLand(context: Context, agent: Agent): Promise<void> {
  const earlier = context.store.submissions.latest(agent.id);
  const isRetry = earlier?.retry && earlier.taskId === context.store.tasks.heldBy(agent.id)?.id;
  const submission = isRetry
    ? changeSubmission(context, earlier, { type: 'retried' })
    : submit(context, agent, { strategy: 'merge', requestedBy: 'muster' });
  return land(context, agent, submission);
}

/** For an agent that works directly in the session's folder. */
async function checkInPlace(context: Context, agent: Agent, submitted: Task, failures: number): Promise<void> {
  const { passed, log } = await runCheck(context, agent, agent.workingDirectory, { isNewCheckout: false });
  if (!passed && isMachineTrouble(log) && failures < MOST_TROUBLED_CHECKS)
    throw operationError(`The check met a full disk or a lost network. It ends:\n${endOf(log, 600)}`);
  const task = stillHeld(context, agent, submitted);
  if (!task) return;
  const failure = { cause: `the check failed: ${endOf(log, 500)}`, feedback: failedCheckText(task, null, log) };
  changeTask(context, task, passed ? { type: 'completed' } : { type: 'sent_back', ...failure });
}
