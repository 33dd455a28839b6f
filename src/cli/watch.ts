import { setTimeout as sleep } from 'node:timers/promises';
import { operationError } from '../core/errors.ts';
import { colour } from './style.ts';

/** The table has clocks in it, so it changes every second anyway. */
const REDRAW_MS = 500;
/** The other screen, without a cursor and without wrapping; and back. */
const ENTER = '\u001b[?1049h\u001b[?25l\u001b[?7l';
const LEAVE = '\u001b[?7h\u001b[?25h\u001b[?1049l';

/** Redraws a view in place until Ctrl+C, and leaves the terminal as it was. */
export async function watch(view: () => Promise<string>): Promise<never> {
  const { stdout } = process;
  if (!stdout.isTTY) throw operationError('--watch needs a terminal. In a script, use `muster wait`.');
  process.on('exit', () => stdout.write(LEAVE));
  for (const signal of ['SIGINT', 'SIGTERM']) process.on(signal, () => process.exit(0));
  stdout.write(ENTER);
  for (;;) {
    const lines = (await view()).split('\n');
    const shown = lines.slice(0, Math.max(stdout.rows - 2, 1));
    const hidden = lines.length > shown.length ? `${lines.length - shown.length} more lines. ` : '';
    stdout.write(`\u001b[H${[...shown, '', colour.dim(`${hidden}Ctrl+C leaves.`)].join('\u001b[K\n')}\u001b[J`);
    await sleep(REDRAW_MS);
  }
}
