import { expect, test } from 'vitest';
import { z } from 'zod';
import { checkInput } from '../../src/core/checked-input.ts';
import { refusalOf } from './refusal.ts';

const schema = z.strictObject({
  message: z.string(),
  wait: z.boolean().default(true),
  seconds: z.number().min(0).optional(),
  level: z.enum(['LOW', 'MEDIUM']).optional(),
  names: z.array(z.string()).optional(),
  config: z.strictObject({ model: z.string().optional(), turns: z.int().optional() }).optional(),
  env: z.record(z.string(), z.string()).optional(),
});

test.each([
  ['null for an omitted value', { wait: null, seconds: null }, {}],
  ['a number as a string', { seconds: '1.5' }, { seconds: 1.5 }],
  ['a boolean as a string', { wait: 'False' }, { wait: false }],
  ['a number for text', { message: 42 }, { message: '42' }],
  ['a choice in another case', { level: ' low' }, { level: 'LOW' }],
  ['a key in another case', { Seconds: 1 }, { seconds: 1 }],
  ['a key in another case beside a null one', { seconds: null, Seconds: 1 }, { seconds: 1 }],
  ['an object as JSON, with slips inside', { config: '{"Turns":"3","model":null}' }, { config: { turns: 3 } }],
  ['a list as JSON', { names: '["a","b"]' }, { names: ['a', 'b'] }],
  ['one item for a list', { names: 'a' }, { names: ['a'] }],
])('forgives %s', (_name, given, meant) => {
  expect(checkInput(schema, { message: 'hi', ...given })).toEqual({ message: 'hi', wait: true, ...meant });
});

test.each(['null', 'true', ' 12 ', '{"a":1}'])('leaves the text %j, and the keys of a map, as they are', (text) => {
  const input = { message: text, wait: true, env: { Message: text } };
  expect(checkInput(schema, input)).toEqual(input);
});

test.each([
  [{ message: null }, 'message is required.'],
  [{ colour: 1 }, 'Unknown key "colour". The valid keys are: message, wait, seconds, level, names, config, env.'],
  [{ config: { flags: 1 } }, 'Unknown key "flags" in config. The valid keys are: model, turns.'],
  [{ Message: 'other' }, 'Unknown key "Message"'],
  [{ Seconds: 1, SECONDS: 2 }, 'Unknown key "SECONDS"'],
  [{ level: 'top' }, 'level must be one of LOW, MEDIUM, not "top".'],
  [{ wait: 'yes' }, 'wait must be of type boolean.'],
  [{ seconds: '' }, 'seconds must be of type number.'],
  [{ seconds: -1 }, 'seconds: Too small'],
  [{ names: '["a",' }, 'names must be of type array.'],
  [{ config: '{model' }, 'config must be of type object.'],
])('refuses %j', (given, reason) => {
  expect(refusalOf(() => checkInput(schema, { message: 'hi', ...given }))).toContain(`ValidationError: ${reason}`);
});

test('takes no input as no arguments', () => {
  expect(refusalOf(() => checkInput(schema, undefined))).toBe('ValidationError: message is required.');
});

test('keeps an error short however large the input', () => {
  const unknown = Object.fromEntries(Array.from({ length: 500 }, (_, n) => [`${n}`.repeat(500), 1]));
  const input = { ...unknown, level: 'x'.repeat(10_000), names: Array.from({ length: 500 }, () => ({})) };
  expect(refusalOf(() => checkInput(schema, input)).length).toBeLessThan(1500);
});
