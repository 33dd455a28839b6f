import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { CHECKOUT } from '../support/files.ts';
import { brokenFacts, readSurface } from './surface.ts';

const FOLDER = join(CHECKOUT, 'test/fixtures/surfaces');

test('every tool, argument, result field, command, flag, setting and route of each release is still there', async () => {
  const released = readdirSync(FOLDER).flatMap((name) =>
    readFileSync(join(FOLDER, name), 'utf8').trimEnd().split('\n'),
  );
  expect(released).toContain('tool create_agent');
  expect(brokenFacts(released, await readSurface())).toEqual([]);
});

test('a fact that is gone or has another type is broken, and a field that is null is not', () => {
  const kept = ['tool a', 'result a.was_null: null', 'result a.is_null: number'];
  const broken = ['tool b', 'result a.gone: null', 'result a.retyped: number'];
  const current = [
    'tool a',
    'tool new',
    'result a.was_null: string',
    'result a.is_null: null',
    'result a.retyped: string',
  ];
  expect(brokenFacts([...kept, ...broken], current)).toEqual(broken);
});
