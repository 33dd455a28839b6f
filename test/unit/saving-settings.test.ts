import { chmodSync, readFileSync, writeFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { SettingsFile } from '../../src/settings/settings-file.ts';
import { scratchPath } from '../support/records.ts';

const TEAM = [{ path: ['teams', 'web'], value: { agents: { worker: 2 } } }];

function fileWith(content) {
  const path = scratchPath('config.json');
  writeFileSync(path, content);
  return new SettingsFile(path);
}

test.each([
  ['only comments', '// Mine\n', '// Mine\n'],
  ['a comment after its last key', '{\n  "approvals": "person" // Only I\n}', '"approvals": "person" // Only I\n'],
  ['CRLF and a byte-order mark', '\uFEFF{\r\n\t"tabs": "none",\r\n}\r\n', '\r\n\t"teams": {\r\n'],
])('a team is saved in a file with %s, which keeps its form', async (_, content, kept) => {
  const file = fileWith(content);
  await file.save(TEAM);
  expect([file.current().teams.web, readFileSync(file.path, 'utf8')]).toEqual([
    TEAM[0].value,
    expect.stringContaining(kept),
  ]);
});

test.each([
  ['twice', '{"teams": {}, "teams": {}}', 0o600],
  ['not UTF-8', Buffer.from('{} // café', 'latin1'), 0o600],
  ['read-only', '{}', 0o444],
])('a file is left as it is, with a message that says "%s"', async (why, content, mode) => {
  const file = fileWith(content);
  chmodSync(file.path, mode);
  await expect(file.save(TEAM)).rejects.toThrow(why);
  expect(readFileSync(file.path)).toEqual(Buffer.from(content));
});
