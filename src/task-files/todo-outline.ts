// Which lines of a Markdown list start a task, and where each task ends.
import { posix } from 'node:path';
import { headingsAbove, type Document } from './document.ts';
import { CHECKBOX, holdsField, splitFields, type Fields } from './fields.ts';
import { isProse, plainText, type Line } from './markdown.ts';
import { leadingId } from './names.ts';
import { isPutOff, lettersOf, meansNothing, priorityNamed, statusNamed } from './values.ts';

/** Under these headings even a checkbox is no task. */
const CRITERIA = /(?:legend|^key|(?:acceptance|success|exit)criteria|definitionofdone|requiredreading)$/;
const NOTES = /(?:notes?|summary|overview|assignments|statistics)$|^(?:links|references|progress)$/;
const LIST_NAME = /to.?do|task|plan|backlog|list|roadmap/i;

export const isCriteria = ({ text }: Line): boolean => CRITERIA.test(lettersOf(text));
const isAside = (heading: Line): boolean => isCriteria(heading) || NOTES.test(lettersOf(heading.text));

export const hasId = (line: Line): boolean =>
  /task/i.test(line.text) && leadingId(plainText(line.text.replace(CHECKBOX, ''))) !== null;

/** It has a checkbox or an id. Outside a list, the id needs a colon or a dash, lest a sentence be taken for a task. */
export function isMarked(line: Line): boolean {
  const { kind, text } = line;
  if (kind === 'item' || kind === 'heading') return CHECKBOX.test(text) || hasId(line);
  return (
    kind === 'text' &&
    (CHECKBOX.test(text.replace(/^[-*]/, '')) || /^\W{0,4}task[ _-]?\d+\W{0,3}[:\p{Pd}]/iu.test(text))
  );
}

/** A heading such as "Done" or "High priority" speaks for the entries under it. */
export function groupFields(path: string, { number, text }: Line): Fields {
  const words = text.replace(/\(\d+\)$/, '').replace(/\btasks\b/i, '');
  const value = { path, line: number, text: words };
  if (statusNamed(words) || isPutOff(words)) return { status: value };
  return priorityNamed(words) ? { priority: value } : {};
}

const isGroup = (heading: Line): boolean => Object.keys(groupFields('', heading)).length > 0;

export interface Outline {
  /** `above` holds the headings that the line is under, outermost first. */
  startsTask(line: Line, above: readonly Line[]): boolean;
  /** The index of the first line that is not the task's own. */
  endOf(head: Line): number;
}

/** With `isIndex`, task files lie beside it, so it is known to mark its tasks. */
export function outlineOf({ path, lines }: Document, isIndex: boolean): Outline {
  const prose = lines.filter(isProse);
  const sections = headingsAbove(lines);
  const sectionOf = (line: Line) => sections[line.number - 1];
  const title = prose.find(({ kind }) => kind === 'heading');
  const isTitle = (line: Line) => line === title && line.depth === 1;
  const marked = prose.filter((line) => (line.kind === 'item' && line.depth > 1 ? hasId(line) : isMarked(line)));
  const markedSections = new Set(marked.map(sectionOf));
  const listSections = new Set(prose.filter(({ kind }) => kind === 'item' || kind === 'row').map(sectionOf));
  const isUnmarked = !isIndex && marked.length === 0;
  const givesField = ({ text, depth }: Line) => depth <= 1 && /^\W{0,4}(?:status|priority)\W{0,2}:/i.test(text);
  const fieldSections = new Set(isUnmarked ? prose.filter(givesField).map(sectionOf) : []);
  const isBareList = isUnmarked && LIST_NAME.test(`${posix.basename(path)} ${title?.text}`);

  const taskHeadings = new Set(marked.filter(({ kind }) => kind === 'heading'));
  const headings = prose.filter(({ kind }) => kind === 'heading');
  const following = new Map(prose.map((line, index) => [line, prose[index + 1]]));
  const lastAtDepth: (Line | undefined)[] = [];
  headings.forEach((line, index) => {
    const [next, sibling] = [following.get(line), lastAtDepth[line.depth]];
    lastAtDepth.length = line.depth;
    lastAtDepth.push(line);
    if (isTitle(line) || holdsField(line) || isAside(line) || isGroup(line) || /task_\d/i.test(line.text)) return;
    const hasFields = next && (next.kind === 'text' || next.kind === 'item') && holdsField(next) && !hasId(next);
    const isLeaf = (headings[index + 1]?.depth ?? 0) <= line.depth && !listSections.has(line);
    const isAmongTasks = isBareList ? listSections.size === 0 : !isIndex && sibling && taskHeadings.has(sibling);
    if (hasFields || fieldSections.has(line) || (isLeaf && isAmongTasks)) taskHeadings.add(line);
  });

  return {
    startsTask(line, allAbove) {
      if (line.kind === 'heading') return taskHeadings.has(line);
      const above = allAbove.filter((heading) => !isTitle(heading));
      if (isMarked(line)) return hasId(line) || !above.some(isCriteria);
      const section = above.at(-1);
      if (above.some(isCriteria) || (section && isAside(section))) return false;
      if (line.kind !== 'item') return line.kind === 'row';
      if (splitFields(line.text).before === '' || meansNothing(line.text)) return false;
      if (isBareList && taskHeadings.size === 0) return true;
      const isLabelled = /^\W{0,4}\*\*[^*]{1,60}(?:\*\*:|:\*\*)/.test(line.text);
      return (
        line.depth === 1 &&
        !isLabelled &&
        (markedSections.has(sectionOf(line)) || (taskHeadings.size === 0 && above.some(isGroup)))
      );
    },
    endOf: (head) => (head.kind === 'heading' ? endOfHeading(lines, head) : endOfItem(lines, head)),
  };
}

function endOfHeading(lines: readonly Line[], head: Line): number {
  let index = head.number;
  for (let line; (line = lines[index]); index++)
    if (line.kind === 'heading' && (line.depth <= head.depth || hasId(line))) break;
  return index;
}

function endOfItem(lines: readonly Line[], head: Line): number {
  let fieldDepth = Infinity;
  let index = head.number;
  for (let line; (line = lines[index]); index++) {
    if (line.kind === 'blank') continue;
    if (line.kind === 'heading' || line.depth < head.depth) break;
    if (line.kind === 'text' && isMarked(line) && (fieldDepth === Infinity || head.kind === 'text')) break;
    if (head.kind === 'text' && (line.kind === 'columns' || (line.kind === 'item' && CHECKBOX.test(line.text)))) break;
    if (line.kind === 'item' && line.depth <= head.depth) break;
    // An id nested under a field is its value; anywhere else it is a task of its own.
    if (line.kind === 'item' && line.depth <= fieldDepth && hasId(line)) break;
    if (line.depth <= fieldDepth) fieldDepth = holdsField(line) ? line.depth : Infinity;
  }
  return index;
}
