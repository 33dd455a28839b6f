import type { ClaudeConfig } from '../domain/agent.ts';
import { isAtLeast, type SecurityLevel } from '../domain/security.ts';
import type { Environment } from '../host/host.ts';
import type { Machine } from '../host/machine.ts';

/** What a security level adds to a launch. */
export interface Confinement {
  flags: string[];
  settings: Record<string, unknown>;
  env: Environment;
  permissionMode: ClaudeConfig['permission_mode'];
}

interface Subject {
  level: SecurityLevel;
  config: ClaudeConfig;
  workingDirectory: string;
}

export async function confine(machine: Machine, _env: Environment, { level, config }: Subject): Promise<Confinement> {
  const permissions = { allow: config.allowed_tools ?? [], deny: config.disallowed_tools ?? [] };
  if (!isAtLeast(level, 'HIGH'))
    return { flags: [], settings: { permissions }, env: {}, permissionMode: config.permission_mode };
  const sandbox = {
    enabled: true,
    failIfUnavailable: true,
    autoAllowBashIfSandboxed: true,
    allowUnsandboxedCommands: false,
    filesystem: { denyRead: [machine.stateDir] },
  };
  return {
    flags: level === 'MAXIMUM' ? ['--restricted', '--strict-mcp-config'] : ['--strict-mcp-config'],
    settings: { permissions, ...(level === 'HIGH' && { sandbox }) },
    env: {},
    permissionMode: config.permission_mode ?? 'acceptEdits',
  };
}
