// What in a session waits for the user, each with the step that would move it on.
import type { Agent } from '../core/agent/agent.ts';
import { heldReason } from '../core/agent/hold.ts';
import { activityOf, shownState, staysStopped } from '../core/agent/state.ts';
import type { PullRequest } from '../core/forge/pull-request.ts';
import type { Session } from '../core/session.ts';
import { isStalled, nameOf, STALLED_FAILURES, type Submission } from '../core/submission/submission.ts';
import type { Task } from '../core/task/task.ts';
import { counted, startOf } from '../core/text.ts';
import { idleTaskWarning } from './agent-warnings.ts';
import { strandedWarnings } from './board/adding.ts';
import { unattendedWarnings } from './board/unattended.ts';
import { awaitsCaller } from './submission-views.ts';
import type { Team } from './team.ts';
import { obstacleOf, requestView, shownError, type RequestView } from './views.ts';

const REQUEST_CHARACTERS = 1000;
const DETAIL_CHARACTERS = 600;

export interface Need {
  kind: 'request' | 'agent' | 'budget' | 'review' | 'pull_request' | 'merge' | 'tasks';
  agent_name: string | null;
  task_id: string | null;
  what: string;
  request: RequestView | null;
}

const need = (kind: Need['kind'], what: string, more: Partial<Need> = {}): Need => ({
  kind,
  agent_name: null,
  task_id: null,
  what: startOf(what, DETAIL_CHARACTERS),
  request: null,
  ...more,
});

export function needsOf(team: Team, session: Session, tasks: readonly Task[]): Need[] {
  const agents = team.store.agents.inSession(session.id);
  const blocked = tasks.filter(({ status }) => status === 'BLOCKED').length;
  return [
    ...agents.flatMap((agent) => needsOfAgent(team, agent)),
    ...(agents.some(({ isSessionOverBudget }) => isSessionOverBudget)
      ? [
          need(
            'budget',
            `The session has used its budget of $${session.budgetUsd}, so its agents are held. If the user agrees, raise budget_usd with update_session.`,
          ),
        ]
      : []),
    ...team.store.submissions.activeIn(session.id).flatMap((submission) => needOfSubmission(team, submission) ?? []),
    ...(blocked > 0
      ? [
          need(
            'tasks',
            `BLOCKED: ${counted(blocked, 'task')}. To answer one, use update_task with status IN_PROGRESS and a note.`,
          ),
        ]
      : []),
    ...[...strandedWarnings(team, tasks), ...unattendedWarnings(team, tasks)].map((what) => need('tasks', what)),
  ];
}

function needsOfAgent(team: Team, agent: Agent): Need[] {
  const { id, name, requests, inbox } = agent;
  const about = { agent_name: name, task_id: team.store.tasks.heldBy(id)?.id ?? null };
  if (requests.length > 0) {
    const ask = `${name} waits for an answer. Use respond_to_request.`;
    return requests.map((request) =>
      need('request', ask, { ...about, request: requestView(request, agent, REQUEST_CHARACTERS) }),
    );
  }
  const error = shownError(agent);
  if (error) return [need('agent', `${name} is ${shownState(agent).status}. ${error}`, about)];
  // An outage and a usage limit lift by themselves, and the session's budget is named once.
  const hold = activityOf(agent) === 'held' && heldReason(agent);
  const isWaitedOut = hold === 'outage' || hold === 'usage_limit' || (hold && agent.isSessionOverBudget);
  const obstacle = isWaitedOut ? null : obstacleOf(agent, staysStopped(agent) ? inbox.length : 0);
  const what = obstacle ?? (agent.isStalled ? agent.warnings.retry : null) ?? idleTaskWarning(team, agent);
  return what ? [need('agent', what, about)] : [];
}

function needOfSubmission(team: Team, submission: Submission): Need | null {
  const { sessionId, taskId, agentName, error, state } = submission;
  const about = { agent_name: agentName, task_id: taskId };
  if (isStalled(submission))
    return need('merge', `${nameOf(submission)} cannot land, and Muster keeps trying. ${error}`, about);
  if (awaitsCaller(team, submission))
    return need(
      'review',
      `${nameOf(submission)} waits for review_work, then merge_work or request_changes. ${error ?? ''}`.trim(),
      about,
    );
  const pull = state === 'published' && team.store.pulls.openFor(sessionId, taskId);
  if (!pull || !pullNeedsPerson(submission, pull)) return null;
  return need('pull_request', `${pull.link?.url} ${pull.trouble?.error ?? pull.waitingFor ?? 'It is open.'}`, about);
}

export const pullNeedsPerson = ({ mayMerge }: Submission, { trouble, needsPerson }: PullRequest): boolean =>
  !mayMerge || (trouble?.failures ?? 0) >= STALLED_FAILURES || needsPerson === true;
