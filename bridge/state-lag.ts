import type { EngineInterface } from 'claude-code';
import { session } from './session.ts';

/** How far Claude Code's word on its state may trail what it does. */
const STATE_LAG_MS = 2000;

/** Claude Code may say `busy` for brief work only after the work is over, and `idle` later still. */
export function ignoreLateBusy($: EngineInterface): void {
  if (session.turn || session.hasSubagents) return;
  const lag = Symbol();
  session.stateLag = lag;
  session.reportLive();
  $.clock.after(STATE_LAG_MS, () => {
    if (session.stateLag !== lag) return;
    session.stateLag = null;
    session.reportLive();
  });
}
