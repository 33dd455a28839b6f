import { needsSomeone } from '../../src/core/agent/status.ts';
import { readDraft, saveDraft } from './drafts.ts';
import { Shared } from './shared.ts';
import type { AgentState, SessionState, SubmissionRow, TeamState, WholeRequest } from './team.ts';

export type WaitingTask = SessionState['waiting_tasks'][number];

export type Need = { key: string; session: SessionState } & (
  | { type: 'request'; agent: AgentState; request: WholeRequest }
  | { type: 'agent'; agent: AgentState }
  | { type: 'failure'; agent: AgentState; error: string }
  | { type: 'budget'; agent: undefined }
  | { type: 'task'; agent: AgentState | undefined; task: WaitingTask }
  | { type: 'landing'; agent: undefined; submission: SubmissionRow }
);

const dismissed = new Shared(readDraft<string[]>('dismissed') ?? []);

export function dismissNeed({ key }: Need): void {
  dismissed.set([...dismissed.value.slice(-200), key]);
  saveDraft('dismissed', dismissed.value);
}

function isStuck(agent: AgentState): boolean {
  // The session's budget has one card for all its agents.
  if (agent.request_ids.length > 0 || (agent.over_budget === 'session' && agent.status !== 'ERROR')) return false;
  const hasWork = agent.queued_messages > 0 || agent.over_budget !== null;
  return needsSomeone(agent, 0) || agent.is_stalled || (agent.status === 'STOPPED' && hasWork);
}

function needsIn(session: SessionState): Need[] {
  const { agents, session_id: id } = session;
  const needs: Need[] = [];
  if (agents.some((agent) => agent.over_budget === 'session'))
    needs.push({ type: 'budget', key: id, session, agent: undefined });
  for (const agent of agents) {
    const failure = agent.last_failure;
    if (isStuck(agent)) needs.push({ type: 'agent', key: agent.agent_id, session, agent });
    else if (failure) needs.push({ type: 'failure', key: failure.message_id, session, agent, error: failure.error });
  }
  for (const task of session.waiting_tasks) {
    const agent = agents.find((each) => each.task_id === task.task_id);
    needs.push({ type: 'task', key: `${id} ${task.task_id}`, session, task, agent });
  }
  for (const submission of session.submissions)
    if (submission.needs_person && (submission.state !== 'in_review' || !submission.task_id))
      needs.push({ type: 'landing', key: submission.submission_id, session, submission, agent: undefined });
  return needs;
}

/** Requests come first, the oldest on top, so that a new one moves no button of another. */
export function useNeeds(team: TeamState | null): Need[] {
  const hidden = dismissed.use();
  if (!team) return [];
  const asked = team.sessions.flatMap((session) =>
    session.agents.flatMap((agent) =>
      agent.request_ids
        .flatMap((id) => team.requests.get(id) ?? [])
        .map((request) => ({ type: 'request' as const, key: request.request_id, session, agent, request })),
    ),
  );
  return [
    ...asked.toSorted((a, b) => a.request.opened_at.localeCompare(b.request.opened_at)),
    ...team.sessions.flatMap(needsIn).filter(({ key }) => !hidden.includes(key)),
  ];
}
