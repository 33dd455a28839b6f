import { BUILD } from '../../client/build.ts';
import { runOf, type Agent } from '../../core/agent/agent.ts';
import type { Request } from '../../core/agent/request.ts';
import type { Session } from '../../core/session.ts';
import { isOpen } from '../../core/submission/submission.ts';
import { isoTime } from '../../core/text.ts';
import { awaitsCaller } from '../../operations/submission-views.ts';
import { systemWarnings } from '../../operations/system-warnings.ts';
import { taskView } from '../../operations/task-views.ts';
import type { Team } from '../../operations/team.ts';
import { agentView, contentOf, sessionView } from '../../operations/views.ts';

const WAITING_TASKS = 50;

/** When an agent or a session last changed, which tells the page to read its details again. */
type RevisionOf = (id: string) => number;

const wholeRequest = ({ rules }: Team, request: Request) => ({
  request_id: request.id,
  opened_at: isoTime(request.openedAt),
  grants: rules.grantsOf(request.subject),
  ...contentOf(request),
});

function agentState(team: Team, agent: Agent, revisionOf: RevisionOf) {
  // The view's requests may be cut, and nobody must approve from those.
  const { requests: _, ...view } = agentView(team, agent);
  return {
    ...view,
    request_ids: agent.requests.map(({ id }) => id),
    task_title: team.store.tasks.heldBy(agent.id)?.title ?? null,
    open_dialog: runOf(agent)?.live.dialog ?? null,
    notices: Object.values(agent.warnings),
    revision: revisionOf(agent.id),
  };
}

function sessionState(team: Team, session: Session, agents: Agent[], revisionOf: RevisionOf) {
  const { tasks, submissions } = team.store;
  const inReview = tasks.withStatus(session.id, 'REVIEW', WAITING_TASKS).filter(({ awaitsCheck, submissionId }) => {
    const submission = submissions.get(submissionId);
    return submission && isOpen(submission) ? awaitsCaller(team, submission) : !awaitsCheck;
  });
  return {
    ...sessionView(team, session),
    agents: agents.map((agent) => agentState(team, agent, revisionOf)),
    waiting_tasks: [...inReview, ...tasks.withStatus(session.id, 'BLOCKED', WAITING_TASKS)].map((task) => ({
      ...taskView(team, task),
      summary: task.summary,
    })),
    revision: revisionOf(session.id),
  };
}

/** A request can be megabytes long and never changes, so one that the page knows is left out. */
export function stateUpdate(team: Team, revisionOf: RevisionOf, knownRequests: ReadonlySet<string>) {
  const agents = team.store.agents.all();
  const sessions = team.store.sessions.all().map((session) => {
    const own = agents.filter(({ sessionId }) => sessionId === session.id);
    return sessionState(team, session, own, revisionOf);
  });
  const unknown = sessions
    .flatMap((session) => session.agents.flatMap((agent) => agent.request_ids))
    .filter((id) => !knownRequests.has(id));
  const requests = unknown
    .flatMap((id) => team.store.requests.get(id) ?? [])
    .map((request) => wholeRequest(team, request));
  return {
    built_at: BUILD.builtAt,
    sessions,
    hosts: Object.keys(team.settings.lastGood().hosts),
    system_warnings: systemWarnings(team),
    new_requests: requests,
  };
}

export type StateUpdate = ReturnType<typeof stateUpdate>;
export type SessionState = ReturnType<typeof sessionState>;
export type AgentState = ReturnType<typeof agentState>;
export type WholeRequest = ReturnType<typeof wholeRequest>;

export interface ScreenFrame {
  /** With its colours as escape sequences. Null while the agent has no terminal. */
  screen: string | null;
}
