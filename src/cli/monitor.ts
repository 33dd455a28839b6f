import { setTimeout as sleep } from 'node:timers/promises';
import { callRunningDaemon } from '../client/client.ts';
import type { Outcome } from '../core/outcome.ts';
import { AGENT_MARK } from '../host/agent-marks.ts';
import { print } from './style.ts';

const RETRY_MS = 2000;
const PARENT_CHECK_MS = 2000;
const MOST_HEADLINES = 8;

function lineOf(headlines: string[]): string {
  const more = headlines.length - MOST_HEADLINES;
  const listed = [...headlines.slice(0, MOST_HEADLINES), ...(more > 0 ? [`and ${more} more`] : [])];
  return `Muster: ${listed.join('; ')}. get_report has the details.`;
}

/** A model reads these lines as if the user had set them up, so no agent's text may be in one. */
export async function monitor(): Promise<void> {
  if (process.env[AGENT_MARK]) return;
  // A Claude Code that is killed does not end its monitors.
  const parent = process.ppid;
  setInterval(() => process.ppid !== parent && process.exit(0), PARENT_CHECK_MS).unref();
  process.stdout.on('error', () => process.exit(0));
  for (let known: string[] | undefined; ;) {
    const outcome = (await callRunningDaemon('wait_for_news', { known })) as Outcome<{
      headlines: string[];
      known: string[];
    }> | null;
    // A failure passes too: the daemon is an older one, or config.json is being edited.
    if (!outcome?.success) {
      await sleep(RETRY_MS);
      continue;
    }
    known = outcome.known;
    if (outcome.headlines.length > 0) print(lineOf(outcome.headlines));
  }
}
