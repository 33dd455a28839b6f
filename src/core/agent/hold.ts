export interface Hold {
  reason: 'usage_limit' | 'login' | 'outage';
  /** When the limit resets, if Claude Code knows. */
  until: number | null;
  /** When to ask the model whether it answers again, and how often that has been tried. */
  probeAt: number;
  probes: number;
  /** The model has answered. The hold lasts until the limit's menu, if that is what is open, has been closed. */
  isOver?: boolean;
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
  overloaded: 'outage',
  // Any 5xx, and a connection that is refused, dropped or timed out.
  server_error: 'outage',
};

const PROBE_GAPS_MS: Record<Hold['reason'], { first: number; longest: number }> = {
  usage_limit: { first: 15_000, longest: 300_000 },
  login: { first: 15_000, longest: 300_000 },
  outage: { first: 2000, longest: 60_000 },
};

export function probeGapMs(reason: Hold['reason'], probes: number): number {
  const { first, longest } = PROBE_GAPS_MS[reason];
  return Math.min(first * 2 ** probes, longest);
}

export const holdReasonOf = (errorKind: string): Hold['reason'] | undefined =>
  Object.hasOwn(REASONS, errorKind) ? REASONS[errorKind] : undefined;

/** Each turn sends the whole conversation, so it is worth a far longer pause than a probe is. */
const LONGEST_TURN_GAP_MS = 1_800_000;

/** A probe can pass while every real turn fails, so each turn that failed in a row lengthens the wait too. */
export function holdFor(errorKind: string, now: number, failedTurns: number): Hold | null {
  const reason = holdReasonOf(errorKind);
  if (!reason) return null;
  const gapMs = Math.min(PROBE_GAPS_MS[reason].first * 2 ** failedTurns, LONGEST_TURN_GAP_MS);
  return { reason, until: null, probeAt: now + gapMs, probes: failedTurns };
}

/** What is left of a hold after a probe that failed. An older bridge names no kind of error. */
export function afterFailedProbe(hold: Hold, errorKind: string | undefined, now: number): Hold | null {
  const met = errorKind === undefined ? hold.reason : holdReasonOf(errorKind);
  // Whatever the model had against the probe, it was there to say so.
  if (!met && hold.reason === 'outage') return null;
  const until = hold.until && hold.until > now ? hold.until : null;
  const reason = until ? hold.reason : (met ?? hold.reason);
  const probes = hold.probes + 1;
  return { reason, until, probes, probeAt: until ?? now + probeGapMs(reason, probes) };
}

interface Spender {
  hold: Hold | null;
  costUsd: number;
  budgetUsd: number | null;
}

export const isOverBudget = ({ costUsd, budgetUsd }: Spender): boolean => budgetUsd !== null && costUsd >= budgetUsd;

export const heldReason = (agent: Spender): HeldReason | null =>
  isOverBudget(agent) ? 'budget' : (agent.hold?.reason ?? null);
