// The outline that spec-kit and Kiro share: checkboxes, each with an id, under headings.
import { headingsAbove, sourceOf, warnOfCodeBlocks, type Document } from './document.ts';
import type { Draft } from './draft.ts';
import { CHECKBOX, fieldsOf } from './fields.ts';
import { plainText, type Line } from './markdown.ts';
import { featureOf } from './names.ts';
import type { Warn } from './source.ts';
import { headOf } from './todo-entry.ts';
import { warnOfNotes } from './todo-file.ts';

/** Splits what follows a checkbox into an id and a title. It is null for a line that has no id. */
export type Splitter = (text: string, line: Line) => { id: string; title: string } | null;

export interface Numbered {
  draft: Draft;
  /** What follows the checkbox, as plain text. */
  text: string;
  section: Line | undefined;
}

/** A star after the box is Kiro's mark of an optional task. */
const afterBox = ({ text }: Line): string => plainText(text.replace(CHECKBOX, '').replace(/^\\?\* /, ''));

const hasBox = (line: Line): boolean => line.kind === 'item' && CHECKBOX.test(line.text);
const mayStart = (line: Line): boolean => hasBox(line) || line.kind === 'heading';

/** Most of the file's outer checkboxes have such an id, or else its headings do. */
export function isNumberedBy({ lines }: Document, split: Splitter): boolean {
  const isNumbered = (line: Line) => split(afterBox(line), line) !== null;
  const boxes = lines.filter((line) => hasBox(line) && line.depth === 1);
  const numbered = boxes.filter(isNumbered).length;
  return (
    (numbered > 0 && numbered * 2 >= boxes.length) || lines.some((line) => line.kind === 'heading' && isNumbered(line))
  );
}

export function numberedTasks(document: Document, split: Splitter, warn: Warn): Numbered[] {
  const { path, lines } = document;
  const sections = headingsAbove(lines);
  const texts = new Map(lines.filter(mayStart).map((line) => [line, afterBox(line)]));
  const named = new Map([...texts].map(([line, text]) => [line, split(text, line)]));
  const taskSections = new Set(lines.filter((line) => named.get(line)).map(({ number }) => sections[number - 1]));
  const found: { head: Line; own: Line[]; parent: Line | undefined }[] = [];
  const notes: Line[] = [];
  let open: typeof found = [];
  for (const line of lines) {
    open = open.filter(({ head }) => holds(head, line));
    const isLooseBox = open.length === 0 && hasBox(line);
    if (named.get(line) || (isLooseBox && taskSections.has(sections[line.number - 1]))) {
      const task = { head: line, own: [], parent: open.at(-1)?.head };
      found.push(task);
      open.push(task);
    } else if (isLooseBox || (open.length === 0 && line.kind === 'item' && split(plainText(line.text), line))) {
      notes.push(line);
    }
    open.at(-1)?.own.push(line);
  }
  warnOfNotes(path, notes, warn);
  warnOfCodeBlocks(document, warn);

  const feature = featureOf(path);
  return found.map(({ head, own, parent }) => {
    const place = { path, line: head.number };
    const [text = '', section] = [texts.get(head), sections[head.number - 1]];
    const { title: formerTitle, fields } = headOf(head.text, place);
    const stated = { ...(head.kind === 'heading' && fieldsOf(path, own.slice(1), warn)), ...fields };
    const end = own.findIndex((line, index) => index > 0 && (line.kind !== 'text' || head.kind === 'heading'));
    const wrapped = own.slice(1, end < 0 ? undefined : end).map((line) => plainText(line.text));
    const mark = CHECKBOX.exec(head.text)?.[1]?.trim();
    const context = [feature && `Feature: ${feature}`, section && section !== head && `Section: ${section.text}`];
    const draft = {
      ...place,
      id: named.get(head)?.id ?? null,
      title: [named.get(head)?.title ?? text, ...wrapped].join(' ').trim() || null,
      description: [sourceOf(own), ...context].filter(Boolean).join('\n\n'),
      status:
        mark === '-'
          ? { ...place, text: 'IN_PROGRESS' }
          : mark?.toLowerCase() === 'x'
            ? { ...place, text: 'COMPLETE' }
            : stated.status,
      priority: stated.priority,
      parent: parent && named.get(parent)?.id,
      formerTitle: formerTitle ?? undefined,
    };
    return { draft, text, section };
  });
}

function holds(head: Line, line: Line): boolean {
  if (line.kind === 'heading') return head.kind === 'heading' && line.depth > head.depth;
  if (head.kind === 'heading' || line.kind === 'blank') return true;
  return line.kind === 'item' ? line.depth > head.depth : line.depth >= head.depth;
}
