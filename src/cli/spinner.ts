const FRAMES = '⠋⠙⠹⠸⠼⠴⠦⠧⠇⠏';
const FRAME_MS = 80;
/** Work that is over sooner shows nothing, and so does not flicker. */
const QUIET_MS = 300;
const CLEAR_LINE = '\r\u001b[K';

/** Shows a spinner on standard error, at a terminal only, while the work lasts. */
export async function withSpinner<Result>(
  first: string,
  work: (say: (label: string) => void) => Promise<Result>,
): Promise<Result> {
  const { stderr } = process;
  if (!stderr.isTTY || process.env.TERM === 'dumb') return work(() => {});
  const startedAt = Date.now();
  let label = first;
  const timer = setInterval(() => {
    const elapsed = Date.now() - startedAt;
    if (elapsed < QUIET_MS) return;
    const frame = FRAMES[Math.floor(elapsed / FRAME_MS) % FRAMES.length];
    stderr.write(`${CLEAR_LINE}${frame} ${label}${elapsed > 2000 ? ` (${Math.floor(elapsed / 1000)} s)` : ''}`);
  }, FRAME_MS);
  try {
    return await work((next) => (label = next));
  } finally {
    clearInterval(timer);
    if (Date.now() - startedAt >= QUIET_MS) stderr.write(CLEAR_LINE);
  }
}
