import { cellsOf, isProse, type Line } from './markdown.ts';
import type { Warn } from './source.ts';
import { lettersOf, type Value } from './values.ts';

export type FieldName = 'status' | 'priority' | 'assignee' | 'dependsOn' | 'blocking';
export type Fields = Partial<Record<FieldName, Value>>;
type Pair = [FieldName, string];

const LABELS: [FieldName, RegExp][] = [
  ['status', /^(?:status|state|currentstatus)$/],
  ['priority', /^priority$/],
  ['assignee', /^(?:assigned|assignedto|assignee|owner)$/],
  ['dependsOn', /^(?:dependencies|dependency|dependson|depends|deps|blockedby)$/],
  ['blocking', /^(?:blocking|blocks)$/],
];
const KNOWN = 'status|priority|assigned(?: to)?|assignee|owner|dependenc(?:ies|y)|depends on|blocked by|block(?:ing|s)';
const MARKS = '[*_]{0,2}';
const COLON = `${MARKS} ?[:：](?:[*_]{1,2}(?= |$))?`;
const LABEL = new RegExp(
  [
    String.raw`(?:\*\*|__)(\p{L}[\p{L} ]{0,30})(?:(?:\*\*|__) ?[:：]|[:：](?:\*\*|__))`,
    String.raw`(?<=^|[|(\[,;·•\p{Pd}] ?)${MARKS}(${KNOWN})${COLON}`,
    String.raw`(?<=[(\[,;\p{Pd}] ?)(depends on|blocked by) (?=task)`,
    String.raw`^(?:\*\*|__)(${KNOWN})(?:\*\*|__)(?: [=\p{Pd}])?(?= |$)`,
  ].join('|'),
  'giu',
);
const STARTS_WITH_LABEL = new RegExp(String.raw`^${MARKS}\p{L}[\p{L} ]{0,30}(?:${COLON}|\*\*|__)`, 'u');
const DECORATION = /^[^\p{L}\p{N}*_`"'[]{1,8}/u;

export const CHECKBOX = /^\[(.?)\](?![([]) ?/u;

export function fieldNamed(label: string): FieldName | undefined {
  const letters = lettersOf(label);
  return LABELS.find(([, pattern]) => pattern.test(letters))?.[0];
}

export function withoutTrailing(text: string, characters: string): string {
  let end = text.length;
  while (end > 0 && characters.includes(text.charAt(end - 1))) end--;
  return text.slice(0, end);
}

/** The fields on one line, and the text before the first of them. */
export function splitFields(text: string): { before: string; pairs: Pair[] } {
  const labels = [...text.matchAll(LABEL)];
  const pairs: Pair[] = [];
  let before = text;
  labels.forEach((label, index) => {
    const name = fieldNamed(label.slice(1).join(''));
    if (!name) return;
    if (pairs.length === 0) before = withoutTrailing(text.slice(0, label.index), ' |([,;·•-–—');
    const value = text.slice(label.index + label[0].length, labels[index + 1]?.index);
    const own = name === 'dependsOn' || name === 'blocking' ? value : (value.split('|')[0] ?? '');
    pairs.push([name, withoutTrailing(own, ' |;·•\\').trim()]);
  });
  return { before, pairs };
}

function pairsOn(line: Line, next: Line | undefined): Pair[] {
  if (line.kind === 'row' || line.kind === 'columns') {
    const cells = cellsOf(line);
    const names = cells.map(fieldNamed);
    if (cells.length === 2 && names[0] && !names[1]) return [[names[0], cells[1] ?? '']];
    if (line.kind === 'row' || !next || !names[0]) return [];
    const values = cellsOf(next);
    return names.flatMap((name, column): Pair[] => (name ? [[name, values[column] ?? '']] : []));
  }
  const text = line.text.replace(DECORATION, '');
  const named = line.kind === 'heading' ? fieldNamed(text) : undefined;
  if (named) return [[named, '']];
  return STARTS_WITH_LABEL.test(text) ? splitFields(text).pairs : [];
}

export const holdsField = (line: Line): boolean => pairsOn(line, undefined).length > 0;

/** The first value of each field counts. */
export function fieldsOf(path: string, allLines: readonly Line[], warn: Warn): Fields {
  const lines = allLines.filter(isProse);
  const fields: Fields = {};
  lines.forEach((line, index) => {
    const pairs = pairsOn(line, lines[index + 1]);
    for (const pair of pairs) {
      const [name, own] = pair;
      const isList = name === 'dependsOn' || name === 'blocking';
      const below = pair === pairs.at(-1) && (isList || own === '') ? linesBelow(lines, index, own, isList) : [];
      const value = { path, line: line.number, text: [own, ...below].filter(Boolean).join(', ') };
      const first = fields[name];
      if (value.text === '') continue;
      if (!first) fields[name] = value;
      else if (lettersOf(first.text.slice(0, 200)) !== lettersOf(value.text.slice(0, 200))) {
        warn(value, `this field was ignored, since line ${first.line} gives it already.`);
      }
    }
  });
  return fields;
}

/** The rest of a value that is wrapped, or written under its label. */
function linesBelow(lines: readonly Line[], labelIndex: number, own: string, isList: boolean): string[] {
  const label = lines[labelIndex];
  const texts: string[] = [];
  for (let index = labelIndex + 1; label && (isList || texts.length === 0); index++) {
    const line = lines[index];
    if (!line || holdsField(line)) break;
    const adjacent = line.number - 1 === lines[index - 1]?.number;
    const underHeading = label.kind === 'heading' && own === '';
    const wrapped = line.kind === 'text' && (adjacent || underHeading) && !/^(?:\*\*)?[\p{L} ]+\**:/u.test(line.text);
    const continues = own === '' || /^(?:task|and |\d)/i.test(line.text) || /(?:,|and|&)$/.test(texts.at(-1) ?? own);
    const listed = isList && own === '' && line.kind === 'item' && (underHeading || line.depth > label.depth);
    if (!listed && !(wrapped && continues)) break;
    texts.push(line.text);
  }
  return texts;
}
