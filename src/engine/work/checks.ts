import type { Agent } from '../../core/agent/agent.ts';
import type { CheckResult } from '../../ports/place.ts';
import type { Context } from '../context.ts';
import { findSession } from '../lookups.ts';

/** Runs the session's check in a folder, with the agent's environment. A new checkout gets the set-up first. */
export async function runCheck(
  context: Context,
  agent: Agent,
  folder: string,
  { isNewCheckout }: { isNewCheckout: boolean },
): Promise<CheckResult> {
  const { place, program } = context.sites.at(agent);
  const { setupCommand, checkCommand } = findSession(context, agent.sessionId);
  const env = { ...(await program.environment()), MUSTER_PORT: String(agent.port ?? '') };
  const checkout = isNewCheckout ? { setupCommand } : null;
  return place.runCheck({ agentId: agent.id, folder, env, checkout, checkCommand });
}
