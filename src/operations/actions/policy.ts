// What the user's settings let a caller do. Each check throws a SecurityError.
import type { ProgramOptions } from '../../core/agent/options.ts';
import type { Answer, Request } from '../../core/agent/request.ts';
import { securityError } from '../../core/errors.ts';
import { checkLevel, isAtLeast, isWithin, type SecurityLevel } from '../../core/security.ts';
import type { Session } from '../../core/session.ts';
import type { Located } from '../../engine/sites.ts';
import { expandHome } from '../../settings/paths.ts';
import type { Call } from '../call.ts';
import type { Team } from '../team.ts';

/** Before an agent is launched with these options. */
export function checkLaunch(team: Team, call: Call, session: Session, config: ProgramOptions): void {
  checkLevel(session.securityLevel, team.settings.current().min_security_level);
  checkWithinRoots(team, session, session.rootPath);
  team.rules.checkOptions(config, session.securityLevel);
  const grant = team.rules.grantIn(config, session.securityLevel);
  if (grant) checkMayApprove(team, call, `pass ${grant}`, 'Leave it out, or ask them to use the command line.');
}

/** Before options that an agent already has are replaced. */
export function checkRelaxation(team: Team, call: Call, before: ProgramOptions, after: ProgramOptions): void {
  if (team.rules.liftsRestriction(before, after))
    checkMayApprove(team, call, 'lift a restriction', 'Ask them to use the command line.');
}

/** For a command that Muster would run itself, outside any sandbox. `argument` names it. */
export function checkMayRun(level: SecurityLevel, argument: string): void {
  if (isAtLeast(level, 'HIGH'))
    throw securityError(`${argument} would run outside the sandbox, which level ${level} forbids. Leave it out.`);
}

/** A push takes agents' work off the machine, where CI runs it. */
export function checkMayPush(level: SecurityLevel): void {
  if (isAtLeast(level, 'HIGH'))
    throw securityError(
      `A pull request would take an agent's work out of the sandbox, which level ${level} forbids. Leave landing out.`,
    );
}

export function checkAnswer(team: Team, call: Call, { onScreen }: Request, answer: Answer): void {
  // An MCP server's form may well be how it asks for leave to act.
  const fillsForm = onScreen?.elicitation && answer.type === 'answers';
  if (!team.rules.isApproval(answer) && !fillsForm) return;
  checkMayApprove(
    team,
    call,
    'allow this',
    "Refuse it, or ask them to answer in the agent's tab or with `muster respond`.",
  );
}

/** Before a file or folder is used for a session or an import. A path on another host has its links resolved already. */
export function checkWithinRoots({ settings, sites }: Team, located: Located, path: string): void {
  const roots = settings.current().allowed_roots;
  if (!roots) return;
  const { place } = sites.at(located);
  const real = place.resolveLinks(path);
  const realRoots = roots.flatMap((root) => place.resolveLinks(expandHome(root, place.home)) ?? []);
  if (real && realRoots.some((root) => isWithin(real, root))) return;
  throw securityError(
    `${real ?? path} is not within allowed_roots (${roots.join(', ') || 'an empty list'}). ` +
      'Use a path within them; only the user can add one, in config.json.',
  );
}

/** A server cannot tell a click in the chat's view from a model's call, so only the user can vouch for those. */
const isPerson = ({ settings }: Team, { caller }: Call): boolean =>
  caller === 'chat_view' ? settings.current().trust_chat_view : caller !== 'mcp';

export function checkIsPerson(team: Team, call: Call, act: string): void {
  if (isPerson(team, call)) return;
  throw securityError(
    `The view in the chat may ${act} only if trust_chat_view is true in config.json. Set that, or run \`muster dashboard\`.`,
  );
}

export const mayApprove = (team: Team, call: Call): boolean =>
  isPerson(team, call) || team.settings.current().approvals !== 'person';

export function checkMayApprove(team: Team, call: Call, act: string, nextStep: string): void {
  if (mayApprove(team, call)) return;
  if (call.caller === 'chat_view') checkIsPerson(team, call, act);
  throw securityError(`approvals is "person" in config.json, so only the user can ${act}. ${nextStep}`);
}

/** For an argument of a session's that only someone who may approve can give. */
export const checkMayPass = (team: Team, call: Call, act: string): void =>
  checkMayApprove(team, call, act, 'Leave it out, or ask them to use the command line.');
