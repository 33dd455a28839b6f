import * as z from 'zod';
import { shownState } from '../../core/agent/state.ts';
import { stateWords } from '../../core/agent/status.ts';
import { LIMITS } from '../../core/limits.ts';
import type { Session } from '../../core/session.ts';
import { inDollars, pageOfList } from '../../core/text.ts';
import { findSession } from '../../engine/lookups.ts';
import { identifier, offset } from '../arguments.ts';
import { needsOf } from '../needs.ts';
import { defineOperation } from '../operation.ts';
import type { Team } from '../team.ts';
import { stateUpdate } from './state.ts';

/** Nothing announces a change in memory, or in how long an agent has been silent. */
export const REFRESH_MS = 5000;
const LIST_CHARACTERS = 8000;

export const openDashboardTool = defineOperation({
  name: 'open_dashboard',
  title: 'Serve the dashboard',
  description: 'Starts serving the dashboard on loopback, unless it is served already.',
  effect: 'changes',
  forPeople: true,
  input: z.strictObject({}),
  returns: '`url`, which holds the token',
  run: async (team) => ({ url: await team.daemon.openDashboard(team) }),
});

export const showTeamTool = defineOperation({
  name: 'show_team',
  title: 'Show the team',
  description: 'Shows the user a live view of the team, in which they can answer agents. It also gives it as text.',
  effect: 'reads',
  input: z.strictObject({ session_id: identifier.optional().describe('Default: all'), offset }),
  returns:
    '`sessions`, each with `session_id`, `session_name`, `needs_you` (as in `get_report`), `agents` (`agent_name`, `state`, `task_id`), `agent_count`, `task_counts` and `cost_usd`; and `next_offset`',
  async run(team, input, call) {
    const { processes, links } = team.engine;
    await Promise.all([processes.verify(call.deadline), links.firstContact(call.deadline)]);
    const sessions = input.session_id === undefined ? team.store.sessions.all() : [findSession(team, input.session_id)];
    const page = pageOfList(sessions, input.offset, LIMITS.resultCharacters, (session) => summaryOf(team, session));
    return { sessions: page.content, next_offset: page.nextOffset };
  },
});

function summaryOf(team: Team, session: Session) {
  const { tasks, agents, costs } = team.store;
  const own = agents.inSession(session.id);
  return {
    session_id: session.id,
    session_name: session.name,
    needs_you: pageOfList(needsOf(team, session, tasks.all(session.id)), 0, LIST_CHARACTERS, (need) => need).content,
    agents: pageOfList(own, 0, LIST_CHARACTERS, (agent) => ({
      agent_name: agent.name,
      state: stateWords(shownState(agent)),
      task_id: tasks.heldBy(agent.id)?.id ?? null,
    })).content,
    agent_count: own.length,
    task_counts: tasks.counts(session.id),
    cost_usd: inDollars(costs.total(session.id)),
  };
}

export const readTeamTool = defineOperation({
  name: 'read_team',
  title: "Read the team's state",
  description: 'Gives what the view in the chat shows. With a revision, it first waits a few seconds for a change.',
  effect: 'reads',
  forPeople: true,
  inChat: true,
  input: z.strictObject({ revision: z.int().optional(), known_requests: z.array(identifier).max(10_000).default([]) }),
  returns: 'The state, with its `revision`',
  async run(team, { revision, known_requests: known }, call) {
    const { changes, engine, store } = team;
    await changes.untilAny(() => changes.revision !== revision, call.deadline.within(REFRESH_MS));
    if (changes.revision === revision || revision === undefined) await engine.memory.prepare(store.agents.all());
    return stateUpdate(team, new Set(known));
  },
});
