import { expect, test } from 'vitest';
import { judge, judgeTeamwork } from './judge.ts';

test('the judge sees each kind of fault', () => {
  const outcome = (number, state = 'answered', response = `re: A #${number}`) => ({
    agent_name: 'A',
    text: `A #${number}`,
    state,
    response,
  });
  const outcomes = [outcome(1), outcome(2), outcome(3), outcome(4, 'answered', 're: A #1'), outcome(5, 'failed')];
  expect(
    judge({
      killed: { agent: { A: 0 } },
      outcomes,
      received: ['A #1', 'A #1', 'A #4', 'A #3', 'ghost'],
      strays: ['sleep'],
    }),
  ).toEqual([
    'Left running: sleep',
    'Received twice: A #1',
    'Lost: A #2 is answered',
    'Wrong reply: A #4 is answered with re: A #1',
    'Never sent: ghost',
    'A was killed 0 times and failed 1 messages',
    'Out of order: A #3',
  ]);
});

test('the judge of teamwork sees each kind of fault', () => {
  const task = (number, status = 'COMPLETE') => ({ task_id: `TASK_${number}`, title: 'Part', status, note: 'why' });
  expect(
    judgeTeamwork({
      tasks: [task(1), task(2), task(3), task(4, 'BLOCKED')],
      subjects: ['TASK_1: Part', 'TASK_2: Part', 'TASK_2: Part'],
      files: { whole: 'a', cut: 'li', stray: '' },
      wanted: { whole: 'a', cut: 'line', lost: 'x' },
      status: ' M cut',
      locks: ['index.lock'],
    }),
  ).toEqual([
    'Left locked: index.lock',
    'TASK_2 landed 2 times',
    'TASK_3 landed 0 times',
    'TASK_4 is BLOCKED: why',
    'cut on main has 2 characters, not 4',
    'lost on main has no characters, not 1',
    'stray on main has 0 characters, not none',
    "The user's checkout is not clean:  M cut",
  ]);
});
