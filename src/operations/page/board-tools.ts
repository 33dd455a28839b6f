import * as z from 'zod';
import { inDollars, isoTime, startOf } from '../../core/text.ts';
import { findSession, findTask } from '../../engine/lookups.ts';
import { identifier, sessionId } from '../arguments.ts';
import { defineOperation } from '../operation.ts';
import { taskView } from '../task-views.ts';
import { submissionState } from './state.ts';

const NOTE_CHARACTERS = 200;
const HISTORY_ENTRIES = 500;

export const boardTool = defineOperation({
  name: 'read_board',
  title: 'Read a whole board',
  description: 'Gives one short row for each task, in one result.',
  effect: 'reads',
  forPeople: true,
  inChat: true,
  input: z.strictObject({ session_id: sessionId }),
  returns: '`tasks`',
  async run(team, input) {
    const { id: session } = findSession(team, input.session_id);
    const names = new Set<string>(team.store.agents.inSession(session).map(({ name }) => name));
    const costs = team.store.costs.byTask(session);
    const tasks = team.store.tasks.all(session).map(({ id, title, status, priority, dependsOn, assignee, note }) => ({
      id,
      title,
      status,
      priority,
      dependsOn,
      assignee,
      isReserved: names.has(assignee ?? ''),
      note: note && startOf(note, NOTE_CHARACTERS),
      cost_usd: inDollars(costs[id] ?? 0),
    }));
    return { tasks };
  },
});

export const taskTool = defineOperation({
  name: 'read_task',
  title: 'Read all of a task',
  description: 'Gives a task with its description, history and submissions.',
  effect: 'reads',
  forPeople: true,
  inChat: true,
  input: z.strictObject({ session_id: sessionId, task_id: identifier }),
  returns: 'The Task, with `description`, `summary`, `guidance`, `history` and `rounds`',
  async run(team, input) {
    const { tasks, submissions } = team.store;
    const task = findTask(team, findSession(team, input.session_id).id, input.task_id);
    return {
      ...taskView(team, task),
      description: tasks.description(task),
      summary: task.summary,
      guidance: task.guidance ?? [],
      was_taken: task.takenAt !== undefined,
      history: tasks.history(task, HISTORY_ENTRIES).map((entry) => ({ ...entry, time: isoTime(entry.time) })),
      rounds: submissions.ofTask(task.sessionId, task.id).map((submission) => ({
        ...submissionState(team, submission),
        error: submission.error,
        summary: submission.summary,
        reviews: submission.reviews.map(({ at, ...review }) => ({ ...review, time: isoTime(at) })),
        check_id: submission.checkId,
      })),
    };
  },
});
