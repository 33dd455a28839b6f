import type { Document } from './document.ts';
import { unescapeText } from './exact-text.ts';
import { fieldsOf, holdsField, splitFields } from './fields.ts';
import { isProse, plainText, type Line } from './markdown.ts';
import { isTodoFile, leadingId, numberInFileName, taskId } from './names.ts';
import type { Warn } from './source.ts';
import type { Entry } from './todo-entry.ts';

const idOn = (line: Line) => leadingId(plainText(line.text));
const idHeadings = (lines: readonly Line[]): Line[] => lines.filter((line) => line.kind === 'heading' && idOn(line));

export function holdsOneTask({ path, lines, exported }: Document): boolean {
  if (isTodoFile(path)) return false;
  return numberInFileName(path) !== undefined || exported !== null || idHeadings(lines).length === 1;
}

export function entryOfTaskFile({ path, text, lines, exported }: Document, warn: Warn): Entry {
  const named = numberInFileName(path);
  const headings = idHeadings(lines);
  const isOwn = (line: Line) => isProse(line) && Number(idOn(line)?.digits) === Number(named);
  const heading =
    headings.find(isOwn) ??
    headings[0] ??
    lines.slice(0, 10).find(isOwn) ??
    lines.find((line) => line.kind === 'heading' && !holdsField(line));
  const written = heading && idOn(heading)?.digits;
  const digits = named ?? written;
  const id = digits ? taskId(digits) : null;
  const place = { path, line: heading?.number ?? 1 };
  if (!heading) {
    warn(place, `it has no heading, so the task has no title. Start it with "# TASK_${named ?? 1}: Title".`);
    return { ...place, id, title: null, description: exported ?? text, fields: fieldsOf(path, lines, warn) };
  }
  if (written && taskId(written) !== id)
    warn(place, `the heading says ${taskId(written)}, but the file's name says ${id}. The name counts.`);
  const second = headings.find((line) => line.number > heading.number && line.depth <= heading.depth && !isOwn(line));
  if (second)
    warn({ path, line: second.number }, `this stays in the description of ${id}. If it is a task, give it a file.`);

  const inHeading = splitFields(exported === null ? heading.text : '');
  const fields = fieldsOf(path, lines.slice(heading.number, second && second.number - 1), warn);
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
