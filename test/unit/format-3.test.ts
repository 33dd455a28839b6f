import { copyFileSync } from 'node:fs';
import { fileURLToPath } from 'node:url';
import Sqlite from 'libsql';
import { expect, test } from 'vitest';
import { plan } from '../../src/core/agent/plan.ts';
import { errorOf, shownState } from '../../src/core/agent/state.ts';
import { newSubmission } from '../../src/core/submission/submission.ts';
import { scratchPath, scratchStore } from '../support/records.ts';

const FIXTURE = fileURLToPath(new URL('../fixtures/databases/format-2.db', import.meta.url));
const QUIET = { busy: false, dialog: null, tool: null, backgroundTasks: [] };
const RUN = {
  id: 'run',
  pid: 7,
  startedAt: 1,
  bridge: { instance: 1, seq: 9 },
  live: QUIET,
  controls: [],
  missedMessage: false,
  exiting: null,
};
const RUNNING = { status: 'ACTIVE', run: RUN, attachCommand: ['attach'] };

/** The released database, with these fields in the record of Agent_2, which is stopped and has a queued message. */
function migrated(fields, sql = '') {
  const path = scratchPath('muster.db');
  copyFileSync(FIXTURE, path);
  const connection = new Sqlite(path);
  const { data } = connection.prepare(`SELECT data FROM agents WHERE name = 'Agent_2'`).get();
  connection
    .prepare(`UPDATE agents SET data = ? WHERE name = 'Agent_2'`)
    .run([JSON.stringify({ ...JSON.parse(data), ...fields })]);
  connection.exec(sql);
  connection.close();
  const store = scratchStore(path);
  return { store, agent: store.agents.named('Agent_2') };
}

const nextAction = (agent) => {
  const action = plan(agent, 100, { parkAfterMs: Infinity });
  return action?.event?.type ?? action?.type ?? null;
};

test.each([
  ['stopped', {}, 'STOPPED', null],
  ['woken by a message', { wanted: true }, 'STOPPED', 'woken'],
  ['running', RUNNING, 'ACTIVE', null],
  ['silent', { ...RUNNING, run: { ...RUN, unheard: true } }, 'UNKNOWN', null],
  ['out of reach', { ...RUNNING, outOfReach: 'down' }, 'UNKNOWN', null],
  ['starting', { ...RUNNING, status: 'STARTING', run: { ...RUN, bridge: null } }, 'STARTING', null],
  [
    'yet to be launched',
    { status: 'CONVERSATION_STARTING', step: { type: 'launch', notBefore: 0 } },
    'CONVERSATION_STARTING',
    'launch',
  ],
  ['being restarted', { ...RUNNING, status: 'STARTING', step: { type: 'launch', notBefore: 0 } }, 'STARTING', 'end'],
  ['being stopped', { ...RUNNING, step: { type: 'stop' } }, 'ACTIVE', 'end'],
  [
    'being cleared',
    { status: 'CONVERSATION_CLEARING', step: { type: 'clear', preserve: true } },
    'CONVERSATION_CLEARING',
    'archive',
  ],
  ['being deleted', { step: { type: 'delete' } }, 'STOPPED', 'remove'],
  ['failed', { status: 'ERROR', error: 'why', attachCommand: ['attach'] }, 'ERROR', null],
  [
    'stuck, with a message that came during its stop',
    { ...RUNNING, status: 'UNKNOWN', error: 'why', wanted: true },
    'UNKNOWN',
    null,
  ],
  ['stuck', { ...RUNNING, status: 'UNKNOWN', error: 'why' }, 'UNKNOWN', null],
])('an agent that was %s keeps its status, and goes on where it was', (_, fields, status, action) => {
  const { agent } = migrated(fields);
  expect([shownState(agent).status, errorOf(agent), nextAction(agent)]).toEqual([status, fields.error ?? null, action]);
  expect(agent.inbox).toMatchObject([{ preview: 'still queued' }]);
});

test("a pause, parking, a tab and the run's place among its events carry over", () => {
  const tab = { terminal: 'iterm2', id: 'tab' };
  expect(migrated({ ...RUNNING, paused: true, tab }).agent).toMatchObject({
    pause: { cause: 'key_press' },
    terminal: { tab },
    seen: { run: { reporter: { instance: 1, seq: 9 }, isGuarded: false } },
  });
  expect(migrated({ parked: true }).agent.wanted.type).toBe('parked');
});

test('the agents of a session that was being deleted are deleted', () => {
  const { store } = migrated({}, `UPDATE sessions SET data = json_set(data, '$.closing', json('true'))`);
  expect(store.agents.all().map(({ wanted }) => wanted.type)).toEqual(['deleted', 'deleted']);
});

test.each([
  ['queued', { state: 'checking' }],
  ['landed', { state: 'merged', commit: 'abc', wasEmpty: true }],
  ['returned', { state: 'conflict', error: 'why', conflicts: ['a'] }],
  ['returned', { state: 'check_failed', error: 'why', log: 'the log' }],
])('a submission that is %s is made of the merge %o', (state, outcome) => {
  const merge = { strategy: 'squash', at: 5, commit: null, conflicts: [], error: null, log: null, awaited: true };
  const worktree = { commonDir: '/project/.git', branch: 'muster/agent_2' };
  const { store, agent } = migrated({ worktree, lastMerge: { ...merge, ...outcome } });
  const submission = store.submissions.lastMerged(agent.id);
  expect(submission).toMatchObject({
    state,
    worktree,
    wish: { strategy: 'squash', by: 'caller' },
    merge: { at: 5, ...outcome },
  });
  expect(Object.keys(submission)).toEqual(expect.arrayContaining(Object.keys(newSubmission({}))));
  expect([agent.owedMerge.submissionId, store.submissions.activeBy(agent.id).length]).toEqual([
    submission.id,
    Number(state === 'queued'),
  ]);
});
