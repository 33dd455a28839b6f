import { expect, test } from 'vitest';
import { answerFor } from '../../src/core/agent/answers.ts';
import { isLimitMenu, offeredOptions, readDialog } from '../../src/programs/claude/dialogs.ts';
import { resultOf, subjectOfElicitation } from '../../src/programs/claude/elicitation.ts';
import { isApproval } from '../../src/programs/claude/permissions.ts';

const RULE = '─'.repeat(60);
const screen = (...lines) => ['❯ an earlier prompt', '● 1. an earlier reply', RULE, ...lines, ''].join('\n');

test('the input box is no dialog', () => {
  expect(readDialog(screen('❯ ', RULE, '  esc to interrupt'))).toBeNull();
});

test('an option that costs money is never offered', () => {
  const menu = readDialog(
    screen(
      '  ❯ 1. Stop and wait for limit to reset',
      '    2. Switch to usage credits',
      '    3. Upgrade your plan',
      '  enter to confirm · esc to cancel',
    ),
  );
  expect([isLimitMenu(menu), offeredOptions(menu)]).toEqual([true, ['Stop and wait for limit to reset', 'Cancel']]);
});

test("a form's fields are not taken for options, and cancelling is no approval", () => {
  const form = readDialog(
    screen('  ❯ db*:  ▸ not set', '    n:    not set', '    Accept    Decline', '  esc to cancel'),
  );
  expect(offeredOptions(form)).toEqual(['Cancel']);
  expect(isApproval({ type: 'option', label: 'Cancel' })).toBe(false);
});

test("an answer gets the types of an MCP server's form, or is refused", () => {
  const properties = {
    sizes: {
      type: 'array',
      items: {
        anyOf: [
          { const: 's', title: 'Small, thin' },
          { const: 'l', title: 'Large' },
        ],
      },
    },
    rush: { type: 'boolean' },
    count: { type: 'integer' },
  };
  const elicitation = { server: 'shop', message: 'Order?', schema: { type: 'object', properties } };
  const content = (answers) => resultOf(elicitation, answerFor(subjectOfElicitation(elicitation), { answers })).content;
  expect(content({ sizes: ['large', 'Small, thin'], rush: 'no', count: '0' })).toEqual({
    sizes: ['s', 'l'],
    rush: false,
    count: 0,
  });
  expect(() => content({ sizes: ['Large', 'Huge'] })).toThrow('a list from');
  expect(() => content({ count: '1.5' })).toThrow('a whole number');
});
