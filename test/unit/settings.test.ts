import { rmSync, writeFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { SettingsFile } from '../../src/settings/settings-file.ts';
import { scratchPath } from '../support/records.ts';
import { refusalOf } from './refusal.ts';

function settingsWith(text) {
  const file = new SettingsFile(scratchPath('config.json'));
  writeFileSync(file.path, text);
  return file;
}

test('no file means the documented defaults', () => {
  expect(new SettingsFile(scratchPath('config.json')).current()).toMatchObject({
    agent_env: {},
    tabs: 'auto',
    max_agents: 32,
    max_agents_per_session: 16,
    max_wait_seconds: 50,
    min_security_level: 'MEDIUM',
  });
});

test.each([
  ['a byte-order mark', '\uFEFF{"max_agents": 3}'],
  ['CRLF', '{\r\n"max_agents": 3\r\n}\r\n'],
  ['comments', '// Mine\n{/* few */ "max_agents": 3}'],
  ['a trailing comma', '{"max_agents": 3,}'],
  ["an editor's $schema", '{"$schema": "schema.json", "max_agents": 3}'],
])('a file with %s reads as a clean one', (_name, text) => {
  expect(settingsWith(text).current().max_agents).toBe(3);
});

test.each([
  ['{"max_agent": 3}', /Unknown key "max_agent"\. The valid keys are: .*max_agents/],
  ['{\r\n"tabs": "none"\r\n"max_agents": 3}', /line 3/],
  ['{"max_agents": 0}', /max_agents/],
  ['{"agent_env": {"A B": "c"}}', /agent_env/],
  ['[]', /must be of type object/],
])('%j is refused with the file and the cause', (text, cause) => {
  const file = settingsWith(text);
  const refusal = refusalOf(() => file.current());
  expect(refusal).toContain(`ValidationError: ${file.path}`);
  expect(refusal).toMatch(cause);
});

test('a change applies at once, and so does a return to the defaults', () => {
  const file = settingsWith('{"max_agents": 3}');
  expect(file.current().max_agents).toBe(3);
  writeFileSync(file.path, '{"max_agents": 10}');
  expect(file.current().max_agents).toBe(10);
  writeFileSync(file.path, '{}');
  expect([file.current().max_agents, file.warning()]).toEqual([32, null]);
});

test.each([
  ['empty', (path) => writeFileSync(path, '')],
  ['empty', (path) => writeFileSync(path, '\uFEFF \r\n')],
  ['empty', (path) => writeFileSync(path, '// The rest is still being written\n')],
  ['empty', (path) => writeFileSync(path, Buffer.alloc(40))],
  ['missing', (path) => rmSync(path)],
])('while the file is %s, the last good settings apply with a warning, also to a later reader', (lack, spoil) => {
  const file = new SettingsFile(settingsWith('{"min_security_level": "HIGH"}').path, writeFileSync);
  file.current();
  spoil(file.path);
  for (const reader of [file, new SettingsFile(file.path)]) {
    expect(reader.current().min_security_level).toBe('HIGH');
    expect(reader.warning()).toContain(`is ${lack}, so the last good settings still apply`);
  }
});

test('an empty file that was never good means the defaults, with a warning', () => {
  const file = settingsWith('');
  expect([file.current().max_agents, file.warning()]).toEqual([32, expect.stringContaining('default settings apply')]);
});

test('while the file is broken, operations are refused and background work keeps the last good settings', () => {
  const file = new SettingsFile(settingsWith('{"max_agents": 3}').path, writeFileSync);
  file.current();
  writeFileSync(file.path, '{"max_agents":');
  expect(new SettingsFile(file.path).lastGood().max_agents).toBe(3);
  expect(file.lastGood().max_agents).toBe(3);
  expect(refusalOf(() => file.current())).toContain('not valid JSON');
});
