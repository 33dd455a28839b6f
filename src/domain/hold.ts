export interface Hold {
  reason: 'usage_limit' | 'login';
  /** When the limit resets, if Claude Code knows. */
  until: number | null;
  /** When to ask the model whether it answers again, and how often that has been tried. */
  probeAt: number;
  probes: number;
}

export type HeldReason = Hold['reason'] | 'budget';

/** The API errors that every later message would meet too, by Claude Code's names for them. */
const REASONS: Record<string, Hold['reason']> = {
  rate_limit: 'usage_limit',
  billing_error: 'usage_limit',
  authentication_failed: 'login',
  oauth_org_not_allowed: 'login',
  account_on_hold: 'login',
  verification_required: 'login',
  cloud_credential_error: 'login',
};

const FIRST_PROBE_MS = 15_000;
const LONGEST_PROBE_GAP_MS = 300_000;

export const probeGapMs = (probes: number): number => Math.min(FIRST_PROBE_MS * 2 ** probes, LONGEST_PROBE_GAP_MS);

export function holdFor(errorKind: string, now: number): Hold | null {
  const reason = Object.hasOwn(REASONS, errorKind) ? REASONS[errorKind] : undefined;
  return reason ? { reason, until: null, probeAt: now + FIRST_PROBE_MS, probes: 0 } : null;
}

interface Spender {
  hold: Hold | null;
  costUsd: number;
  budgetUsd: number | null;
}

export const isOverBudget = ({ costUsd, budgetUsd }: Spender): boolean => budgetUsd !== null && costUsd >= budgetUsd;

export const heldReason = (agent: Spender): HeldReason | null =>
  isOverBudget(agent) ? 'budget' : (agent.hold?.reason ?? null);
