export interface Backoff {
  firstMs: number;
  longestMs: number;
  /** An attempt that is costly, such as an install, is given pauses of ten times its length, up to this. */
  longestCostlyMs?: number;
}

/** For giving, checking and landing work. */
export const WORK_BACKOFF: Backoff = { firstMs: 500, longestMs: 30_000, longestCostlyMs: 300_000 };

export function pauseMs(
  { firstMs, longestMs, longestCostlyMs = longestMs }: Backoff,
  failures: number,
  tookMs: number,
): number {
  return Math.min(firstMs * 2 ** (failures - 1), Math.max(longestMs, tookMs * 10), longestCostlyMs);
}
