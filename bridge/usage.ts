import type { EngineInterface } from 'claude-code';
import { session } from './session.ts';

export async function reportUsage($: EngineInterface): Promise<void> {
  const { cost, context, rateLimits } = await $.session.usage();
  const usd = cost?.usd ?? 0;
  const addedUsd = Math.max(0, usd - session.countedUsd);
  session.countedUsd = usd;
  const resets = rateLimits.filter(({ percentUsed }) => percentUsed >= 100).flatMap(({ resetsAt }) => resetsAt ?? []);
  session.emit({
    type: 'usage',
    addedUsd,
    contextPercent: context.percent ?? null,
    limitResetsAt: resets.toSorted().at(-1) ?? null,
  });
}
