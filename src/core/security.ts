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

/** Both paths are absolute, with their links resolved. */
export const isWithin = (path: string, folder: string): boolean => `${path}/`.startsWith(folder.replace(/\/?$/, '/'));
