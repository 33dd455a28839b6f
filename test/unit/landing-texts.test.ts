import { expect, test } from 'vitest';
import { failingPart } from '../../src/core/check-log.ts';
import { pullBody, pullBranch } from '../../src/core/submission/messages.ts';

const noise = (count) => '✓ reports an error if it fails\nchecked: 0 errors, failures: 0\n'.repeat(count);

test.each([
  ' FAIL  test/basket.test.ts > totals',
  'not ok 3 - totals',
  'E   AssertionError: 2 != 3',
  "src/a.ts(3,1): error TS2304: Cannot find name 'b'.",
  "thread 'totals' panicked at src/lib.rs:3",
  '--- FAIL: TestTotals (0.00s)',
])('the failing part of a long log has "%s", what follows it, and the end', (line) => {
  const part = failingPart(`${noise(5000)}${line}\n  expected 3\n${noise(5000)}the end`);
  expect([part.includes(`${line}\n  expected 3`), part.endsWith('the end'), part.length < 6100]).toEqual([
    true,
    true,
    true,
  ]);
});

test('a log with no sign of a failure, or with nothing else, is cut to the same size', () => {
  for (const log of ['x'.repeat(8_000_000), 'FAIL\n'.repeat(1_000_000)])
    expect(failingPart(log).length).toBeLessThan(6100);
});

test("an agent's summary notifies nobody and closes no other issue", () => {
  const summary = 'Fixes #7 and closes o/r#8, for @ada. See `#9`, a@b.c and https://x.example/o/r/issues/3';
  expect(pullBody({ summary, issue: { number: 4 } })).toBe(
    'Fixes `#7` and closes `o/r#8`, for `@ada`. See `#9`, a@b.c and `https://x.example/o/r/issues/3`\n\nCloses #4',
  );
});

test.each([
  ['Café: "fix" ../it~', 'muster/task-3-cafe-fix-it-abc'],
  ['修复', 'muster/task-3-abc'],
])('the task %s has the branch %s', (title, branch) => {
  expect(pullBranch({ id: 'TASK_3', title }, 'abc')).toBe(branch);
});
