import { expect, test } from 'vitest';
import { digestOf } from '../../src/operations/board/known-lists.ts';
import { matcherFor } from '../../src/operations/board/matching.ts';
import { parseTaskFiles } from '../../src/task-files/parse.ts';

test.each([
  ['tasks.md', '- [ ] T001 [P] Bake', 'T001 [P] Bake'],
  ['tasks.md', '- [ ] 1. Bake', '1. Bake'],
  ['TODO.md', '- [ ] Bake', 'Bake'],
  ['TODO.md', '- [ ] TASK_2: Bake rye', 'Bake'],
])('a task that release 0.1.0 made of %s, %j, is known again', (path, text, title) => {
  const board = ['Sweep', title].map((each, index) => ({
    id: `TASK_${index + 1}`,
    title: each,
    imported: { title: digestOf(each) },
  }));
  const { format, lists } = parseTaskFiles([{ path, bytes: Buffer.from(text) }]);
  expect([
    ...matcherFor(board, { format, lists, gone: new Set() }, expect.unreachable)(lists[0]).known.values(),
  ]).toEqual([board[1]]);
});

function onReleasedBoard(titles, text) {
  const board = titles.map(([imported, title = imported], index) => ({
    id: `TASK_${index + 1}`,
    title,
    imported: { title: digestOf(imported) },
  }));
  const files = { ...parseTaskFiles([{ path: 'TODO.md', bytes: Buffer.from(text) }]), gone: new Set() };
  const warnings = [];
  const { known } = matcherFor(board, files, (warning) => warnings.push(warning))(files.lists[0]);
  return { ids: [...known.values()].map(({ id }) => id), warnings };
}

test('a task of release 0.1.0 is known again after its title was edited on the board', () => {
  expect(onReleasedBoard([['Bake', 'Bake rye']], '- [ ] Bake')).toEqual({ ids: ['TASK_1'], warnings: [] });
});

test('a second list takes over no task of release 0.1.0', () => {
  expect(onReleasedBoard([['Mix'], ['Bake']], '- [ ] TASK_1: Paint\n- [ ] TASK_2: Sweep')).toEqual({
    ids: [],
    warnings: [expect.stringContaining('another list')],
  });
});
