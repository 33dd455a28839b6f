import type { Nodes } from 'mdast';
import { fromMarkdown } from 'mdast-util-from-markdown';
import { gfmFromMarkdown } from 'mdast-util-gfm';
import { toString } from 'mdast-util-to-string';
import { gfm } from 'micromark-extension-gfm';
import { oneLine } from '../core/text.ts';

export interface Line {
  /** From 1. */
  number: number;
  kind: 'blank' | 'code' | 'comment' | 'heading' | 'item' | 'text' | 'columns' | 'row';
  /** A heading's level, or else how many list items hold the line. */
  depth: number;
  source: string;
  /** Without heading or list marks and comments, and with single spaces. */
  text: string;
}

// The parser is quadratic in the length of a list, a table or a run of inline marks, so it only gets small pieces.
const WINDOW_LINES = 50;
const OUTLINE_CHARACTERS = 600;
const INLINE_CHARACTERS = 1000;

const INLINE = ['attention', 'autolink', 'characterReference', 'codeText', 'htmlText', 'labelEnd', 'strikethrough'];
const BLOCK = ['blockQuote', 'codeFenced', 'codeIndented', 'headingAtx', 'htmlFlow', 'list', 'table', 'thematicBreak'];
const UNUSED = ['definition', 'emailAutolink', 'protocolAutolink', 'wwwAutolink', 'gfmFootnoteDefinition'];

const parserWithout = (constructs: string[]) => {
  const options = {
    extensions: [gfm({ singleTilde: false }), { disable: { null: [...constructs, ...UNUSED] } }],
    mdastExtensions: gfmFromMarkdown().map((extension) => ({ ...extension, transforms: [] })),
  };
  return (markdown: string) => fromMarkdown(markdown, options);
};
const parseBlocks = parserWithout([...INLINE, 'labelStartImage', 'labelStartLink']);
const parseInline = parserWithout(BLOCK);

/** One line of Markdown as a reader sees it. */
export function plainText(markdown: string): string {
  const marked = /[*`[\\&~<]|(?<![\p{L}\p{N}])_/u.test(markdown);
  return oneLine(marked && markdown.length <= INLINE_CHARACTERS ? toString(parseInline(markdown)) : markdown);
}

export const cellsOf = ({ text }: Line): string[] =>
  text
    .replace(/^\|/, '')
    .replace(/(?<!\\)\|$/, '')
    .split(/(?<!\\)\|/)
    .map((cell) => cell.trim());

export const isProse = ({ kind }: Line): boolean => kind !== 'blank' && kind !== 'code' && kind !== 'comment';

/** Says what each line is part of. Front matter counts as a comment. */
export function linesOf(sources: readonly string[]): Line[] {
  const lines = sources.map((source, index): Line => ({
    number: index + 1,
    kind: 'blank',
    depth: 0,
    source,
    text: '',
  }));
  const bodyStart = frontMatterLength(sources);
  for (const line of lines.slice(0, bodyStart)) line.kind = 'comment';
  let open: (Line | null)[] = [];
  for (let start = bodyStart; start < lines.length; start += WINDOW_LINES) {
    const window = [...open, ...lines.slice(start, start + WINDOW_LINES)];
    const tree = parseBlocks(window.map((line) => `${outlineOf(line?.source ?? '')}\n`).join(''));
    classify(tree, window, 0);
    open = openingLines(tree, window);
  }
  for (const line of lines) if (isProse(line)) line.text = contentOf(line);
  return lines;
}

function frontMatterLength(sources: readonly string[]): number {
  const fence = sources[0]?.trim();
  if ((fence !== '---' && fence !== '+++') || !/^[\w-]+ ?[:=]/.test(sources[1] ?? '')) return 0;
  return sources.findIndex((source, index) => index > 0 && [fence, '...'].includes(source.trim())) + 1;
}

/** A short line of the same block structure. A tag such as <details> would hide the Markdown that follows it. */
const outlineOf = (source: string): string =>
  source
    .replaceAll(/[\u200b\ufeff]/g, '')
    .replaceAll('\u00a0', ' ')
    .replace(/^([\s>*+\d.)-]{60})[\s>*+\d.)-]+/, '$1')
    .replace(/^( {0,3}#{1,6})(?=task)/i, '$1 ')
    .replace(/^(\s*)[•◦▪–](?=\s)/, '$1-')
    .replaceAll(/(?<=\S)[ \t]{5,}/g, ' ')
    .replaceAll(/-{4,}/g, '---')
    .replaceAll(/<(?!!--|\/?pre\b)/g, '(')
    .replace(new RegExp(`(?<=^.{${OUTLINE_CHARACTERS}}).+`, 's'), (rest) => (rest.includes('-->') ? '-->' : ''));

const spanOf = ({ position }: Nodes): [number, number] => [(position?.start.line ?? 1) - 1, position?.end.line ?? 0];

function classify(node: Nodes, window: (Line | null)[], depth: number): void {
  const [start, end] = spanOf(node);
  const mark = (kind: Line['kind'], from: number, to: number, level = depth) => {
    for (const line of window.slice(from, to)) if (line) Object.assign(line, { kind, depth: level });
  };
  if (node.type === 'code') mark('code', start, end);
  else if (node.type === 'html') mark('comment', start, end);
  else if (node.type === 'paragraph') mark('text', start, end);
  else if (node.type === 'heading') mark('heading', start, Math.max(start + 1, end - 1), node.depth);
  else if (node.type === 'table') {
    mark('columns', start, start + 1);
    mark('row', start + 2, end);
  } else if ('children' in node) {
    const inner = node.type === 'listItem' ? depth + 1 : depth;
    for (const child of node.children) classify(child, window, inner);
    if (node.type === 'listItem' && window[start]?.kind === 'text') mark('item', start, start + 1, inner);
  }
}

/** The few lines that put the parser back where the window ended: in the same list items, and the same block. */
function openingLines(tree: Nodes, window: (Line | null)[]): (Line | null)[] {
  const itemStarts = new Set<number>();
  let node = tree;
  while (node.type === 'root' || node.type === 'list' || node.type === 'listItem' || node.type === 'blockquote') {
    if (node.type === 'listItem') itemStarts.add(spanOf(node)[0]);
    const last: Nodes | undefined = node.children.at(-1);
    if (!last) break;
    node = last;
  }
  const [start, end] = spanOf(node);
  itemStarts.delete(start);
  const block = [...new Set([start, start + 1, end - 1])].filter((index) => index >= start && index < end);
  return [
    // Copies, since what these lines are is settled, and the lines that showed it are left out.
    ...[...itemStarts].flatMap((index) => [copyOf(window[index]), null]),
    ...block.map((index) => window[index] ?? null),
    ...(end < window.length ? [null] : []),
  ];
}

const copyOf = (line: Line | null | undefined): Line | null => (line ? { ...line } : null);

function contentOf({ kind, source }: Line): string {
  const visible = source.replaceAll(/[\u200b\ufeff]/g, '').replaceAll(/<!--(?:(?!<!--).){0,500}?-->/g, '');
  const text = oneLine(visible).replace(/^(?:> ?){1,20}/, '');
  if (kind === 'heading') return text.replace(/^#{1,6} ?/, '').replace(/ #{1,6}$/, '');
  return kind === 'item' ? text.replace(/^(?:[-*+•◦▪–]|\d{1,9}[.)]) /, '') : text;
}
