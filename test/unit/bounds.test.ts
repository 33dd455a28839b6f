import { statSync, writeFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { restartPlan } from '../../src/core/agent/restarts.ts';
import { newSubmission } from '../../src/core/submission/submission.ts';
import { fileLog, MAX_LOG_BYTES } from '../../src/daemon/log.ts';
import { enqueue } from '../../src/engine/messages.ts';
import { changeAgent } from '../../src/engine/transitions.ts';
import { RETENTION } from '../../src/store/pruning.ts';
import { recordsOn, scratchPath, scratchStore, storedAgent } from '../support/records.ts';

function storeWithMessages(ended, text) {
  const store = scratchStore();
  const [waiting, talker] = [storedAgent(store), storedAgent(store)];
  const add = (agent) => enqueue(recordsOn(store), agent, { header: '', text }, { source: 'caller' });
  const ids = store.transaction(() => [add(waiting), ...Array.from({ length: ended }, () => add(talker))]);
  changeAgent(recordsOn(store), talker.id, { type: 'queue_cancelled' });
  return { store, kept: () => ids.flatMap((id, index) => (store.messages.body(id, 'text') ? index : [])) };
}

test('the oldest ended messages go past the count, and one that is still queued never does', () => {
  const { store, kept } = storeWithMessages(5, 'text');
  store.prune({ ...RETENTION, messages: 2 });
  expect(kept()).toEqual([0, 4, 5]);
});

test('the oldest ended messages go past the size', () => {
  const { store, kept } = storeWithMessages(300, 'x'.repeat(10_000));
  store.prune({ ...RETENTION, databaseBytes: 2_000_000 });
  expect([kept().length, kept()[0], kept().at(-1)]).toEqual([101, 0, 300]);
});

test("old submissions and logs go, except a task's submissions and those that are open", () => {
  const store = scratchStore();
  const { id: agentId, sessionId } = storedAgent(store);
  const kinds = [{ taskId: 'TASK_1' }, { state: 'queued' }, {}, {}, {}];
  const ids = kinds.map((kind, index) => {
    const identity = { id: `sub_${index}`, agentId, sessionId, taskId: null, worktree: {} };
    store.submissions.save({ ...newSubmission(identity), state: 'landed', ...kind });
    store.submissions.saveLog(sessionId, identity.id, 'log');
    return identity.id;
  });
  store.prune({ ...RETENTION, submissions: 2, checkLogs: 1 });
  expect(ids.filter((id) => store.submissions.get(id))).toEqual(['sub_0', 'sub_1', 'sub_3', 'sub_4']);
  expect(ids.filter((id) => store.submissions.log(id))).toEqual(['sub_4']);
});

test('the audit log drops its oldest entries, and what is left still verifies', () => {
  const store = scratchStore();
  for (const operation of ['a', 'b', 'c', 'd'])
    store.audit.add({ operation, resource_id: null, success: true, metadata: {} });
  store.prune({ ...RETENTION, auditEntries: 2 });
  expect(store.audit.last(10).map(({ operation }) => operation)).toEqual(['c', 'd']);
  expect(store.audit.verify()).toEqual({ entries: 2, brokenAt: null });
});

test("the daemon's log rotates", () => {
  const path = scratchPath('daemon.log');
  writeFileSync(path, 'x'.repeat(MAX_LOG_BYTES + 1));
  fileLog(path)('after');
  expect([statSync(path).size < 100, statSync(`${path}.1`).size]).toEqual([true, MAX_LOG_BYTES + 1]);
});

test('a run that lasted wipes out earlier crashes', () => {
  expect(restartPlan(5, 1000).delayMs).toBeNull();
  expect(restartPlan(5, 3_600_000)).toEqual({ crashes: 1, delayMs: 0 });
});
