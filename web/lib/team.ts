import { useEffect, useState } from 'preact/hooks';
import type { StateUpdate, WholeRequest } from '../../src/operations/page/state.ts';
import { shell, type Connection } from './shell.ts';

export type { AgentState, SessionState, SubmissionRow, WholeRequest } from '../../src/operations/page/state.ts';

export type TeamState = Omit<StateUpdate, 'new_requests'> & { requests: ReadonlyMap<string, WholeRequest> };

export interface LiveTeam {
  team: TeamState | null;
  connection: Connection;
}

export function useTeam(): LiveTeam {
  const [team, setTeam] = useState<TeamState | null>(null);
  const [connection, setConnection] = useState<Connection>('connecting');
  useEffect(() => {
    let requests = new Map<string, WholeRequest>();
    let build: number | undefined;
    const apply = ({ new_requests: added, ...state }: StateUpdate) => {
      if ((build ??= state.built_at) !== state.built_at) shell.onUpgrade();
      build = state.built_at;
      const open = new Set(state.sessions.flatMap(({ agents }) => agents.flatMap((agent) => agent.request_ids)));
      const kept = [...requests.values(), ...added].filter((request) => open.has(request.request_id));
      requests = new Map(kept.map((request) => [request.request_id, request]));
      setTeam({ ...state, requests });
      setConnection('live');
    };
    return shell.followTeam(apply, setConnection);
  }, []);
  return { team, connection };
}
