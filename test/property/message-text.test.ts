import fc from 'fast-check';
import { expect, test } from 'vitest';
import { adderHeader, prepareText as prepareFor } from '../../src/core/agent/message-text.ts';
import { CLAUDE_RULES } from '../../src/programs/claude/rules.ts';
import { refusalOf } from '../unit/refusal.ts';
import { awkwardText, seeded, textOf } from './seeded.ts';

const prepareText = (raw, front = '') => prepareFor(raw, front, CLAUDE_RULES.isCommand);

const isForbidden = (character) => {
  const code = character.codePointAt(0);
  return (code < 0x20 && !'\t\n\r'.includes(character)) || (code >= 0x7f && code <= 0x9f);
};
const withoutControls = (text) =>
  Array.from(text)
    .filter((character) => !isForbidden(character))
    .join('');
const hasContent = (text) => text.trim() !== '';

const blank = textOf([' ', '\t', '\n', '\r', '\u00a0', '\u2028', '\u3000', '\ufeff'], 4);
const commandLike = fc.tuple(blank, awkwardText).map(([space, rest]) => `${space}/${rest}`);
const message = fc.oneof(awkwardText, awkwardText.map(withoutControls), commandLike).filter(hasContent);
const header = fc.constantFrom('', adderHeader('Agent_1', 'session_0123456789ab'));

test('text without controls arrives as written', () => {
  const property = fc.property(message.map(withoutControls).filter(hasContent), header, (raw, front) => {
    expect(prepareText(raw, front).text).toBe(raw);
  });
  fc.assert(property, seeded());
});

test('no control but tab, LF and CR survives, and each leaves a mark in its place', () => {
  const property = fc.property(message, (raw) => {
    const { text } = prepareText(raw);
    expect(Array.from(text).filter(isForbidden)).toEqual([]);
    const pieces = Array.from(raw, (character) => prepareText(`x${character}`).text.slice(1));
    expect(pieces).not.toContain('');
    expect(text).toBe(pieces.join(''));
  });
  fc.assert(property, seeded());
  expect(prepareText('\x1b[2J\0\x7f\x9b').text).toBe('␛[2J␀␡<U+009B>');
});

test('what Claude Code is given never starts with a slash, even after white space', () => {
  const property = fc.property(message, header, (raw, front) => {
    const { prefix, text } = prepareText(raw, front);
    expect((prefix + text).trimStart()[0]).not.toBe('/');
  });
  fc.assert(property, seeded());
});

test('there is one warning for each kind of change, and none without a change', () => {
  const property = fc.property(message, header, (raw, front) => {
    const { prefix, text, warnings } = prepareText(raw, front);
    expect(warnings).toEqual([
      ...(text === raw ? [] : [expect.stringContaining('Control characters')]),
      ...(prefix === front ? [] : [expect.stringContaining('"/"')]),
    ]);
    expect(prefix === front).toBe(front !== '' || !text.trimStart().startsWith('/'));
  });
  fc.assert(property, seeded());
});

test.each(['a', 'é', '日', '🙂'])('the limit is 1,000,000 bytes of %s, not counting the header', (character) => {
  const width = Buffer.byteLength(character);
  const full = character.repeat(Math.floor(1_000_000 / width)) + 'x'.repeat(1_000_000 % width);
  expect(prepareText(full, '# Header\n').text === full).toBe(true);
  expect(refusalOf(() => prepareText(`${full}x`))).toMatch(/^ValidationError: .*1,000,000 bytes/);
});

test('a blank message is refused', () => {
  const property = fc.property(blank, header, (raw, front) => {
    expect(refusalOf(() => prepareText(raw, front))).toMatch(/^ValidationError: .*empty/);
  });
  fc.assert(property, seeded(50));
});

test('half of a surrogate pair is refused with its position', () => {
  expect(refusalOf(() => prepareText('🙂 \ud83d'))).toMatch(/^ValidationError: .*position 3/);
});
