// The outline that spec-kit and Kiro share: checkboxes, each with an id, under headings.
import { sourceOf, warnOfCodeBlocks, type Document } from './document.ts';
import type { Draft } from './draft.ts';
import { CHECKBOX, fieldsOf, holdsField, type Fields } from './fields.ts';
import { plainText, type Line } from './markdown.ts';
import { featureOf } from './names.ts';
import type { Warn } from './source.ts';
import { headOf } from './todo-entry.ts';
import { warnOfNotes } from './todo-file.ts';
import { groupFields, isCriteria } from './todo-outline.ts';
import { assigneeOf, type Value } from './values.ts';

/** Splits what follows a checkbox into an id and a title. It is null for a line that has no id. */
export type Splitter = (text: string, line: Line) => { id: string; title: string } | null;

export interface Numbered {
  draft: Draft;
  /** What follows the checkbox, as plain text. */
  text: string;
  section: Line | undefined;
  /** Its Dependencies field. */
  needs: Value | undefined;
}

/** A star after the box is Kiro's mark of an optional task. */
const afterBox = ({ text }: Line): string => plainText(text.replace(CHECKBOX, '').replace(/^\\?\* /, ''));

const hasBox = (line: Line): boolean => line.kind === 'item' && CHECKBOX.test(line.text);

const holdsCriteria = (heading: Line): boolean => isCriteria(heading) && !/^\W*(?:phase|tasks)\b/i.test(heading.text);

/** The outer checkboxes that may be tasks, and the headings above each line, outermost first. */
function outlineOf(lines: readonly Line[]): { boxes: Line[]; above: Line[][] } {
  let headings: Line[] = [];
  const title = lines.find(({ kind }) => kind === 'heading');
  const isSection = (line: Line) =>
    line.kind === 'heading' && !(line === title && line.depth === 1 && !/\d{3}/.test(line.text));
  const above = lines.map((line) =>
    isSection(line) ? (headings = [...headings.filter(({ depth }) => depth < line.depth), line]) : headings,
  );
  const criteria = new Set(lines.filter((line) => line.kind === 'heading' && holdsCriteria(line)));
  const isOuterBox = (line: Line) => hasBox(line) && line.depth === 1;
  return {
    boxes: lines.filter((line, index) => isOuterBox(line) && !above[index]?.some((each) => criteria.has(each))),
    above,
  };
}

/** Which kind of line has the ids. Headings have them only if most outer checkboxes are then their steps. */
function numberedKind(lines: readonly Line[], split: Splitter): 'item' | 'heading' | null {
  const { boxes, above } = outlineOf(lines);
  const isNumbered = (line: Line) => split(afterBox(line), line) !== null;
  const numbered = boxes.filter(isNumbered).length;
  if (numbered > 0 && numbered * 2 >= boxes.length) return 'item';
  const headings = new Set(lines.filter((line) => line.kind === 'heading' && isNumbered(line)));
  const steps = boxes.filter(({ number }) => above[number - 1]?.some((heading) => headings.has(heading)));
  return headings.size > 1 && steps.length * 2 >= boxes.length ? 'heading' : null;
}

export const isNumberedBy = ({ lines }: Document, split: Splitter): boolean => numberedKind(lines, split) !== null;

export function numberedTasks(document: Document, split: Splitter, warn: Warn): Numbered[] {
  const { path, lines } = document;
  const { above } = outlineOf(lines);
  const sections = above.map((headings) => headings.at(-1));
  const byHeadings = numberedKind(lines, split) === 'heading';
  const mayStart = (line: Line) =>
    line.kind === 'heading' ? byHeadings : hasBox(line) && !above[line.number - 1]?.some(holdsCriteria);
  const texts = new Map(lines.filter(mayStart).map((line) => [line, afterBox(line)]));
  const named = new Map([...texts].map(([line, text]) => [line, split(text, line)]));
  const taskSections = new Set(lines.filter((line) => named.get(line)).map(({ number }) => sections[number - 1]));
  const found: { head: Line; own: Line[]; parent: Line | undefined }[] = [];
  const notes: Line[] = [];
  let open: typeof found = [];
  for (const line of lines) {
    open = open.filter(({ head }) => holds(head, line));
    const isLooseBox = open.length === 0 && hasBox(line);
    if (named.get(line) || (isLooseBox && texts.has(line) && taskSections.has(sections[line.number - 1]))) {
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
    // In a feature's spec, a heading such as "Review" names a phase and not a status.
    const stated = ((!feature && above[head.number - 1]) || []).reduceRight(
      (inner: Fields, heading) => ({ ...groupFields(path, heading), ...inner }),
      { ...fields, ...fieldsOf(path, own.slice(1), warn) },
    );
    const isWrapped = (line: Line) => line.kind === 'text' && head.kind !== 'heading' && !holdsField(line);
    const end = own.findIndex((line, index) => index > 0 && !isWrapped(line));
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
      assignee: stated.assignee && assigneeOf(stated.assignee.text),
      section: section?.text,
      parent: parent && named.get(parent)?.id,
      formerTitle: formerTitle ?? undefined,
    };
    return { draft, text, section, needs: stated.dependsOn };
  });
}

function holds(head: Line, line: Line): boolean {
  if (line.kind === 'heading') return head.kind === 'heading' && line.depth > head.depth;
  if (head.kind === 'heading' || line.kind === 'blank') return true;
  return line.kind === 'item' ? line.depth > head.depth : line.depth >= head.depth;
}
