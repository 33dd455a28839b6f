import { Terminal } from '@xterm/xterm';

const ESC = '\u001b';
const COLOURS_AND_LINKS = new RegExp(`${ESC}\\[[\\d;:]*m|${ESC}\\][^${ESC}]*${ESC}\\\\`, 'g');
const HIDE_CURSOR_AND_DO_NOT_WRAP = `${ESC}[?25l${ESC}[?7l`;
/** As Claude Code asks of its own terminal, so that a pasted line break sends nothing. */
const MARK_PASTES = `${ESC}[?2004h`;
const LEAST_COLUMNS = 40;
const FONT_SIZES = { least: 10, most: 13 };
/** Of a monospace character, as a share of the font's size. */
const CHARACTER_WIDTH = 0.61;

const widthOf = (line: string): number => Array.from(line.replaceAll(COLOURS_AND_LINKS, '')).length;

interface Listeners {
  onKeys(this: void, keys: string): void;
  /** It has stopped taking keys. */
  onLeave(this: void): void;
}

export function openScreen(parent: HTMLElement, { onKeys, onLeave }: Listeners) {
  const terminal = new Terminal({
    disableStdin: true,
    scrollback: 0,
    fontSize: FONT_SIZES.most,
    fontFamily: getComputedStyle(parent).fontFamily,
    minimumContrastRatio: 4.5,
    theme: { background: '#101114', foreground: '#e4e5e9' },
    linkHandler: { activate() {} },
  });
  const stopTyping = () => {
    terminal.options.disableStdin = true;
    onLeave();
  };
  // Until it takes keys it must not hold on to Tab. Then the agent gets Tab and Esc, so another key has to lead out.
  terminal.attachCustomKeyEventHandler(({ ctrlKey, key }) => {
    if (ctrlKey && key === ']') stopTyping();
    return !terminal.options.disableStdin;
  });
  terminal.onData(onKeys);
  terminal.open(parent);
  terminal.textarea?.addEventListener('blur', stopTyping);
  terminal.write(HIDE_CURSOR_AND_DO_NOT_WRAP + MARK_PASTES);
  const fitFont = () => {
    const fitting = Math.floor((2 * parent.clientWidth) / terminal.cols / CHARACTER_WIDTH) / 2;
    terminal.options.fontSize = Math.max(FONT_SIZES.least, Math.min(FONT_SIZES.most, fitting));
  };
  return {
    /** A capture has a line for each of the pane's rows, and Claude Code rules a line across all its columns. */
    draw(screen: string) {
      const lines = screen.replace(/\n$/, '').split('\n');
      terminal.resize(Math.max(LEAST_COLUMNS, ...lines.map(widthOf)), lines.length);
      fitFont();
      terminal.write(`${ESC}[0m${ESC}[2J${ESC}[H${lines.join('\r\n')}`);
    },
    startTyping() {
      terminal.options.disableStdin = false;
      terminal.focus();
    },
    stopTyping,
    close: () => terminal.dispose(),
  };
}
