import { expect, test } from 'vitest';
import { newRun, QUIET } from '../../src/core/agent/agent.ts';
import { afterFailedProbe, holdFor } from '../../src/core/agent/hold.ts';
import { failingTurnsWarning, silenceMs, slownessWarning } from '../../src/operations/agent-warnings.ts';
import { updateHold } from '../../src/team/holds.ts';
import { agentRecord, recordsOn, scratchStore, storedAgent } from '../support/records.ts';

test('the wait grows with each failed probe up to a minute, and with each failed turn up to half an hour', () => {
  const gaps = [];
  for (let hold = holdFor('server_error', 0, 0); gaps.length < 7; hold = afterFailedProbe(hold, 'overloaded', 0))
    gaps.push(hold.probeAt / 1000);
  expect(gaps).toEqual([2, 4, 8, 16, 32, 60, 60]);
  expect([2, 6, 20].map((turns) => holdFor('server_error', 0, turns).probeAt / 1000)).toEqual([8, 128, 1800]);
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
  expect(afterFailedProbe(holdFor(first, 0, 0), met, 0)?.reason).toBe(reason);
});

test("silence counts from the last sign of work, and is a warning only when it is long and not a tool's", () => {
  const working = (heardAgoMs, live = QUIET) =>
    agentRecord({ activity: 'working', run: { ...newRun(0), live, heardAt: Date.now() - heardAgoMs } });
  expect(slownessWarning(working(1000))).toBeNull();
  expect(slownessWarning(working(200_000))).toContain('silent for 3m');
  expect(slownessWarning(working(200_000, { ...QUIET, tool: { name: 'Bash', detail: '', since: 0 } }))).toBeNull();
  expect(silenceMs({ ...working(200_000), since: Date.now() })).toBeLessThan(100_000);
  expect(silenceMs({ ...working(200_000), activity: 'idle' })).toBeNull();
});

test("the first answered turn after a hold has that machine's other agents try again at once", () => {
  const store = scratchStore();
  const hold = holdFor('rate_limit', Date.now(), 5);
  const [here, elsewhere] = [null, 'box'].map((host) => storedAgent(store, { host, hold }));
  const isDue = () => [here, elsewhere].map(({ id }) => store.agents.get(id).hold.probeAt <= Date.now());
  updateHold(recordsOn(store), storedAgent(store), null);
  expect(isDue()).toEqual([false, false]);
  updateHold(recordsOn(store), storedAgent(store, { heldTurns: 1 }), null);
  expect(isDue()).toEqual([true, false]);
});
