import type { AgentId, AgentName } from '../names.ts';
import { startOf } from '../text.ts';
import {
  MOST_CUT_OFF_TURNS,
  MOST_FAILED_ROUNDS,
  MOST_REVIEW_ROUNDS,
  type RepairCause,
  type Task,
  type TaskId,
  type TaskStatus,
} from './task.ts';

const NOTE_CHARACTERS = 1000;
const KEPT_GUIDANCE = 10;

export interface Taker {
  id: AgentId;
  name: AgentName;
  /** The task that any unmerged work in its worktree was done for. */
  workFor: TaskId | null;
}

type Editable =
  | 'title'
  | 'priority'
  | 'dependsOn'
  | 'assignee'
  | 'imported'
  | 'source'
  | 'submissionId'
  | 'note'
  | 'shelf';

export type TaskEvent =
  /** With `due`, Muster gives the task out and follows it up. Without it, the agent claimed the task. */
  | { type: 'taken'; by: Taker; due: Task['due'] }
  | { type: 'briefed' }
  /** Its holder's turn was cut off by something other than its own doing, or its description has changed. */
  | { type: 'reminded' }
  /** A caller interrupted its holder, so a turn that failed before is not followed up. */
  | { type: 'reminder_dropped' }
  /** Whoever goes on with it gets the whole brief again. */
  | { type: 'brief_outdated' }
  | { type: 'turn_failed'; error: string | null }
  /** Its holder gets this text. With a `cause`, that counts as a failed round. */
  | { type: 'sent_back'; feedback: string; cause: string | null; repairOf?: RepairCause }
  /** A reviewer agent's rounds are counted apart from those. */
  | { type: 'changes_requested'; feedback: string; by: AgentName; comments: string }
  /** Its work is fixed in a submission, so its author is free for another task. */
  | { type: 'author_went_on' }
  /** It goes on with the agent that had it, or with any if that one is gone, as soon as that agent is free. */
  | { type: 'answered'; feedback: string | null }
  | { type: 'taken_back'; by: Taker }
  /** The agent that was mending its work has been deleted. */
  | { type: 'repair_abandoned' }
  | { type: 'asked_about_other_work'; feedback: string }
  | { type: 'handed_in'; summary?: string; awaitsCheck: boolean }
  | { type: 'completed'; summary?: string }
  | { type: 'blocked'; why: string }
  | { type: 'released'; status: TaskStatus }
  | { type: 'noted'; text: string }
  | { type: 'guided'; text: string }
  | { type: 'work_kept'; by: AgentName; branch: string }
  | { type: 'edited'; fields: Partial<Pick<Task, Editable>> };

/** The only way in which a task changes. */
export function applyToTask(task: Task, event: TaskEvent, moment: { now: number; lastTick: number }): Task {
  switch (event.type) {
    case 'taken':
      return { ...taken(task, event.by, moment), dispatched: event.due !== null, due: event.due };
    case 'briefed': {
      const feedback = task.due?.type === 'feedback' ? task.due.text : task.feedback;
      return { ...task, due: null, feedback, briefedTick: moment.lastTick };
    }
    case 'reminded':
      return task.holder && task.status === 'IN_PROGRESS' && !task.due
        ? { ...task, due: { type: 'brief_again' } }
        : task;
    case 'reminder_dropped':
      return { ...task, briefedTick: moment.lastTick };
    case 'brief_outdated':
      return { ...task, briefedTick: -1 };
    case 'turn_failed':
      if (task.cutOffTurns + 1 >= MOST_CUT_OFF_TURNS)
        return blocked(task, `${task.assignee}'s turns on it keep failing: ${event.error}`);
      return { ...task, cutOffTurns: task.cutOffTurns + 1, due: { type: 'brief_again' } };
    case 'sent_back': {
      const failedRounds = task.failedRounds + (event.cause === null ? 0 : 1);
      if (event.cause === null || failedRounds < MOST_FAILED_ROUNDS)
        return withFeedback({ ...task, failedRounds, repairOf: event.repairOf ?? task.repairOf }, event.feedback);
      const why = `${task.assignee} did not finish it in ${failedRounds} rounds. In the last, ${event.cause}`;
      return blocked({ ...task, failedRounds }, why);
    }
    case 'changes_requested': {
      const reviewRounds = (task.reviewRounds ?? 0) + 1;
      if (reviewRounds < MOST_REVIEW_ROUNDS)
        return withFeedback({ ...task, reviewRounds, repairOf: 'review' }, event.feedback);
      return blocked(
        task,
        `Its work did not pass review in ${reviewRounds} rounds. In the last, ${event.by} said: ${event.comments}`,
      );
    }
    case 'answered': {
      const anew = { ...task, note: null, failedRounds: 0, reviewRounds: 0, cutOffTurns: 0, dispatched: true };
      return event.feedback
        ? withFeedback(anew, event.feedback)
        : { ...anew, status: 'IN_PROGRESS', due: { type: 'brief_again' } };
    }
    case 'author_went_on':
      return { ...task, holder: null, awaitsCheck: false };
    case 'taken_back': {
      const { id, name, workFor } = event.by;
      const takenAt = workFor === task.id ? task.takenAt : moment.now;
      // Another agent has had no brief, whenever its conversation began.
      const briefedTick = name === task.assignee ? task.briefedTick : -1;
      return { ...task, holder: id, assignee: name, dispatched: true, takenAt, briefedTick };
    }
    case 'repair_abandoned':
      return {
        ...task,
        holder: null,
        briefedTick: -1,
        due: task.due?.type === 'feedback' ? task.due : { type: 'brief_again' },
      };
    case 'asked_about_other_work':
      return withFeedback({ ...task, wasAsked: true, repairOf: task.repairOf ?? 'untidy' }, event.feedback);
    case 'handed_in':
      return {
        ...task,
        summary: (task.repairOf && task.summary) ?? event.summary ?? task.summary,
        status: 'REVIEW',
        rounds: roundsAfterHandIn(task),
        due: null,
        awaitsCheck: event.awaitsCheck,
      };
    case 'completed':
      return {
        ...released(task, 'COMPLETE'),
        summary: event.summary ?? task.summary,
        note: null,
        finishedAt: moment.now,
        rounds: event.summary === undefined ? task.rounds : roundsAfterHandIn(task),
      };
    case 'blocked':
      return blocked(task, event.why);
    case 'released':
      return {
        ...released(task, event.status),
        finishedAt: event.status === 'COMPLETE' && task.takenAt ? moment.now : undefined,
      };
    case 'guided':
      return { ...task, guidance: [...(task.guidance ?? []), event.text].slice(-KEPT_GUIDANCE) };
    case 'noted':
      return noted(task, event.text);
    case 'work_kept': {
      // Whoever has it by now has work of their own.
      const shelf = task.holder && task.assignee !== event.by ? task.shelf : event.branch;
      return { ...noted(task, `${event.by}'s work on it is on branch ${event.branch}.`), shelf };
    }
    case 'edited':
      return { ...task, ...event.fields };
  }
}

function taken(task: Task, by: Taker, { now, lastTick }: { now: number; lastTick: number }): Task {
  const isSameHand = task.holder === by.id || (task.assignee === by.name && by.workFor === task.id);
  return {
    ...task,
    status: 'IN_PROGRESS',
    holder: by.id,
    assignee: by.name,
    takenAt: isSameHand && task.status !== 'COMPLETE' ? task.takenAt : now,
    briefedTick: lastTick,
    awaitsCheck: false,
    wasAsked: false,
    repairOf: isSameHand ? task.repairOf : undefined,
    shelf: isSameHand ? task.shelf : undefined,
    failedRounds: 0,
    reviewRounds: 0,
    cutOffTurns: 0,
    feedback: undefined,
  };
}

const roundsAfterHandIn = ({ rounds = 0, status }: Task): number => rounds + Number(status !== 'REVIEW');

const released = (task: Task, status: TaskStatus): Task => ({
  ...task,
  status,
  holder: null,
  due: null,
  awaitsCheck: false,
  assignee: status === 'NOT_STARTED' ? null : task.assignee,
});

const noted = (task: Task, text: string): Task =>
  task.note?.includes(text) ? task : { ...task, note: [task.note, text].filter(Boolean).join('\n') };

const blocked = (task: Task, why: string): Task => ({
  ...released(task, 'BLOCKED'),
  note: startOf(why, NOTE_CHARACTERS),
});

const withFeedback = (task: Task, text: string): Task => ({
  ...task,
  status: 'IN_PROGRESS',
  awaitsCheck: false,
  due: { type: 'feedback', text },
});
