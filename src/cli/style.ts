import { stripVTControlCharacters } from 'node:util';
import picocolors from 'picocolors';
import { oneLine, showControls, startOf } from '../core/text.ts';

const wantsColour = ({ env, stdout }: NodeJS.Process) =>
  !env.NO_COLOR && (env.FORCE_COLOR ? env.FORCE_COLOR !== '0' : stdout.isTTY && env.TERM !== 'dumb');

export const colour = picocolors.createColors(Boolean(wantsColour(process)));

/** An agent's text must not be able to drive the terminal, or to hide what it says. */
export const safe = (text: string): string =>
  showControls(text.replaceAll('\r\n', '\n'))
    .replaceAll('\r', '␍')
    .replaceAll(/\p{Bidi_Control}/gu, (mark) => `<U+${mark.charCodeAt(0).toString(16).toUpperCase()}>`);

export const safeLine = (text: string, length: number): string => startOf(safe(oneLine(text)), length);

export const indent = (text: string, spaces = 2): string => text.replaceAll(/^(?=.)/gm, ' '.repeat(spaces));

const widthOf = (cell: string): number => stripVTControlCharacters(cell).length;

/** Free text goes in the last column, which is cut to fit the terminal and needs no aligning. */
export function table(head: string[], rows: string[][]): string {
  const widths = head.map((title, column) => Math.max(title.length, ...rows.map((row) => widthOf(row[column] ?? ''))));
  const used = widths.slice(0, -1).reduce((sum, width) => sum + width + 2, 0);
  const room = process.stdout.isTTY ? Math.max(process.stdout.columns - used - 2, 20) : 200;
  const lineOf = (cells: string[]) =>
    cells
      .map((cell, column) =>
        column < head.length - 1 ? cell + ' '.repeat((widths[column] ?? 0) - widthOf(cell)) : startOf(cell, room),
      )
      .join('  ')
      .trimEnd();
  return [colour.dim(lineOf(head)), ...rows.map(lineOf)].join('\n');
}

export const print = (text: string): void => void process.stdout.write(`${text}\n`);

const jsonEscape = (character: string): string => `\\u${character.charCodeAt(0).toString(16).padStart(4, '0')}`;

/** JSON.stringify lets through some characters that a terminal obeys. Escaped, they parse as the same text. */
export const printJson = (value: unknown): void =>
  print(
    JSON.stringify(value, null, process.stdout.isTTY ? 2 : 0).replaceAll(
      /[\u007f-\u009f\p{Bidi_Control}]/gu,
      jsonEscape,
    ),
  );

export const tick = (text: string): string => `${colour.green('✓')} ${text}`;

export const warning = (text: string): string => `${colour.yellow('!')} ${safe(text)}`;

export function printError(text: string): void {
  process.stderr.write(`${colour.red('✗')} ${safe(text)}\n`);
  process.exitCode = 1;
}
