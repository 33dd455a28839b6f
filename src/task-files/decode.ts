import { isUtf8 } from 'node:buffer';
import { windows1252toString } from '@exodus/bytes/single-byte.js';
import { decodeText } from '../settings/json-file.ts';
import { faultAt, type TaskFile, type Warn } from './source.ts';

/** The file's text, with line ends as LF. */
export function textOf(file: TaskFile, warn: Warn): string {
  const { text: decoded, damaged } = decode(file, warn);
  const text = decoded.replaceAll(/\r\n?/g, '\n');
  const refuse = (index: number, cause: string) =>
    faultAt({ path: file.path, line: text.slice(0, index).split('\n').length }, cause);
  if (text.includes('\0'))
    throw refuse(text.indexOf('\0'), 'this is not text: it holds a zero byte. Save it as UTF-8.');
  if (damaged) throw refuse(text.indexOf('\ufffd'), 'a character is damaged or in another encoding. Save it as UTF-8.');
  if (text.startsWith('{\\rtf')) throw refuse(0, 'it was saved as rich text. Save it as plain text.');
  return text;
}

function decode({ path, bytes }: TaskFile, warn: Warn): { text: string; damaged: boolean } {
  const wide = asMarkedUtf16(bytes);
  if (wide) {
    const text = decodeText(wide);
    return { text, damaged: wide.length % 2 === 1 };
  }
  const text = decodeText(bytes);
  if (isUtf8(bytes)) return { text, damaged: false };
  const partlyUtf8 = /[^\p{ASCII}\ufffd]/u.test(bytes.toString());
  if (partlyUtf8) return { text, damaged: true };
  warn({ path, line: 1 }, 'it is not UTF-8, so it was read as Windows-1252.');
  // Some versions of Node's TextDecoder read it as Latin-1, and so lose curly quotes and the euro sign.
  return { text: windows1252toString(bytes), damaged: false };
}

function asMarkedUtf16(bytes: Buffer): Buffer | null {
  const [first, second] = bytes;
  if ((first === 0xff && second === 0xfe) || (first === 0xfe && second === 0xff)) return bytes;
  if (first && second === 0) return Buffer.concat([Buffer.from([0xff, 0xfe]), bytes]);
  if (first === 0 && second) return Buffer.concat([Buffer.from([0xfe, 0xff]), bytes]);
  return null;
}
