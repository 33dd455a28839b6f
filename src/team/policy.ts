// What the user's settings let a caller do. Each check throws a SecurityError.
import type { ClaudeConfig } from '../domain/agent.ts';
import { checkClaudeConfig, checkLevel } from '../domain/security.ts';
import type { Session } from '../domain/session.ts';
import type { Call } from './call.ts';
import type { Team } from './team.ts';

/** Before an agent is launched with these options. */
export function checkLaunch({ settings }: Team, _call: Call, session: Session, config: ClaudeConfig): void {
  checkLevel(session.securityLevel, settings.current().min_security_level);
  checkClaudeConfig(config, session.securityLevel);
}
