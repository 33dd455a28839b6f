import type { Nodes, TableRow } from 'mdast';
import { fromMarkdown } from 'mdast-util-from-markdown';
import { gfmFromMarkdown } from 'mdast-util-gfm';
import { gfm } from 'micromark-extension-gfm';
import type { ComponentChild } from 'preact';
import { useMemo } from 'preact/hooks';
import { Code, Visible, withPlainEmoji } from './text.tsx';

/** Past these, parsing or drawing could freeze the page, so the text is shown as written. */
const MOST_CHARACTERS = 30_000;
const MOST_DEPTH = 20;
const PIECE_CHARACTERS = 4000;
const MOST_PIECES = 100;

function elementOf(node: Nodes, source: string, depth: number): ComponentChild {
  const asWritten = () => <Visible text={source.slice(node.position?.start.offset, node.position?.end.offset)} />;
  if (depth > MOST_DEPTH) return asWritten();
  const inside = (parent: Nodes = node) =>
    'children' in parent ? parent.children.map((child) => elementOf(child, source, depth + 1)) : null;
  const rowOf = (row: TableRow, index: number) => (
    <tr>{row.children.map((cell) => (index === 0 ? <th>{inside(cell)}</th> : <td>{inside(cell)}</td>))}</tr>
  );
  switch (node.type) {
    case 'root':
      return inside();
    case 'text':
      return <Visible text={node.value} />;
    case 'paragraph':
      return <p>{inside()}</p>;
    case 'heading':
      return <p class="heading">{inside()}</p>;
    case 'strong':
      return <strong>{inside()}</strong>;
    case 'emphasis':
      return <em>{inside()}</em>;
    case 'delete':
      return <del>{inside()}</del>;
    case 'blockquote':
      return <blockquote>{inside()}</blockquote>;
    case 'list':
      return node.ordered ? <ol start={node.start ?? 1}>{inside()}</ol> : <ul>{inside()}</ul>;
    case 'listItem':
      return <li class={typeof node.checked === 'boolean' ? `checked-${node.checked}` : undefined}>{inside()}</li>;
    case 'inlineCode':
      return (
        <code>
          <Visible text={node.value} />
        </code>
      );
    case 'code':
      return node.meta ? <pre class="code">{asWritten()}</pre> : <Code text={node.value} />;
    case 'table':
      return (
        <div class="scrolls" role="group" aria-label="Table" tabIndex={0}>
          <table>
            <tbody>{node.children.map(rowOf)}</tbody>
          </table>
        </div>
      );
    case 'break':
      return <br />;
    case 'thematicBreak':
      return <hr />;
    case 'link':
      if (!/^https?:\/\//i.test(node.url) || node.title) return asWritten();
      return (
        <a href={node.url} title={node.url} target="_blank" rel="noopener noreferrer">
          {inside()}
        </a>
      );
    // HTML, images and whatever else there is: nothing is run, loaded or left out.
    default:
      return asWritten();
  }
}

function elementsOf(source: string): ComponentChild {
  if (source.length > MOST_CHARACTERS) return <Visible text={source} />;
  try {
    return elementOf(fromMarkdown(source, { extensions: [gfm()], mdastExtensions: [gfmFromMarkdown()] }), source, 0);
  } catch {
    return <Visible text={source} />;
  }
}

/**
 * The parser's time grows with the square of a text's length, so a long one is cut where a block or an item starts.
 * A table or a code block that is cut is opened again in the next piece.
 */
function piecesOf(text: string): string[] {
  const pieces = [''];
  let [fence, tableHead, last] = ['', '', ''];
  for (const line of text.split(/(?<=\n)/)) {
    const mark = /^\s*(`{3,}(?=[^`]*$)|~{3,})/.exec(line)?.[1];
    if (!line.includes('|')) tableHead = '';
    const startsBlock = (last.trim() === '' && /^\S/.test(line)) || /^(?:[-*+]|\d+\.|#+) /.test(line);
    const isFull = (pieces.at(-1)?.length ?? 0) > (fence ? MOST_CHARACTERS / 2 : PIECE_CHARACTERS);
    if (isFull && pieces.length < MOST_PIECES && (fence ? !mark : tableHead || startsBlock))
      pieces.push(fence ? `${fence}\n` : tableHead);
    pieces[pieces.length - 1] += line;
    if (mark && (!fence || (mark.startsWith(fence) && line.trim() === mark))) fence = fence ? '' : mark;
    if (!fence && last.includes('|') && /^[\s:|]*-[\s:|-]*$/.test(line)) tableHead ||= last + line;
    last = line;
  }
  return pieces;
}

export const Markdown = ({ text }: { text: string }) =>
  useMemo(
    () => <div class="prose">{piecesOf(withPlainEmoji(text.replaceAll('\r\n', '\n'))).map(elementsOf)}</div>,
    [text],
  );
