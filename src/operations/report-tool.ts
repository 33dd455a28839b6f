import * as z from 'zod';
import { shownState } from '../core/agent/state.ts';
import { stateWords } from '../core/agent/status.ts';
import { validationError } from '../core/errors.ts';
import { quoted } from '../core/names.ts';
import type { Session } from '../core/session.ts';
import type { Task } from '../core/task/task.ts';
import { inDollars, isoTime, pageOfList } from '../core/text.ts';
import { findSession } from '../engine/lookups.ts';
import { unfinishedDependencies } from '../engine/work/board.ts';
import { offset, sessionId } from './arguments.ts';
import { needsOf } from './needs.ts';
import { defineOperation } from './operation.ts';
import { submissionView } from './submission-views.ts';
import type { Team } from './team.ts';

const UNIT_MS: Record<string, number> = { m: 60_000, h: 3_600_000, d: 86_400_000 };
/** For `completed`, and for each of the other lists. */
const CHARACTERS = { completed: 22_000, other: 5000 };

function timeIn(text: string, now: number): number {
  const [, count, unit = ''] = /^(\d+(?:\.\d+)?) ?([mhd])$/i.exec(text.trim()) ?? [];
  const time = count
    ? now - Number(count) * (UNIT_MS[unit.toLowerCase()] ?? 0)
    : /^\d{4}-\d\d-\d\d/.test(text)
      ? Date.parse(text)
      : NaN;
  if (!Number.isNaN(time)) return time;
  throw validationError(
    `since must be a time such as 2026-03-01T22:00:00Z, or an age such as 30m, 12h or 2d, not ${quoted(text)}.`,
  );
}

/** A new chat knows no session's name, and should not need a call to find it. */
function latestSession({ store }: Team): Session {
  const lastNews = ({ id, createdAt }: Session) =>
    Math.max(createdAt, ...store.agents.inSession(id).map(({ since }) => since));
  const [latest] = store.sessions.all().toSorted((a, b) => lastNews(b) - lastNews(a));
  if (latest) return latest;
  throw validationError('There are no sessions. Make one with create_session.');
}

export const reportTool = defineOperation({
  name: 'get_report',
  title: 'Report on a session',
  description:
    'Tells in one call what needs the user, what was completed, what is under way or blocked and why, what is left, and what it cost. Use it when a wait has ended, or to catch up in a new chat.',
  effect: 'reads',
  input: z.strictObject({
    session_id: sessionId.optional().describe('Default: the one that was active last'),
    since: z
      .string()
      .max(100)
      .optional()
      .describe('Only what was completed since this ISO time, or within an age such as 12h'),
    offset,
  }),
  returns:
    '`session_name`, `goal`, `bases` (the branches that its agents merge into), `check_command`, `require_review`, `needs_you`, `completed`, `in_progress`, `blocked`, `remaining`, `agents`, `task_counts`, `cost_usd`, `budget_usd`, `other_sessions` and `next_offset`. [Teams](teams.md#the-report) has their fields',
  command: { words: 'report', positionals: ['session_id'], examples: ['', 'shop --since 12h'] },
  async run(team, input, call) {
    const { store, engine, clock } = team;
    const since = input.since === undefined ? null : timeIn(input.since, clock.now());
    await Promise.all([engine.processes.verify(call.deadline), engine.links.firstContact(call.deadline)]);
    const session = input.session_id === undefined ? latestSession(team) : findSession(team, input.session_id);
    const tasks = store.tasks.all(session.id);
    const withStatus = (...statuses: Task['status'][]) => tasks.filter(({ status }) => statuses.includes(status));
    // One that was imported as complete is nobody's work here.
    const done = withStatus('COMPLETE')
      .filter(({ finishedAt, summary }) =>
        since === null ? finishedAt !== undefined || summary !== null : (finishedAt ?? 0) >= since,
      )
      .toSorted((a, b) => (a.finishedAt ?? 0) - (b.finishedAt ?? 0));
    const completed = pageOfList(done, input.offset, CHARACTERS.completed, (task) => completedView(team, task));
    const cut: string[] = [];
    const listed = <Item, View>(name: string, items: Item[], view: (item: Item) => View): View[] => {
      const page = pageOfList(items, 0, CHARACTERS.other, view);
      if (page.nextOffset !== null)
        cut.push(
          `${name} has the first ${page.nextOffset} of ${items.length}. list_tasks and get_session_status have all.`,
        );
      return page.content;
    };
    return {
      session_name: session.name,
      goal: session.goal,
      bases: [...new Set(store.agents.inSession(session.id).flatMap(({ worktree }) => worktree?.base ?? []))],
      check_command: session.checkCommand,
      require_review: session.requireReview,
      needs_you: listed('needs_you', needsOf(team, session, tasks), (each) => each),
      completed: completed.content,
      in_progress: listed('in_progress', withStatus('IN_PROGRESS', 'REVIEW'), (task) => underWayView(team, task)),
      blocked: listed('blocked', withStatus('BLOCKED'), (task) => ({ ...costedView(team, task), note: task.note })),
      remaining: listed('remaining', withStatus('NOT_STARTED'), (task) => remainingView(team, task)),
      agents: listed('agents', agentRows(team, session), (each) => each),
      task_counts: store.tasks.counts(session.id),
      cost_usd: inDollars(store.costs.total(session.id)),
      budget_usd: session.budgetUsd,
      other_sessions: store.sessions.all().flatMap(({ id, name }) => (id === session.id ? [] : name)),
      warnings: cut,
      next_offset: completed.nextOffset,
    };
  },
});

const costedView = ({ store }: Team, { sessionId: session, id, title, assignee }: Task) => ({
  task_id: id,
  title,
  agent_name: assignee,
  cost_usd: inDollars(store.costs.ofTask(session, id)),
});

function completedView(team: Team, task: Task) {
  const merge = team.store.submissions.get(task.submissionId)?.merge;
  return {
    ...costedView(team, task),
    summary: task.summary,
    commit: merge?.state === 'merged' && !merge.wasEmpty ? merge.commit : null,
    changed_nothing: merge?.state === 'merged' && merge.wasEmpty ? true : null,
    rounds: task.rounds ?? null,
    finished_at: task.finishedAt === undefined ? null : isoTime(task.finishedAt),
  };
}

function underWayView(team: Team, task: Task) {
  const submission = team.store.submissions.get(task.submissionId);
  const {
    state = null,
    error = null,
    pull_request_url: url = null,
    waiting_for: reason = null,
  } = submission ? submissionView(team, submission) : {};
  return {
    ...costedView(team, task),
    status: task.status,
    submission_state: state,
    pull_request_url: url,
    detail: error ?? reason,
  };
}

function remainingView(team: Team, task: Task) {
  const waitingFor = unfinishedDependencies(team, task);
  const stuckOn = waitingFor.filter((id) =>
    ['BLOCKED', 'CANCELLED', undefined].includes(team.store.tasks.get(task.sessionId, id)?.status),
  );
  return { task_id: task.id, title: task.title, waiting_for: waitingFor, stuck_on: stuckOn };
}

function agentRows({ store }: Team, { id: session }: Session) {
  const present = store.agents.inSession(session);
  const deleted = store.costs.byAgent(session).filter(({ id }) => !store.agents.get(id));
  return [
    ...present.map((agent) => ({
      agent_name: agent.name,
      role: agent.role,
      state: stateWords(shownState(agent)),
      cost_usd: inDollars(agent.costUsd),
    })),
    ...deleted.map(({ name, usd }) => ({ agent_name: name, role: null, state: 'deleted', cost_usd: inDollars(usd) })),
  ];
}
