import { resourceError } from '../core/errors.ts';
import { DESCRIPTION_MARK, unescapeText } from './exact-text.ts';
import { IMPORT_LIMITS } from './limits.ts';
import { isProse, linesOf, type Line } from './markdown.ts';
import { FORMAT_NAMES } from './names.ts';
import { faultAt, type TextFile, type Warn } from './source.ts';

export interface Document extends TextFile {
  lines: Line[];
  /** The description, if Muster wrote the file. `lines` then stops above it. */
  exported: string | null;
}

export function documentOf({ path, text }: TextFile): Document {
  const sources = text.split('\n');
  const markIndex = sources.findIndex((source) => source.trim() === DESCRIPTION_MARK);
  const head = boundedLines(path, sources.slice(0, markIndex + 1));
  const below = sources.slice(markIndex + 1).join('\n');
  const exported = head.at(-1)?.kind === 'comment' ? unescapeText(below.replace(/\n$/, '')) : null;
  const lines = exported === null ? boundedLines(path, sources) : head;
  const conflict = lines.find((line) => isProse(line) && line.source.startsWith('<<<<<<< '));
  if (conflict) throw faultAt({ path, line: conflict.number }, 'a merge conflict starts here. Resolve it first.');
  const coloured = lines.find((line) => isProse(line) && line.source.includes('\x1b['));
  if (coloured) throw faultAt({ path, line: coloured.number }, 'this holds terminal colour codes. Remove them.');
  if (text.trim() === '') throw faultAt({ path, line: 1 }, `it is empty. Muster reads ${FORMAT_NAMES}.`);
  return { path, text, lines, exported };
}

function boundedLines(path: string, sources: readonly string[]): Line[] {
  if (sources.length <= IMPORT_LIMITS.fileLines) return linesOf(sources);
  throw resourceError(`${path} has over ${IMPORT_LIMITS.fileLines} lines. Split or shorten it.`, { path });
}

export const sourceOf = (lines: readonly Line[]): string =>
  lines
    .slice(0, lines.findLastIndex((line) => line.source.trim() !== '') + 1)
    .map((line) => line.source)
    .join('\n');

/** For each line, by its index, the nearest heading at or above it. */
export function headingsAbove(lines: readonly Line[]): (Line | undefined)[] {
  let heading: Line | undefined;
  return lines.map((line) => (line.kind === 'heading' ? (heading = line) : heading));
}

export function warnOfCodeBlocks({ path, lines }: Document, warn: Warn): void {
  const hidden = lines.find((line) => line.kind === 'code' && /^[\s#|*-]{1,20}(?:\[.\]|task.?\d)/i.test(line.source));
  if (hidden) warn({ path, line: hidden.number }, 'this is in a code block, so it was not read as a task.');
}
