import { Terminal } from '@xterm/xterm';

const ESC = '\u001b';
const COLOURS_AND_LINKS = new RegExp(`${ESC}\\[[\\d;:]*m|${ESC}\\][^${ESC}]*${ESC}\\\\`, 'g');
const HIDE_CURSOR_AND_DO_NOT_WRAP = `${ESC}[?25l${ESC}[?7l`;
const LEAST_COLUMNS = 40;
const FONT_SIZES = { least: 10, most: 13 };
/** Of a monospace character, as a share of the font's size. */
const CHARACTER_WIDTH = 0.61;

const widthOf = (line: string): number => Array.from(line.replaceAll(COLOURS_AND_LINKS, '')).length;

export function openScreen(parent: HTMLElement) {
  const terminal = new Terminal({
    disableStdin: true,
    scrollback: 0,
    fontSize: FONT_SIZES.most,
    fontFamily: getComputedStyle(parent).fontFamily,
    minimumContrastRatio: 4.5,
    theme: { background: '#101114', foreground: '#e4e5e9' },
    linkHandler: { activate() {} },
  });
  // It takes no keys, so it must not hold on to Tab.
  terminal.attachCustomKeyEventHandler(() => false);
  terminal.open(parent);
  terminal.write(HIDE_CURSOR_AND_DO_NOT_WRAP);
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
    close: () => terminal.dispose(),
  };
}
