import type { ClaudeConfig } from './agent.ts';
import { securityError } from './errors.ts';

export const SECURITY_LEVELS = ['LOW', 'MEDIUM', 'HIGH', 'MAXIMUM'] as const;
export type SecurityLevel = (typeof SECURITY_LEVELS)[number];

export const isAtLeast = (level: SecurityLevel, floor: SecurityLevel): boolean =>
  SECURITY_LEVELS.indexOf(level) >= SECURITY_LEVELS.indexOf(floor);

export function checkLevel(level: SecurityLevel, minimum: SecurityLevel): void {
  if (isAtLeast(level, minimum)) return;
  throw securityError(
    `Security level ${level} is below min_security_level, which is ${minimum}. ` +
      `Use a session at ${minimum} or above; only the user can lower the minimum, in config.json.`,
  );
}

export function checkClaudeConfig(config: ClaudeConfig, level: SecurityLevel): void {
  if (config.permission_mode === 'bypassPermissions' && level !== 'LOW') {
    throw securityError(
      `bypassPermissions needs a session at security level LOW, and this one is ${level}. ` +
        'Use acceptEdits, or name the tools in allowed_tools.',
    );
  }
}
