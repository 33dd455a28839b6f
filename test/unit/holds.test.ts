import { expect, test } from 'vitest';
import { afterFailedProbe, holdFor } from '../../src/core/agent/hold.ts';
import { QUIET } from '../../src/core/agent/run.ts';
import { changeAgent } from '../../src/engine/transitions.ts';
import { failingTurnsWarning, silenceMs, slownessWarning } from '../../src/operations/agent-warnings.ts';
import { holdReasonOf } from '../../src/programs/claude/reports.ts';
import { agentRecord, live, recordsOn, scratchStore, storedAgent } from '../support/records.ts';

test('the wait grows with each failed probe up to a minute, and with each failed turn up to half an hour', () => {
  const gaps = [];
  for (let hold = holdFor('outage', 0, 0); gaps.length < 7; hold = afterFailedProbe(hold, 'outage', 0))
    gaps.push(hold.probeAt / 1000);
  expect(gaps).toEqual([2, 4, 8, 16, 32, 60, 60]);
  expect([2, 6, 20].map((turns) => holdFor('outage', 0, turns).probeAt / 1000)).toEqual([8, 128, 1800]);
  expect([4, 5].map((heldTurns) => failingTurnsWarning(agentRecord({ heldTurns })))).toEqual([
    null,
    expect.stringContaining('last 5 turns'),
  ]);
});

test.each([
  ['server_error', 'rate_limit', 'usage_limit'],
  ['server_error', 'invalid_request', undefined],
  ['server_error', undefined, 'outage'],
  ['rate_limit', 'server_error', 'outage'],
  ['authentication_failed', 'unknown', 'login'],
])('after %s, a probe that meets %s leaves the hold %s', (first, met, reason) => {
  expect(afterFailedProbe(holdFor(holdReasonOf(first), 0, 0), met && holdReasonOf(met), 0)?.reason).toBe(reason);
});

test("silence counts from the last sign of work, and is a warning only when it is long and not a tool's", () => {
  const now = 1_000_000;
  const working = (heardAgoMs, state = {}) =>
    agentRecord({ seen: live({ live: { ...QUIET, busy: true, ...state }, lastReportAt: now - heardAgoMs }) });
  expect(slownessWarning(working(1000), now)).toBeNull();
  expect(slownessWarning(working(200_000), now)).toContain('silent for 3m');
  expect(slownessWarning(working(200_000, { tool: { name: 'Bash', detail: '', since: 0 } }), now)).toBeNull();
  expect(silenceMs({ ...working(200_000), since: now }, now)).toBe(0);
  expect(silenceMs(working(200_000, { busy: false }), now)).toBeNull();
});

test("the first answered turn after a hold has that machine's other agents try again at once", () => {
  const store = scratchStore();
  const hold = holdFor('usage_limit', Date.now(), 5);
  const [here, elsewhere] = [null, 'box'].map((host) => storedAgent(store, { host, hold }));
  const isDue = () => [here, elsewhere].map(({ id }) => store.agents.get(id).hold.probeAt <= Date.now());
  const answer = ({ id, seen }) => {
    const reports = [{ type: 'turn_ended', end: { outcome: 'answered', answer: 'ok' }, seq: 1, at: 0 }];
    changeAgent(recordsOn(store), id, { type: 'reported', runId: seen.run.id, instance: 1, reports });
  };
  answer(storedAgent(store));
  expect(isDue()).toEqual([false, false]);
  answer(storedAgent(store, { heldTurns: 1 }));
  expect(isDue()).toEqual([true, false]);
});
