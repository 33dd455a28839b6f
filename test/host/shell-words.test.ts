import { execFileSync } from 'node:child_process';
import { dirname } from 'node:path';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { shellLine } from '../../src/core/shell-words.ts';
import { awkwardText, seeded, textOf } from '../property/seeded.ts';
import { scratchPath } from '../support/records.ts';

test('a real shell reads every word back exactly', () => {
  const cwd = dirname(scratchPath('unused'));
  const word = fc.oneof(
    awkwardText.map((text) => text.replaceAll('\0', '')),
    textOf(Array.from('a1\'"\\$`~*?[]{},#!&|;()=%@+:- \n'), 5),
    fc.constantFrom('', '~', '$HOME', '$(echo x)', '.*', '{a,b}', 'plain\n'),
  );
  const property = fc.property(fc.array(word, { minLength: 10, maxLength: 30 }), (words) => {
    const line = shellLine(['printf', String.raw`%s\0`, ...words]);
    const output = execFileSync('/bin/sh', ['-c', line], { cwd, env: { HOME: cwd }, encoding: 'utf8' });
    expect(output.split('\0').slice(0, -1)).toEqual(words);
  });
  fc.assert(property, seeded(50));
});

test('plain words stay unquoted, for people to read', () => {
  expect(shellLine(['tmux', '-S', '/home/me/.muster/tmux.sock'])).toBe('tmux -S /home/me/.muster/tmux.sock');
});
