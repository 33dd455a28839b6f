/** Why every turn would fail for now. */
export type HoldReason = 'usage_limit' | 'login' | 'outage';

export interface Hold {
  reason: HoldReason;
  /** When the limit resets, if the program knows. */
  until: number | null;
  /** When to ask the model whether it answers again, and how often that has been tried. */
  probeAt: number;
  probes: number;
  /** The model has answered. The hold lasts until the limit's menu, if that is what is open, has been closed. */
  isOver?: boolean;
}

export type HeldReason = HoldReason | 'budget';

const PROBE_GAPS_MS: Record<HoldReason, { first: number; longest: number }> = {
  usage_limit: { first: 15_000, longest: 300_000 },
  login: { first: 15_000, longest: 300_000 },
  outage: { first: 2000, longest: 60_000 },
};

export function probeGapMs(reason: HoldReason, probes: number): number {
  const { first, longest } = PROBE_GAPS_MS[reason];
  return Math.min(first * 2 ** probes, longest);
}

/** Each turn sends the whole conversation, so it is worth a far longer pause than a probe is. */
const LONGEST_TURN_GAP_MS = 1_800_000;

/** A probe can pass while every real turn fails, so each turn that failed in a row lengthens the wait too. */
export function holdFor(reason: HoldReason, now: number, failedTurns: number): Hold {
  const gapMs = Math.min(PROBE_GAPS_MS[reason].first * 2 ** failedTurns, LONGEST_TURN_GAP_MS);
  return { reason, until: null, probeAt: now + gapMs, probes: failedTurns };
}

/** What is left of a hold after a probe that failed. An older program does not say what the probe met. */
export function afterFailedProbe(hold: Hold, met: HoldReason | null | undefined, now: number): Hold | null {
  // Whatever the model had against the probe, it was there to say so.
  if (met === null && hold.reason === 'outage') return null;
  const until = hold.until && hold.until > now ? hold.until : null;
  const reason = until ? hold.reason : (met ?? hold.reason);
  const probes = hold.probes + 1;
  return { reason, until, probes, probeAt: until ?? now + probeGapMs(reason, probes) };
}

interface Spender {
  hold: Hold | null;
  costUsd: number;
  budgetUsd: number | null;
  isSessionOverBudget: boolean;
}

export const isOverBudget = ({ costUsd, budgetUsd, isSessionOverBudget }: Spender): boolean =>
  isSessionOverBudget || (budgetUsd !== null && costUsd >= budgetUsd);

export const heldReason = (agent: Spender): HeldReason | null =>
  isOverBudget(agent) ? 'budget' : (agent.hold?.reason ?? null);
