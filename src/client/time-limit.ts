import { timeoutError } from '../core/errors.ts';
import type { StatePaths } from '../settings/paths.ts';

/** Most calls are over by now, and never load the code that reads the settings. */
const FIRST_LOOK_MS = 1000;
/** The daemon keeps the limit itself and says more than we can, so it gets the first word. */
const GRACE_MS = 500;

/** Holds an MCP call to `max_wait_seconds` even when the daemon is frozen or cannot be reached. */
export function timeLimit(paths: StatePaths, startedAt: number): { signal: AbortSignal; cancel(): void } {
  const limit = new AbortController();
  let cancelled = false;
  const expire = () =>
    limit.abort(
      timeoutError(
        "Muster's daemon did not answer in time. The call may still take effect, so check get_session_status before you repeat it.",
      ),
    );
  const arm = async () => {
    const { SettingsFile } = await import('../settings/settings-file.ts');
    const deadline = startedAt + new SettingsFile(paths.config).lastGood().max_wait_seconds * 1000 + GRACE_MS;
    if (!cancelled) timer = setTimeout(expire, deadline - Date.now());
  };
  // An upgrade may have removed this build's files, and then the daemon's own limit has to do.
  let timer = setTimeout(() => void arm().catch(() => {}), FIRST_LOOK_MS);
  return {
    signal: limit.signal,
    cancel() {
      cancelled = true;
      clearTimeout(timer);
    },
  };
}
