import { isDeepStrictEqual } from 'node:util';
import type { Agent } from '../../core/agent/agent.ts';
import { validationError } from '../../core/errors.ts';
import { hostName } from '../../core/placement.ts';
import { isAtLeast } from '../../core/security.ts';
import type { Session } from '../../core/session.ts';
import { rolesIn, type Role, type SavedTeam } from '../../settings/teams.ts';
import { withoutEmpty } from '../brief-results.ts';
import { isHeadless } from '../headless.ts';
import type { Team } from '../team.ts';
import { settingsOf } from './session-settings.ts';

/** What is off or empty is left out, as a person would write it. */
const tidy = <Entry extends object>(entry: Entry): Entry =>
  withoutEmpty(Object.fromEntries(Object.entries(entry).filter(([, value]) => value !== false))) as Entry;

function roleOf(team: Team, { securityLevel, host }: Session, agent: Agent, known: Record<string, Role>): Role {
  const earlier = agent.role === null ? undefined : known[agent.role];
  return tidy({
    specialization: agent.specialization ?? undefined,
    system_prompt_suffix: team.store.notes.get(agent.id, 'prompt_suffix'),
    claude_config: agent.options,
    budget_usd: agent.budgetUsd ?? undefined,
    worktree: agent.worktree !== null,
    // A team is for any repository, so a branch is kept only where a role named it.
    base: earlier?.base,
    take_tasks: agent.takeTasks,
    take_reviews: agent.takeReviews,
    allow_check: agent.mayRunCheck,
    fresh_context: agent.freshContext,
    host: agent.host && agent.host !== host ? hostName(agent.host) : undefined,
    headless: isHeadless(agent),
    // What it may do in a sandbox, it should not outside one.
    min_security_level: isAtLeast(securityLevel, 'HIGH') ? securityLevel : undefined,
    mcp_servers: earlier?.mcp_servers,
    add_dirs: earlier?.add_dirs,
  });
}

/** No role that is there is changed, since other teams may use it. */
export async function saveTeam(team: Team, session: Session, name: string, { force }: { force: boolean }) {
  const settings = team.settings.current();
  const known = rolesIn(settings);
  const roles: Record<string, Role> = {};
  const agents: Record<string, number> = {};
  for (const agent of team.store.agents.inSession(session.id)) {
    const role = roleOf(team, session, agent, known);
    const all = { ...settings.roles, ...roles };
    let roleName = Object.keys(all).find((other) => isDeepStrictEqual(tidy(all[other] ?? {}), role));
    const stem = `${name.slice(0, 50)}-${agent.takeReviews ? 'reviewer' : agent.takeTasks ? 'worker' : 'agent'}`;
    for (let number = 1; roleName === undefined; number++) {
      const candidate = number === 1 ? stem : `${stem}-${number}`;
      if (!Object.hasOwn(all, candidate)) roles[(roleName = candidate)] = role;
    }
    agents[roleName] = (agents[roleName] ?? 0) + 1;
  }
  const { securityLevel, host, remote } = session;
  const saved: SavedTeam = {
    ...tidy({
      root_path: settings.teams[name]?.root_path,
      session_name: settings.teams[name]?.session_name,
      ...settingsOf(session),
      landing: remote ? ('pull_request' as const) : undefined,
      security_level: securityLevel === 'MEDIUM' ? undefined : securityLevel,
      host: host ?? undefined,
    }),
    agents,
  };
  if (!force && Object.hasOwn(settings.teams, name) && !isDeepStrictEqual(settings.teams[name], saved))
    throw validationError(
      `config.json has another team named ${name}. Choose another name, or pass force to replace it.`,
    );
  await team.settings.save([
    ...Object.entries(roles).map(([key, role]) => ({ path: ['roles', key], value: role })),
    { path: ['teams', name], value: saved },
  ]);
  return { agents, newRoles: Object.keys(roles) };
}
