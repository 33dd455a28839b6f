import { readFileSync, writeFileSync } from 'node:fs';
import Sqlite from 'libsql';
import { describe, expect, test, vi } from 'vitest';
import { enqueue } from '../../src/engine/messages.ts';
import { openStore } from '../../src/store/store.ts';
import { recordsOn, scratchPath, scratchStore, storedAgent } from '../support/records.ts';
import { refusalOf } from './refusal.ts';

function runSql(path, sql) {
  const connection = new Sqlite(path);
  connection.exec(`${sql}; PRAGMA wal_checkpoint(TRUNCATE)`);
  connection.close();
}

test('text with a NUL is kept whole, in records, bodies and keys', () => {
  const path = scratchPath('muster.db');
  const writer = scratchStore(path);
  const text = 'before\0after 🙂';
  const agent = storedAgent(writer, { specialization: text });
  const envelope = { source: 'caller', idempotency: { key: text, digest: '' } };
  const id = enqueue(recordsOn(writer), agent, { header: '', text: 'hello' }, envelope);
  writer.messages.setBody(id, 'response', text);
  const store = scratchStore(path);
  expect(store.agents.all()).toEqual(writer.agents.all());
  expect(store.agents.all()).toMatchObject([{ specialization: text, inbox: [{ id }] }]);
  expect(store.messages.body(id, 'response')).toBe(text);
  expect(store.messages.withKey(agent.id, text)).toEqual(store.messages.get(id));
  expect(store.messages.withKey(agent.id, 'before\0other')).toBeUndefined();
});

test('a failed transaction leaves nothing, announces nothing and does not spoil the next', () => {
  const store = scratchStore();
  const announce = vi.fn();
  const addTwice = () => {
    const { name } = storedAgent(store);
    store.afterCommit(announce);
    storedAgent(store, { name });
  };
  expect(() => store.transaction(addTwice)).toThrow(/UNIQUE/);
  expect([store.sessions.all(), store.agents.all()]).toEqual([[], []]);
  expect(storedAgent(store).name).toBe('Agent_1');
  expect(announce).not.toHaveBeenCalled();
});

test.each([
  ['from a newer Muster', (path) => runSql(path, 'PRAGMA user_version = 999'), /format 999.*Upgrade/],
  ['that is no database', (path) => writeFileSync(path, 'Some notes\n'.repeat(100)), /is damaged/],
  ['that was cut short', (path) => writeFileSync(path, readFileSync(path).subarray(0, 5000)), /is damaged/],
])('a file %s is refused and left byte for byte', (_name, spoil, cause) => {
  const original = scratchPath('original.db');
  openStore(original).close();
  // A copy, since a closed connection can hold on to its file until it is collected.
  const path = scratchPath('muster.db');
  writeFileSync(path, readFileSync(original));
  spoil(path);
  const before = readFileSync(path);
  const refusal = refusalOf(() => openStore(path));
  expect(refusal).toContain(`OperationError: ${path}`);
  expect(refusal).toMatch(cause);
  expect(readFileSync(path).equals(before)).toBe(true);
});

describe('the audit chain', () => {
  function chainOfFour() {
    const path = scratchPath('muster.db');
    const { audit } = scratchStore(path);
    for (const operation of ['a', 'b', 'c', 'd']) {
      audit.add({ operation, resource_id: null, success: false, metadata: {} });
    }
    return { audit, path };
  }

  test('verifies when untouched, and lists its last entries oldest first', () => {
    const { audit } = chainOfFour();
    expect(audit.verify()).toEqual({ entries: 4, brokenAt: null });
    expect(audit.last(2).map(({ operation }) => operation)).toEqual(['c', 'd']);
  });

  test.each([
    ['a changed entry', `UPDATE audit SET data = replace(data, 'false', 'true') WHERE seq = 2`, 2],
    ['a removed entry', 'DELETE FROM audit WHERE seq = 3', 3],
    ['a removed start', 'DELETE FROM audit WHERE seq = 1', 1],
    ['a truncated end', 'DELETE FROM audit WHERE seq > 2', 3],
    ['a truncated entry', 'UPDATE audit SET data = substr(data, 1, 20) WHERE seq = 4', 4],
    ['an added entry', 'INSERT INTO audit SELECT 5, hash, hash, data FROM audit WHERE seq = 4', 5],
  ])('points to %s', (_name, sql, brokenAt) => {
    const { audit, path } = chainOfFour();
    runSql(path, sql);
    expect(audit.verify().brokenAt).toBe(brokenAt);
  });
});
