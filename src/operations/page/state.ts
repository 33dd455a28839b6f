// What the dashboard and the view in the chat keep up to date by themselves. They ask for all else.
import { runOf, type Agent } from '../../core/agent/agent.ts';
import { isOverBudget } from '../../core/agent/hold.ts';
import type { Request } from '../../core/agent/request.ts';
import { activityOf } from '../../core/agent/state.ts';
import type { Session } from '../../core/session.ts';
import { isOpen, isStalled, type Submission } from '../../core/submission/submission.ts';
import { isoTime, startOf } from '../../core/text.ts';
import { rolesIn, teamsIn } from '../../settings/teams.ts';
import { pullNeedsPerson } from '../needs.ts';
import { awaitsCaller, submissionView } from '../submission-views.ts';
import { systemWarnings } from '../system-warnings.ts';
import { taskView } from '../task-views.ts';
import type { Team } from '../team.ts';
import { agentView, contentOf, sessionView } from '../views.ts';

const WAITING_TASKS = 50;
const OPEN_SUBMISSIONS = 200;
const ERROR_CHARACTERS = 600;

const wholeRequest = ({ rules }: Team, request: Request) => ({
  request_id: request.id,
  opened_at: isoTime(request.openedAt),
  grants: rules.grantsOf(request.subject),
  session_rules: rules.rulesFor(request.subject),
  ...contentOf(request),
});

/** A turn that failed, if nothing has happened since. */
function lastFailureOf({ store }: Team, agent: Agent) {
  const isIdle = activityOf(agent) === 'idle';
  const last = isIdle ? store.messages.lastEnded(agent.id, agent.conversation?.startedTick ?? 0) : undefined;
  if (last?.stage !== 'failed') return null;
  return { message_id: last.id, error: startOf(last.error ?? '', ERROR_CHARACTERS) };
}

function agentState(team: Team, agent: Agent) {
  // The view's requests may be cut, and nobody must approve from those.
  const { requests: _, ...view } = agentView(team, agent);
  return {
    ...view,
    request_ids: agent.requests.map(({ id }) => id),
    task_title: team.store.tasks.heldBy(agent.id)?.title ?? null,
    open_dialog: runOf(agent)?.live.dialog ?? null,
    notices: Object.values(agent.warnings),
    over_budget: agent.isSessionOverBudget ? ('session' as const) : isOverBudget(agent) ? ('own' as const) : null,
    is_stalled: agent.isStalled,
    last_failure: lastFailureOf(team, agent),
    revision: Math.max(team.changes.revisionOf(agent.id), team.changes.revisionOf(agent.sessionId)),
  };
}

/** A merge that was called off has not failed. */
export const failureOf = ({ merge, error }: Submission) => (merge && 'error' in merge && error !== null ? merge : null);

export function submissionState(team: Team, submission: Submission) {
  const { tasks, pulls } = team.store;
  const { sessionId, taskId, state, delay } = submission;
  const pull = state === 'published' ? pulls.openFor(sessionId, taskId) : undefined;
  const { reviews: _, ...view } = submissionView(team, submission);
  return {
    ...view,
    task_id: taskId,
    title: taskId && (tasks.get(sessionId, taskId)?.title ?? null),
    agent_name: submission.agentName,
    base: submission.worktree.base,
    verdict: submission.reviews.at(-1)?.verdict ?? null,
    failure: failureOf(submission)?.state ?? null,
    delay: delay && startOf(delay.error, ERROR_CHARACTERS),
    is_stalled: isStalled(submission),
    may_merge: submission.mayMerge !== null,
    ci: pull?.checks ?? null,
    needs_person: pull ? pullNeedsPerson(submission, pull) : awaitsCaller(team, submission) || isStalled(submission),
  };
}

function sessionState(team: Team, session: Session, agents: Agent[]) {
  const { tasks, submissions } = team.store;
  const inReview = tasks.withStatus(session.id, 'REVIEW', WAITING_TASKS).filter(({ awaitsCheck, submissionId }) => {
    const submission = submissions.get(submissionId);
    return submission && isOpen(submission) ? awaitsCaller(team, submission) : !awaitsCheck;
  });
  const open = submissions.activeIn(session.id).filter((submission) => isOpen(submission));
  return {
    ...sessionView(team, session),
    agents: agents.map((agent) => agentState(team, agent)),
    waiting_tasks: [...inReview, ...tasks.withStatus(session.id, 'BLOCKED', WAITING_TASKS)].map((task) => ({
      ...taskView(team, task),
      summary: task.summary,
      was_taken: task.takenAt !== undefined,
    })),
    submissions: open.slice(0, OPEN_SUBMISSIONS).map((submission) => submissionState(team, submission)),
    revision: team.changes.revisionOf(session.id),
  };
}

/** A request can be megabytes long and never changes, so one that the page knows is left out. */
export function stateUpdate(team: Team, knownRequests: ReadonlySet<string>) {
  const agents = team.store.agents.all();
  const settings = team.settings.lastGood();
  const sessions = team.store.sessions.all().map((session) => {
    const own = agents.filter(({ sessionId }) => sessionId === session.id);
    return sessionState(team, session, own);
  });
  return {
    built_at: team.daemon.builtAt,
    revision: team.changes.revision,
    sessions,
    hosts: Object.keys(settings.hosts),
    clusters: Object.keys(settings.clusters),
    roles: Object.keys(rolesIn(settings)),
    teams: Object.entries(teamsIn(settings)).map(([name, { agents: counts, root_path: folder = null }]) => ({
      name,
      agents: counts,
      root_path: folder,
    })),
    trusts_chat_view: settings.trust_chat_view,
    system_warnings: systemWarnings(team),
    new_requests: agents
      .flatMap(({ requests }) => requests)
      .filter(({ id }) => !knownRequests.has(id))
      .map((request) => wholeRequest(team, request)),
  };
}

export type StateUpdate = ReturnType<typeof stateUpdate>;
export type SessionState = ReturnType<typeof sessionState>;
export type AgentState = ReturnType<typeof agentState>;
export type SubmissionRow = ReturnType<typeof submissionState>;
export type WholeRequest = ReturnType<typeof wholeRequest>;
