/** The pause before each restart in a row. A crash after the last one is an ERROR. */
const RESTART_DELAYS_MS = [0, 500, 1000, 2000, 4000];
/** A run that lasted this long was no part of a crash loop. */
const STEADY_RUN_MS = 60_000;

/** `crashes` counts those in a row before this one. A null delay means that it is time to give up. */
export function restartPlan(crashes: number, ranForMs: number): { crashes: number; delayMs: number | null } {
  const before = ranForMs >= STEADY_RUN_MS ? 0 : crashes;
  return { crashes: before + 1, delayMs: RESTART_DELAYS_MS[before] ?? null };
}
