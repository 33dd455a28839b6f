import { expect, test } from 'vitest';
import { isWithin } from '../../src/core/security.ts';
import { checkSettings } from '../../src/operations/actions/session-settings.ts';
import { checkOptions, grantIn } from '../../src/programs/claude/permissions.ts';
import { CLAUDE_RULES } from '../../src/programs/claude/rules.ts';
import { refusalOf } from './refusal.ts';

const allowing = (rule, level) => () => checkOptions({ allowed_tools: [rule] }, level);

test.each([
  'WebFetch(domain:example.com)',
  'WebSearch',
  'mcp__other',
  'Edit(//etc/**)',
  'Edit(link/**)',
  'Read,WebFetch',
  '*',
])('the rule %s is refused from HIGH up', (rule) => {
  expect(allowing(rule, 'MEDIUM')).not.toThrow();
  for (const level of ['HIGH', 'MAXIMUM']) expect(refusalOf(allowing(rule, level))).toMatch(/^SecurityError/);
});

test('rules that stay inside the sandbox are accepted, but a shell is not at MAXIMUM', () => {
  for (const rule of ['Edit', 'Bash(npm test *)', 'mcp__muster-team__*']) expect(allowing(rule, 'HIGH')).not.toThrow();
  expect(refusalOf(allowing('Bash', 'MAXIMUM'))).toMatch(/^SecurityError/);
});

test.each([
  [{ permission_mode: 'plan', allowed_tools: [] }, 'MEDIUM', null],
  [{ permission_mode: 'acceptEdits' }, 'HIGH', null],
  [{ permission_mode: 'acceptEdits' }, 'MEDIUM', 'permission_mode acceptEdits'],
  [{ permission_mode: 'auto' }, 'HIGH', 'permission_mode auto'],
  [{ allowed_tools: ['Read'] }, 'HIGH', 'allowed_tools'],
])('%j at %s grants %s', (config, level, grant) => {
  expect(grantIn(config, level)).toBe(grant);
});

test('a folder holds itself and what is below it, not a sibling with a longer name', () => {
  expect(['/a/b', '/a/b/c', '/a/bc', '/a'].filter((path) => isWithin(path, '/a/b'))).toEqual(['/a/b', '/a/b/c']);
  expect(isWithin('/a', '/')).toBe(true);
});

test('commands are taken below HIGH, from a caller who may approve', () => {
  const passing = (approvals, caller, level) => () =>
    checkSettings(
      { settings: { current: () => ({ approvals }) }, rules: CLAUDE_RULES },
      { caller },
      level,
      {},
      { setup_command: 'npm ci' },
    );
  expect(passing('caller', 'mcp', 'MEDIUM')).not.toThrow();
  expect(passing('person', 'cli', 'MEDIUM')).not.toThrow();
  expect(refusalOf(passing('person', 'mcp', 'MEDIUM'))).toMatch(/^SecurityError.*only the user can pass setup_command/);
  expect(refusalOf(passing('caller', 'cli', 'HIGH'))).toMatch(/^SecurityError.*outside the sandbox/);
});
