// What the user's settings let a caller do. Each check throws a SecurityError.
import { realpathSync } from 'node:fs';
import type { ClaudeConfig } from '../core/agent/agent.ts';
import type { Answer, Request } from '../core/agent/request.ts';
import { securityError } from '../core/errors.ts';
import {
  checkClaudeConfig,
  checkLevel,
  grantIn,
  isApproval,
  isAtLeast,
  isWithin,
  type SecurityLevel,
} from '../core/security.ts';
import type { Session } from '../core/session.ts';
import { expandHome } from '../settings/paths.ts';
import type { Call } from './call.ts';
import type { Team } from './team.ts';

/** Before an agent is launched with these options. */
export function checkLaunch(team: Team, call: Call, session: Session, config: ClaudeConfig): void {
  checkLevel(session.securityLevel, team.settings.current().min_security_level);
  checkWithinRoots(team, session, session.rootPath);
  checkClaudeConfig(config, session.securityLevel);
  const grant = grantIn(config, session.securityLevel);
  if (grant) checkMayApprove(team, call, `pass ${grant}`, 'Leave it out, or ask them to use the command line.');
}

/** Before options that an agent already has are replaced. */
export function checkRelaxation(team: Team, call: Call, before: ClaudeConfig, after: ClaudeConfig): void {
  const dropsRule = before.disallowed_tools?.some((rule) => !after.disallowed_tools?.includes(rule));
  const leavesPlan = before.permission_mode === 'plan' && after.permission_mode !== 'plan';
  if (dropsRule || leavesPlan) checkMayApprove(team, call, 'lift a restriction', 'Ask them to use the command line.');
}

/** Before taking a command that Muster would run itself, outside any sandbox. `argument` names it. */
export function checkMayPassCommand(team: Team, call: Call, level: SecurityLevel, argument: string): void {
  if (isAtLeast(level, 'HIGH')) {
    throw securityError(`${argument} would run outside the sandbox, which level ${level} forbids. Leave it out.`);
  }
  checkMayApprove(team, call, `pass ${argument}`, 'Leave it out, or ask them to use the command line.');
}

export function checkAnswer(team: Team, call: Call, { onScreen }: Request, answer: Answer): void {
  // An MCP server's form may well be how it asks for leave to act.
  const fillsForm = onScreen?.elicitation && answer.type === 'answers';
  if (!isApproval(answer) && !fillsForm) return;
  checkMayApprove(
    team,
    call,
    'allow this',
    "Refuse it, or ask them to answer in the agent's tab or with `muster respond`.",
  );
}

/** Before a file or folder is used for a session or an import. A path on another host has its links resolved already. */
export function checkWithinRoots({ settings, hosts }: Team, place: Pick<Session, 'host'>, path: string): void {
  const roots = settings.current().allowed_roots;
  if (!roots) return;
  const resolved = place.host === null ? realPath : (given: string) => given;
  const real = resolved(path);
  const realRoots = roots.flatMap((root) => resolved(expandHome(root, hosts.runner(place).machine.home)) ?? []);
  if (real && realRoots.some((root) => isWithin(real, root))) return;
  throw securityError(
    `${real ?? path} is not within allowed_roots (${roots.join(', ') || 'an empty list'}). ` +
      'Use a path within them; only the user can add one, in config.json.',
  );
}

function checkMayApprove({ settings }: Team, { caller }: Call, act: string, nextStep: string): void {
  if (caller !== 'mcp' || settings.current().approvals !== 'person') return;
  throw securityError(`approvals is "person" in config.json, so only the user can ${act}. ${nextStep}`);
}

function realPath(path: string): string | null {
  try {
    return realpathSync.native(path);
  } catch {
    return null;
  }
}
