import { expect, test } from 'vitest';
import { outlookOf } from '../../src/core/task/order.ts';

const id = (number) => `TASK_${number}`;
const board = (...rows) =>
  rows.map(([status, priority, ...needs], index) => ({
    id: id(index + 1),
    status,
    priority,
    dependsOn: needs.map(id),
  }));

test('tasks run by priority as they become ready, and those behind a blocked one come last', () => {
  const tasks = board(
    ['IN_PROGRESS', 'LOW'],
    ['NOT_STARTED', 'LOW'],
    ['NOT_STARTED', 'HIGH', 2],
    ['NOT_STARTED', 'MEDIUM', 1, 7],
    ['BLOCKED', 'HIGH'],
    ['NOT_STARTED', 'HIGH', 5, 3],
    ['COMPLETE', 'HIGH'],
  );
  expect(outlookOf(tasks)).toEqual({
    order: [4, 2, 3, 6].map(id),
    stranded: new Map(),
    criticalPath: [2, 3, 6].map(id),
  });
});

test('a cancelled or missing dependency strands all that wait behind it', () => {
  const tasks = board(
    ['CANCELLED', 'LOW'],
    ['NOT_STARTED', 'LOW', 1],
    ['NOT_STARTED', 'LOW', 2],
    ['NOT_STARTED', 'LOW', 9],
  );
  expect(Object.fromEntries(outlookOf(tasks).stranded)).toEqual({
    TASK_2: 'TASK_1',
    TASK_3: 'TASK_1',
    TASK_4: 'TASK_9',
  });
});

test('a chain of 10,000 is one critical path', () => {
  const tasks = board(
    ['NOT_STARTED', 'LOW'],
    ...Array.from({ length: 9999 }, (_, index) => ['NOT_STARTED', 'LOW', index + 1]),
  );
  expect(outlookOf(tasks).criticalPath).toHaveLength(10_000);
});

test('a task that is set aside for an agent goes before a more urgent one', () => {
  const [urgent, own] = board(['NOT_STARTED', 'HIGH'], ['NOT_STARTED', 'LOW']);
  expect(outlookOf([urgent, { ...own, isReserved: true }]).order).toEqual(['TASK_2', 'TASK_1']);
});
