import { applyEdits, getNodeValue, modify, parseTree, printParseErrorCode, stripComments, visit } from 'jsonc-parser';
import { validationError } from '../core/errors.ts';

type Fault = ReturnType<typeof printParseErrorCode>;

const LENIENT = { allowTrailingComma: true, allowEmptyContent: true };

const CAUSES: Record<Fault, string> = {
  InvalidSymbol: 'names and text need double quotes around them',
  InvalidNumberFormat: 'this is not a valid number',
  PropertyNameExpected: 'a name in double quotes is missing',
  ValueExpected: 'a value is missing',
  ColonExpected: 'a colon is missing after the name',
  CommaExpected: 'a comma is missing before this',
  CloseBraceExpected: 'a closing } is missing',
  CloseBracketExpected: 'a closing ] is missing',
  EndOfFileExpected: 'there is more text after the end of the data',
  InvalidCommentToken: 'a comment is not allowed here',
  UnexpectedEndOfComment: 'this comment has no closing */',
  UnexpectedEndOfString: 'this text has no closing double quote on its line',
  UnexpectedEndOfNumber: 'this number is cut short',
  InvalidUnicode: 'a \\u in this text needs four hex digits; for a backslash, write \\\\',
  InvalidEscapeCharacter: 'a backslash in this text must be written twice, as \\\\',
  InvalidCharacter: 'this text holds a tab or another control character; for a tab, write \\t',
  '<unknown ParseErrorCode>': 'this cannot be read',
};

/** The decoder drops the byte-order mark. */
export function decodeText(bytes: Buffer): string {
  if (bytes[0] === 0xff && bytes[1] === 0xfe) return new TextDecoder('utf-16le').decode(bytes);
  if (bytes[0] === 0xfe && bytes[1] === 0xff) return new TextDecoder('utf-16be').decode(bytes);
  return new TextDecoder().decode(bytes);
}

/** Reads JSON as people and their editors write it. A file with no data in it is `{}`. */
export function parseHandEditedJson(bytes: Buffer, path: string): unknown {
  const text = decodeText(bytes);
  const tree = parseTree(text, [], LENIENT);
  visit(
    text,
    {
      // Only the first fault is worth reporting: the rest tend to follow from it.
      onError(code, offset, length, lineIndex, columnIndex) {
        const [line, column] = [lineIndex + 1, columnIndex + 1];
        const cause = causeOf(printParseErrorCode(code), text.slice(offset, offset + length));
        throw validationError(
          `${path} is not valid JSON at line ${line}, column ${column}: ${cause}. Correct the file and try again.`,
          { path, line, column },
        );
      },
    },
    LENIENT,
  );
  // jsonc-parser's own `parse` would let a "__proto__" key set a prototype, and its tree gives objects with none.
  return tree ? JSON.parse(JSON.stringify(getNodeValue(tree))) : {};
}

export interface JsonEntry {
  path: string[];
  value: unknown;
}

/** The text with these entries set. Its comments, line ends and indentation stay. */
export function withEntries(text: string, entries: readonly JsonEntry[]): string {
  const indent = /^[ \t]+(?=")/m.exec(text)?.[0] ?? '  ';
  const formattingOptions = { insertSpaces: !indent.includes('\t'), tabSize: indent.length };
  // After the last key, a new one would come between that key and its comment.
  const options = { formattingOptions, ...(stripComments(text) !== text && { getInsertionIndex: () => 0 }) };
  return entries.reduce((current, { path, value }) => applyEdits(current, modify(current, path, value, options)), text);
}

/** A save that is under way leaves a file empty, and one that a power cut ended may leave it full of NULs. */
export const holdsNoData = (bytes: Buffer): boolean =>
  stripComments(decodeText(bytes)).replaceAll('\0', '').trim() === '';

function causeOf(fault: Fault, token: string): string {
  if ((fault === 'InvalidSymbol' || fault === 'UnexpectedEndOfString') && /[“”„‘’]/.test(token)) {
    return 'curly quotes must be straight double quotes ("); in TextEdit, turn off Edit > Substitutions > Smart Quotes';
  }
  if (fault === 'InvalidSymbol') {
    if (token.startsWith('\\rtf')) return 'it was saved as rich text; in TextEdit, choose Format > Make Plain Text';
    if (/^[\s\p{C}]/u.test(token)) return 'there is an invisible character here, such as a non-breaking space';
    if (token.startsWith('#')) return 'a comment starts with //, not #';
  }
  return CAUSES[fault];
}
