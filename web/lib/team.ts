import { useEffect, useState } from 'preact/hooks';
import { needsSomeone } from '../../src/core/agent/status.ts';
import type { AgentState, SessionState, StateUpdate, WholeRequest } from '../../src/daemon/dashboard/state.ts';
import { follow, type Connection } from './api.ts';

export type { AgentState, SessionState, WholeRequest };
export type WaitingTask = SessionState['waiting_tasks'][number];

export interface TeamState {
  sessions: SessionState[];
  hosts: string[];
  warnings: string[];
  requests: ReadonlyMap<string, WholeRequest>;
}

export type Need = { key: string; session: SessionState } & (
  | { type: 'request'; agent: AgentState; request: WholeRequest }
  | { type: 'agent'; agent: AgentState }
  | { type: 'task'; agent: AgentState | undefined; task: WaitingTask }
);

export function useTeam(): { team: TeamState | null; connection: Connection } {
  const [team, setTeam] = useState<TeamState | null>(null);
  const [connection, setConnection] = useState<Connection>('connecting');
  useEffect(() => {
    let requests = new Map<string, WholeRequest>();
    let build: number | undefined;
    const apply = ({
      sessions,
      hosts,
      system_warnings: warnings,
      new_requests: added,
      built_at: builtAt,
    }: StateUpdate) => {
      if ((build ??= builtAt) !== builtAt) return location.reload();
      const open = new Set(sessions.flatMap(({ agents }) => agents.flatMap((agent) => agent.request_ids)));
      const kept = [...requests.values(), ...added].filter((request) => open.has(request.request_id));
      requests = new Map(kept.map((request) => [request.request_id, request]));
      setTeam({ sessions, hosts, warnings, requests });
      setConnection('live');
    };
    return follow('events', apply, setConnection);
  }, []);
  return { team, connection };
}

const isStuck = (agent: AgentState): boolean => agent.request_ids.length === 0 && needsSomeone(agent, 0);

/** Requests come first, the oldest on top, so that a new one moves no button of another. */
export function needsOf({ sessions, requests }: TeamState): Need[] {
  const agents = sessions.flatMap((session) => session.agents.map((agent) => ({ session, agent })));
  const asked = agents.flatMap((owner) =>
    owner.agent.request_ids
      .flatMap((id) => requests.get(id) ?? [])
      .map((request) => ({ ...owner, type: 'request' as const, key: request.request_id, request })),
  );
  return [
    ...asked.toSorted((a, b) => a.request.opened_at.localeCompare(b.request.opened_at)),
    ...agents
      .filter(({ agent }) => isStuck(agent))
      .map((owner) => ({ ...owner, type: 'agent' as const, key: owner.agent.agent_id })),
    ...sessions.flatMap((session) =>
      session.waiting_tasks.map((task) => ({
        type: 'task' as const,
        key: `${session.session_id} ${task.task_id}`,
        session,
        task,
        agent: session.agents.find((agent) => agent.task_id === task.task_id),
      })),
    ),
  ];
}

export const agentLink = (name: string, tab = 'conversation'): string => `#/agent/${name}/${tab}`;
