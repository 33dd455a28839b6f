import { expect, test } from 'vitest';
import { digestOf, matcherFor } from '../../src/operations/board/matching.ts';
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
  expect([...matcherFor(board, format)(lists[0]).known.values()]).toEqual([board[1]]);
});
