import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { decodeText, parseHandEditedJson } from '../../src/settings/json-file.ts';

const ENCODINGS = {
  'UTF-8': (text) => Buffer.from(text),
  'UTF-8 with a mark': (text) => Buffer.from(`\uFEFF${text}`),
  'UTF-16 LE': (text) => Buffer.from(`\uFEFF${text}`, 'utf16le'),
  'UTF-16 BE': (text) => Buffer.from(`\uFEFF${text}`, 'utf16le').swap16(),
};

const parse = (text) => parseHandEditedJson(Buffer.from(text), '/settings/config.json');

describe.each(Object.entries(ENCODINGS))('%s', (_name, encode) => {
  test('decodes to the text that was written', () => {
    expect(decodeText(encode('naïve 日本 🙂'))).toBe('naïve 日本 🙂');
    expect(decodeText(encode(''))).toBe('');
  });

  test('any value reads as it would from a clean file, despite CRLF, comments and trailing commas', () => {
    fc.assert(
      fc.property(fc.jsonValue(), (value) => {
        const json = JSON.stringify(value, null, 2);
        const edited = `// mine\n{ "list": [/* one */ ${json},], }\n`.replaceAll('\n', '\r\n');
        expect(parseHandEditedJson(encode(edited), 'config.json')).toEqual({ list: [JSON.parse(json)] });
      }),
      { seed: 1 },
    );
  });
});

test('a UTF-16 file that was cut inside a character still decodes', () => {
  expect(decodeText(ENCODINGS['UTF-16 BE']('ab').subarray(0, -1))).toBe('a\uFFFD');
});

test.each(['', ' \r\n', '\uFEFF', '// nothing yet\n/* at all */'])('%j is an empty object', (text) => {
  expect(parse(text)).toStrictEqual({});
});

test('null is not mistaken for an empty file', () => {
  expect(parse('null')).toBeNull();
});

test('text that looks like a comment or holds curly quotes is kept', () => {
  expect(parse('{"a": "http://x/* “y” */,]"}')).toStrictEqual({ a: 'http://x/* “y” */,]' });
});

test('a __proto__ key is only a key', () => {
  const value = parse('{"__proto__": {"admin": true}}');
  expect(Object.keys(value)).toEqual(['__proto__']);
  expect(value.admin).toBeUndefined();
});

test.each([
  ['{\n  "a": 1\n  "b": 2\n}', 3, 3, 'a comma is missing'],
  ['\uFEFF{\r\n  "a" 1\r\n}', 2, 7, 'a colon is missing'],
  ['{"a": }', 1, 7, 'a value is missing'],
  ['{"a": 1\n', 2, 1, 'a closing } is missing'],
  ['{"a": [1', 1, 9, 'a closing ] is missing'],
  ['{}\n}', 2, 1, 'more text after the end'],
  ['{a: 1}', 1, 2, 'need double quotes'],
  ["{'a': 1}", 1, 2, 'need double quotes'],
  ['{"a": "b\n}', 1, 7, 'no closing double quote'],
  ['{"a": "C:\\Data"}', 1, 7, 'backslash'],
  ['/* unfinished', 1, 1, 'no closing */'],
  ['# note\n{}', 1, 1, 'starts with //'],
  ['{\u00A0"a": 1}', 1, 2, 'invisible character'],
  ['{\n  “a”: 1\n}', 2, 3, 'Smart Quotes'],
  ['{"a": "b”\n}', 1, 7, 'Smart Quotes'],
  ['{\\rtf1\\ansi}', 1, 2, 'Make Plain Text'],
])('%j is refused at line %i, column %i: %s', (text, line, column, cause) => {
  expect(() => parse(text)).toThrow(`/settings/config.json is not valid JSON at line ${line}, column ${column}: `);
  expect(() => parse(text)).toThrow(cause);
  expect(() => parse(text)).toThrow(expect.objectContaining({ type: 'ValidationError' }));
});
