import * as z from 'zod';
import type { Agent } from '../core/agent/agent.ts';
import { shownState } from '../core/agent/state.ts';
import { needsSomeone } from '../core/agent/status.ts';
import { LIMITS } from '../core/limits.ts';
import type { Session } from '../core/session.ts';
import { pageOfList } from '../core/text.ts';
import { findSession } from '../engine/lookups.ts';
import { rolesIn, teamsIn } from '../settings/teams.ts';
import { noteShown } from './actions/merge-progress.ts';
import { offset, sessionId } from './arguments.ts';
import { defineOperation } from './operation.ts';
import type { Team } from './team.ts';
import { agentView, sessionView } from './views.ts';

export const statusTool = defineOperation({
  name: 'get_session_status',
  title: 'Show sessions and agents',
  description:
    'Lists sessions with their agents: status, activity, open requests, queue, last reply and cost. Those that need someone come first. ' +
    'It also names the roles and teams. To wait for a change, use wait_for_agents instead of calling this again.',
  effect: 'reads',
  input: z.strictObject({ session_id: sessionId.optional().describe("A session's id or name. Default: all"), offset }),
  returns:
    '`sessions`, each with its `agents` (Agent), `task_counts` by status and up to 10 `blocked_tasks` (`list_tasks` has all); the names of the `hosts`, `clusters`, `roles` and `teams`; `dashboard` and `next_offset`',
  command: { words: 'status', positionals: ['session_id'], examples: ['', 'shop --json'] },
  async run(team, input, call) {
    const { processes, terminals, links, memory, tabs } = team.engine;
    const { deadline } = call;
    await Promise.all([terminals.refresh(deadline), processes.verify(deadline), links.firstContact(deadline)]);
    const sessions = input.session_id === undefined ? team.store.sessions.all() : [findSession(team, input.session_id)];
    const running = team.store.agents.all();
    await Promise.all([memory.prepare(running), tabs.refresh(running)]);
    const rows = rowsOf(team, sessions);
    const page = pageOfList(rows, input.offset, LIMITS.resultCharacters, ({ session, agent }, index) => ({
      // Counted with every row that starts a session, and shown once.
      session: index === 0 || rows[input.offset + index - 1]?.session !== session ? sessionView(team, session) : null,
      agent: agent && agentView(team, agent),
    }));
    const shown: (ReturnType<typeof sessionView> & { agents: ReturnType<typeof agentView>[] })[] = [];
    for (const { session, agent } of page.content) {
      if (session) shown.push({ ...session, agents: [] });
      if (agent) shown.at(-1)?.agents.push(agent);
    }
    noteShown(
      team,
      shown.flatMap(({ agents }) => agents),
      call.caller,
    );
    const settings = team.settings.current();
    return {
      sessions: shown,
      next_offset: page.nextOffset,
      hosts: Object.keys(settings.hosts),
      clusters: Object.keys(settings.clusters),
      roles: Object.keys(rolesIn(settings)),
      teams: Object.keys(teamsIn(settings)),
      dashboard: 'The user can watch and answer agents live by running: muster dashboard',
    };
  },
});

/** One row for each agent, and one for a session that has none. */
function rowsOf({ store }: Team, sessions: Session[]): { session: Session; agent: Agent | null }[] {
  const agents = store.agents.all();
  const needy = new Set(agents.filter((agent) => needsSomeone(shownState(agent), agent.requests.length)));
  return sessions
    .map((session) => {
      const own = agents.filter((agent) => agent.sessionId === session.id);
      return {
        session,
        agents: own.toSorted((a, b) => Number(needy.has(b)) - Number(needy.has(a))),
        needy: own.some((agent) => needy.has(agent)) || Boolean(store.tasks.counts(session.id).BLOCKED),
      };
    })
    .toSorted((a, b) => Number(b.needy) - Number(a.needy))
    .flatMap(({ session, agents: own }) => (own.length > 0 ? own : [null]).map((agent) => ({ session, agent })));
}
