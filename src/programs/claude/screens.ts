/** Options that a key of their own picks, whatever is selected. */
type Keys = Record<string, 'Enter' | 'Escape' | 'BTab'>;

export type StartupScreen =
  | { kind: 'blank' }
  | { kind: 'setup' }
  /** The input box. Start-up is over, and the mod should have spoken or be about to. */
  | { kind: 'prompt' }
  | { kind: 'menu'; text: string; options: string[]; selected: number; keys?: Keys }
  | { kind: 'other'; text: string; options: string[]; keys?: Keys };

const CONTINUE = 'Continue';
export const SETTING_UP = "Muster is running the session's setup_command";
export const SETUP_FAILED = 'setup_command exited with code';

const RULE = /^\s*[─╌━-]{20,}/;
const ARTWORK = /^[\s.*█▓▒░▄▀▐▛▜▝▌▘]+$/;
const FIRST_RUN = /Let's get started|Select login method|Security notes|Paste code here|Please run \/login/;

export const SETUP_REMEDY =
  'Claude Code has not been set up for this user. Run `claude` once in a terminal and log in, then create the agent again.';

export const isFirstRun = (text: string): boolean => FIRST_RUN.test(text);

export const isAgentView = (screen: string): boolean => /^❯\sdescribe a task for a new session/m.test(screen);

/** A transcript can exist and still hold no conversation, as after a crash in its first turn. */
export const hasNothingToResume = (text: string): boolean => text.includes('No conversation found with session ID');

/** The words on a screen, without its rules, artwork and empty lines. */
export const tidyScreen = (screen: string): string =>
  screen
    .split('\n')
    .filter((line) => line.trim() && !RULE.test(line) && !ARTWORK.test(line) && !line.startsWith('Pane is dead'))
    .map((line) => line.trimEnd())
    .join('\n');

export function readStartupScreen(screen: string): StartupScreen {
  const lines = screen.split('\n').map((line) => line.trimEnd());
  const pointer = lines.findLastIndex((line) => /^\s*❯/.test(line));
  if (lines[pointer]?.startsWith('❯') && RULE.test(lines[pointer - 1] ?? '')) return { kind: 'prompt' };
  // Without the pointer, the text stays the same while the selection moves.
  const text = tidyScreen(screen.replaceAll('❯', ' '));
  if (text === '') return { kind: 'blank' };
  if (text.startsWith(SETTING_UP)) return { kind: 'setup' };
  if (pointer < 0) return { kind: 'other', text, options: /Press Enter to continue/i.test(text) ? [CONTINUE] : [] };
  const rows = optionRows(lines, pointer);
  return { kind: 'menu', text, options: rows.map((row) => labelOf(lines[row] ?? '')), selected: rows.indexOf(pointer) };
}

function optionRows(lines: string[], pointer: number): number[] {
  const column = lines[pointer]?.indexOf('❯') ?? 0;
  const numberAt = (row: number) => Number(/^(\d+)\. /.exec(lines[row]?.slice(column + 2) ?? '')?.[1]);
  const rows = [pointer];
  for (const direction of [-1, 1]) {
    let wanted = numberAt(pointer) + direction;
    for (let row = pointer + direction; row >= 0 && row < lines.length; row += direction) {
      if (Number.isNaN(wanted)) {
        // Plain options stand together, further in than the pointer.
        if ((lines[row] ?? '').search(/\S/) < column + 2) break;
        rows.push(row);
      } else if (numberAt(row) === wanted) {
        // Numbered ones may have descriptions between them.
        rows.push(row);
        wanted += direction;
      }
    }
  }
  return rows.toSorted((a, b) => a - b);
}

const labelOf = (line: string): string => line.replace(/^[\s❯]*(\d+\. )?(✔ )?/, '').replace(/ ✔$/, '');

export const isCheckbox = (label: string): boolean => /^\[.\]/u.test(label);
