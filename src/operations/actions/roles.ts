// From a role and a caller's arguments to all that an agent is made with.
import type { ProgramOptions } from '../../core/agent/options.ts';
import type { AgentArguments } from '../../core/arguments.ts';
import { securityError, validationError } from '../../core/errors.ts';
import { isAtLeast } from '../../core/security.ts';
import type { Session } from '../../core/session.ts';
import { BUILT_IN_ROLES, findRole, type Role } from '../../settings/teams.ts';
import type { Call } from '../call.ts';
import type { Team } from '../team.ts';
import { placeNamed } from './placing.ts';
import { checkLaunch, checkMayApprove, checkRelaxation, mayApprove } from './policy.ts';

export interface AgentOrder extends AgentArguments {
  role: string | null;
  claude_config: ProgramOptions;
  allow_check?: boolean | undefined;
  name?: string | undefined;
  /** The transcript of a conversation to fork. */
  forkOf?: string | undefined;
}

/** What a role in config.json grants is the user's own word, so only what the caller adds or drops needs approval. */
export function orderFor(
  team: Team,
  call: Call,
  session: Session,
  roleName: string | undefined,
  given: AgentArguments,
): AgentOrder {
  const [role, saved] = roleName === undefined ? [null, {}] : findRole(team.settings.current(), roleName);
  const { mcp_servers: servers, add_dirs: folders, min_security_level: lowest, ...preset }: Role = saved;
  const level = session.securityLevel;
  if ((servers ?? folders) && isAtLeast(level, 'HIGH'))
    throw securityError(
      `The role ${role} has MCP servers or more folders, which level ${level} forbids. Use another role.`,
    );
  if (lowest && !isAtLeast(level, lowest))
    throw securityError(`The role ${role} needs level ${lowest}, and this session is at ${level}. Use another role.`);
  if (preset.worktree && given.worktree === false)
    checkMayApprove(team, call, "do without a role's worktree", 'Leave worktree out.');
  // A confined agent needs no grants, and where only the user may approve, a built-in role asks as any agent does.
  const hasUsualGrants =
    Object.values<Role>(BUILT_IN_ROLES).includes(saved) && !isAtLeast(level, 'HIGH') && mayApprove(team, call);
  const usual = hasUsualGrants && preset.take_tasks ? { allowed_tools: [...team.rules.workerRules] } : {};
  const before = { ...usual, ...preset.claude_config };
  const options = { ...before, ...given.claude_config };
  checkLaunch(team, call, session, given.claude_config ?? {});
  team.rules.checkOptions(options, level);
  checkRelaxation(team, call, before, options);
  const asked = { allow_check: hasUsualGrants, ...preset, ...given, role, claude_config: options };
  const host = placeNamed(team, session, asked.host);
  if (host && asked.worktree === false)
    throw validationError(`An agent on ${host} works in a clone there, so it has a worktree. Leave worktree out.`);
  const order = { ...asked, host, worktree: Boolean(host) || asked.worktree };
  if (order.base !== undefined && !order.worktree) throw validationError('base goes with worktree: true.');
  if (order.take_reviews && !order.worktree) throw validationError('take_reviews goes with worktree: true.');
  return order;
}
