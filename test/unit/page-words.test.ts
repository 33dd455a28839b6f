import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { briefDuration } from '../../src/core/text.ts';
import { OPERATIONS } from '../../src/operations/catalog.ts';
import { inPageWords } from '../../web/lib/words.ts';
import { CHECKOUT } from '../support/files.ts';

test.each([
  [
    'Agent_1 is working. Wait for it with wait_for_agents, or pass force to delete it anyway.',
    'Agent_1 is working. Wait for it, or tick the box to do it anyway.',
  ],
  ['It is STOPPED. Use control_agent with resume first.', 'It is STOPPED. Resume it first.'],
  [
    'It is held. If the user agrees, raise its budget_usd with update_session.',
    'It is held. Raise its budget in the session’s settings.',
  ],
  ['"merge_work" and src/merge_work.ts conflict.', '"merge_work" and src/merge_work.ts conflict.'],
])('%s', (text, expected) => {
  expect(inPageWords(text)).toBe(expected);
});

test('no advice that Muster gives reaches the page with the name of a tool', () => {
  const tool = new RegExp(String.raw`(?<= )(?:${OPERATIONS.map(({ name }) => name).join('|')})\b|pass force`);
  const sources = ['core', 'engine', 'operations/actions', 'operations/board', 'git', 'places'].flatMap((folder) =>
    readdirSync(join(CHECKOUT, 'src', folder), { recursive: true })
      .filter((name) => name.endsWith('.ts') && !name.includes('prompts'))
      .map((name) => readFileSync(join(CHECKOUT, 'src', folder, name), 'utf8')),
  );
  const advice = sources
    .flatMap((source) => source.split('\n'))
    .filter((line) => tool.test(line) && !/^\s*(?:\/|\*)/.test(line));
  expect(advice.length).toBeGreaterThan(40);
  expect(advice.map(inPageWords).filter((line) => tool.test(line))).toEqual([]);
});

test('a span of time keeps its second unit', () => {
  expect([59_999, 3_600_000, 7_080_000, 93_600_000].map(briefDuration)).toEqual(['59s', '1h', '1h 58m', '1d 2h']);
});
