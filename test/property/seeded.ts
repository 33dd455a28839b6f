import fc from 'fast-check';

const SEED = 271_828;

/** Every run tries the same cases, so a failure is never a matter of luck. */
export const seeded = (numRuns = 300) => ({ seed: SEED, numRuns });

export const textOf = (units: string[], maxLength = 30) => fc.string({ unit: fc.constantFrom(...units), maxLength });

/** Well-formed text, rich in the characters that terminals, shells and JSON treat specially. */
export const awkwardText = fc.string({
  unit: fc.oneof(
    fc.constantFrom(...Array.from('/ \t\n\r\0\x1b\x7f\x85\x9b\u00a0\u2028\ufeff"\'`$\\é日🙂')),
    fc.string({ unit: 'binary-ascii', minLength: 1, maxLength: 1 }),
    fc.string({ unit: 'binary', minLength: 1, maxLength: 1 }),
  ),
  maxLength: 60,
  size: 'max',
});

export const inAnyCase = (text: string) =>
  fc
    .array(fc.boolean(), { minLength: text.length, maxLength: text.length })
    .map((upper) =>
      Array.from(text, (letter, at) => (upper[at] ? letter.toUpperCase() : letter.toLowerCase())).join(''),
    );
