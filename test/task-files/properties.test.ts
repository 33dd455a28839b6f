import fc from 'fast-check';
import { expect, test } from 'vitest';
import { MusterError } from '../../src/core/errors.ts';
import { PRIORITIES, TASK_STATUSES } from '../../src/core/task/task.ts';
import { DESCRIPTION_MARK } from '../../src/task-files/exact-text.ts';
import { exportTaskFiles } from '../../src/task-files/export.ts';
import { awkwardText, seeded, textOf } from '../property/seeded.ts';
import { LISTS, parse, TASK_FILE, TODO_FILES } from './samples.ts';

const PIECES = [
  ...Array.from('\n\n\n\r\t  |*_`~[]()<>\\"#:,-✅\ud800'),
  ...'# ,- ,- [x] ,```,---,|-|-|,| Task |,<!--,-->,&#13;,TASK_1,Task 2,none,Done,**Status**: ,**Status**,depends on ,Blocking: '.split(
    ',',
  ),
  DESCRIPTION_MARK,
];
const anyText = fc.oneof(awkwardText, textOf(PIECES, 3), textOf(PIECES, 12));
const anyId = fc.nat(30).map((number) => `TASK_${number}`);
const anySheet = fc.record({
  id: anyId,
  title: anyText.map((text) => text.replaceAll(/[\r\n]/g, '').slice(0, 300)),
  description: fc.oneof(anyText, fc.constant(TASK_FILE.replaceAll('\n', '\r\n'))),
  status: fc.constantFrom(...TASK_STATUSES),
  priority: fc.constantFrom(...PRIORITIES),
  dependsOn: fc.uniqueArray(anyId),
  assignee: fc.option(anyText),
});
const anyBoard = fc.uniqueArray(anySheet, { selector: (sheet) => sheet.id, minLength: 1, maxLength: 4 });

test('an export imports to the same sheets, also once its line ends are CRLF', () => {
  fc.assert(
    fc.property(anyBoard, fc.constantFrom('\n', '\r\n'), (sheets, lineEnd) => {
      const saved = Object.entries(exportTaskFiles(sheets)).map(([path, text]) => [
        path,
        text.replaceAll('\n', lineEnd),
      ]);
      expect(parse(Object.fromEntries(saved)).tasks).toEqual(sheets);
    }),
    seeded(),
  );
});

test('a description may itself be an exported file', () => {
  fc.assert(
    fc.property(anySheet, anySheet, (inner, outer) => {
      const sheet = { ...outer, description: exportTaskFiles([inner])[`tasks/${inner.id}.md`] };
      expect(parse(exportTaskFiles([sheet]))).toEqual({ format: 'ADDER+', tasks: [sheet], warnings: [] });
    }),
    seeded(100),
  );
});

test('any bytes give tasks or an error of ours', () => {
  const damaged = fc
    .tuple(fc.constantFrom(TASK_FILE, ...Object.values(TODO_FILES)), fc.nat(250), fc.nat(20), anyText)
    .map(([text, at, cut, insert]) => text.slice(0, at) + insert + text.slice(at + cut));
  const repeated = textOf(PIECES, 4).map((text) => text.repeat(150));
  const anyContent = fc.oneof(fc.uint8Array({ maxLength: 200 }), textOf(PIECES, 80), damaged, repeated);
  fc.assert(
    fc.property(fc.constantFrom('TODO.md', 'TASK_7.md', 'plan.md'), anyContent, (path, content) => {
      let outcome;
      try {
        outcome = parse({ [path]: content }).tasks;
      } catch (error) {
        outcome = error;
      }
      expect(outcome).toSatisfy((value) => Array.isArray(value) || value instanceof MusterError);
    }),
    seeded(800),
  );
});

test.each(Object.entries(LISTS))(
  'a damaged %s list gives tasks that fit a board, or an error of ours',
  (_, [path, text]) => {
    const values = [...text.matchAll(/"[^"\n]*"|\w+/g)];
    const cut = fc.tuple(fc.nat(text.length), fc.nat(20), anyText);
    const swap = fc
      .tuple(fc.constantFrom(...values), fc.json({ maxDepth: 2 }))
      .map(([value, json]) => [value.index, value[0].length, json]);
    fc.assert(
      fc.property(fc.oneof(cut, swap), ([at, length, insert]) => {
        let outcome;
        try {
          outcome = parse({ [path]: text.slice(0, at) + insert + text.slice(at + length) }).tasks;
        } catch (error) {
          outcome = error;
        }
        const fits = ({ title, status }) =>
          title.length > 0 && Array.from(title).length <= 300 && TASK_STATUSES.includes(status);
        expect(outcome).toSatisfy((value) => value instanceof MusterError || (value.length > 0 && value.every(fits)));
      }),
      seeded(150),
    );
  },
);
