import fc from 'fast-check';
import { expect, test } from 'vitest';
import { endOf, pageOfList, pageOfText, startOf } from '../../src/core/text.ts';
import { awkwardText, seeded } from './seeded.ts';

const HALF_A_PAIR = /\p{Cs}/u;
/** Two control characters, written as JSON: what a page may hold whatever its budget. */
const SMALLEST_PAGE = 12;

function allPages(pageAt) {
  const pages = [];
  for (let offset = 0; offset !== null;) {
    const { content, nextOffset } = pageAt(offset);
    expect(nextOffset ?? Infinity).toBeGreaterThan(offset);
    pages.push(content);
    offset = nextOffset;
  }
  return pages;
}

test('pages of text join to the whole, fit their budget as JSON and split no surrogate pair', () => {
  const property = fc.property(awkwardText, fc.integer({ min: -5, max: 80 }), (text, budget) => {
    const pages = allPages((offset) => pageOfText(text, offset, budget));
    expect(pages.join('')).toBe(text);
    for (const page of pages) {
      expect(JSON.stringify(page).length - 2).toBeLessThanOrEqual(Math.max(budget, SMALLEST_PAGE));
      expect(page).not.toMatch(HALF_A_PAIR);
    }
  });
  fc.assert(property, seeded());
});

test('pages of a list join to the whole, are full, and pass their budget only for a single item', () => {
  const property = fc.property(fc.array(fc.string(), { size: 'medium' }), fc.nat(60), (items, budget) => {
    const pages = allPages((offset) => pageOfList(items, offset, budget, (item) => item));
    expect(pages.flat()).toEqual(items);
    expect(pages.filter((page) => page.length > 1 && JSON.stringify(page).length > budget)).toEqual([]);
    for (const [before, page] of pages.slice(1).entries()) {
      expect(JSON.stringify([...pages[before], page[0]]).length).toBeGreaterThan(budget);
    }
  });
  fc.assert(property, seeded(100));
});

test('an offset past the end gives an empty last page', () => {
  expect(pageOfText('abc', 9, 10)).toEqual({ content: '', nextOffset: null });
  expect(pageOfList([1], 9, 10, String)).toEqual({ content: [], nextOffset: null });
});

test.each([
  ['startOf', startOf, (text, cut) => cut.endsWith('…') && text.startsWith(cut.slice(0, -1))],
  ['endOf', endOf, (text, cut) => cut.startsWith('…') && text.endsWith(cut.slice(1))],
])('%s keeps to its length, marks a cut and splits no surrogate pair', (_name, shorten, isCutFrom) => {
  const property = fc.property(awkwardText, fc.integer({ min: 1, max: 40 }), (text, length) => {
    const cut = shorten(text, length);
    expect(cut.length).toBeLessThanOrEqual(length);
    expect(cut).not.toMatch(HALF_A_PAIR);
    expect(text.length <= length ? cut === text : isCutFrom(text, cut)).toBe(true);
  });
  fc.assert(property, seeded());
});
