import { resourceError } from '../core/errors.ts';
import type { Draft } from './draft.ts';
import { DESCRIPTION_MARK, unescapeText } from './exact-text.ts';
import { fieldsOf, holdsField, splitFields } from './fields.ts';
import { IMPORT_LIMITS } from './limits.ts';
import { isProse, linesOf, plainText, type Line } from './markdown.ts';
import { leadingId, numberInFileName, taskId } from './names.ts';
import { faultAt, type Warn } from './source.ts';

export interface Document {
  path: string;
  text: string;
  lines: Line[];
  /** The description, if Muster wrote the file. `lines` then stops above it. */
  exported: string | null;
}

export function documentOf(path: string, text: string): Document {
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
  return { path, text, lines, exported };
}

function boundedLines(path: string, sources: readonly string[]): Line[] {
  if (sources.length <= IMPORT_LIMITS.fileLines) return linesOf(sources);
  throw resourceError(`${path} has over ${IMPORT_LIMITS.fileLines} lines. Split or shorten it.`, { path });
}

export const idHeadings = (lines: readonly Line[]): Line[] =>
  lines.filter((line) => line.kind === 'heading' && leadingId(plainText(line.text)));

export function draftOfTaskFile({ path, text, lines, exported }: Document, warn: Warn): Draft {
  const named = numberInFileName(path);
  const headings = idHeadings(lines);
  const idOn = (line: Line) => leadingId(plainText(line.text));
  const isOwn = (line: Line) => isProse(line) && Number(idOn(line)?.digits) === Number(named);
  const heading =
    headings.find(isOwn) ??
    headings[0] ??
    lines.slice(0, 10).find(isOwn) ??
    lines.find((line) => line.kind === 'heading' && !holdsField(line));
  const digits = (heading && idOn(heading)?.digits) ?? named;
  const place = { path, line: heading?.number ?? 1 };
  if (!heading || !digits) throw faultAt(place, `it has no heading. Start it with "# TASK_${named ?? 1}: Title".`);
  const id = taskId(digits, place);
  if (named && taskId(named, place) !== id) {
    throw faultAt(place, `the heading says ${id}, but the file's name says TASK_${named}. Make them agree.`);
  }
  const second = headings.find((line) => line.number > heading.number && line.depth <= heading.depth && !isOwn(line));
  if (second) throw faultAt({ path, line: second.number }, 'a second task starts here. Give it a file of its own.');

  const inHeading = splitFields(exported === null ? heading.text : '');
  const fields = fieldsOf(path, lines.slice(heading.number), warn);
  for (const [name, value] of inHeading.pairs) fields[name] ??= { ...place, text: value };
  for (const line of lines.slice(0, heading.number - 1)) {
    if (line.kind !== 'code' && splitFields(line.source.trim()).pairs.some(([name]) => !fields[name])) {
      warn({ path, line: line.number }, 'a field above the heading was ignored. Move it below the heading.');
    }
  }
  if (exported !== null) return { ...place, id, title: exactTitle(heading), description: exported, fields };
  const shown = plainText(inHeading.before);
  return { ...place, id, title: (leadingId(shown)?.rest ?? shown) || null, description: text, fields };
}

function exactTitle({ source, text }: Line): string {
  const written = /^# TASK_\d+:(.*)$/i.exec(source)?.[1];
  return unescapeText(written?.trim() ?? leadingId(plainText(text))?.rest ?? text);
}
