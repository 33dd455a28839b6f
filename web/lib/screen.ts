import { Terminal } from '@xterm/xterm';

const ESC = '\u001b';
const COLOURS_AND_LINKS = new RegExp(`${ESC}\\[[\\d;:]*m|${ESC}\\][^${ESC}]*${ESC}\\\\`, 'g');
const HIDE_CURSOR_AND_DO_NOT_WRAP = `${ESC}[?25l${ESC}[?7l`;
const LEAST_COLUMNS = 40;

const widthOf = (line: string): number => Array.from(line.replaceAll(COLOURS_AND_LINKS, '')).length;

export function openScreen(parent: HTMLElement) {
  const terminal = new Terminal({
    disableStdin: true,
    scrollback: 0,
    fontSize: 13,
    fontFamily: getComputedStyle(parent).fontFamily,
    minimumContrastRatio: 4.5,
    theme: { background: '#101114', foreground: '#e4e5e9' },
    linkHandler: { activate() {} },
  });
  // It takes no keys, so it must not hold on to Tab.
  terminal.attachCustomKeyEventHandler(() => false);
  terminal.open(parent);
  terminal.write(HIDE_CURSOR_AND_DO_NOT_WRAP);
  return {
    /** A capture has a line for each of the pane's rows, and Claude Code rules a line across all its columns. */
    draw(screen: string) {
      const lines = screen.replace(/\n$/, '').split('\n');
      terminal.resize(Math.max(LEAST_COLUMNS, ...lines.map(widthOf)), lines.length);
      terminal.write(`${ESC}[0m${ESC}[2J${ESC}[H${lines.join('\r\n')}`);
    },
    close: () => terminal.dispose(),
  };
}
