import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { activityOf, isAtRest, needsSomeone, newRun, QUIET } from '../../src/core/agent/agent.ts';
import { canMove, moveTo, STATUSES } from '../../src/core/agent/status.ts';
import { agentRecord } from '../support/records.ts';
import { seeded } from './seeded.ts';

const sourcesOf = (to) => STATUSES.filter((from) => from !== to && canMove(from, to));

describe('transitions', () => {
  test('every agent that is not already cleared can be cleared', () => {
    expect(STATUSES.filter((from) => !canMove(from, 'CONVERSATION_CLEARING'))).toEqual(['CONVERSATION_CLEARED']);
  });

  test.each([
    ['CONVERSATION_CLEARED', ['CONVERSATION_CLEARING']],
    ['CONVERSATION_STARTING', ['CONVERSATION_CLEARED']],
    ['ACTIVE', ['STARTING', 'CONVERSATION_STARTING']],
  ])('%s is entered only from %j', (to, sources) => {
    expect(sourcesOf(to)).toEqual(sources);
  });

  test.each(['STOPPED', 'ERROR', 'UNKNOWN'])('an agent that is %s can be launched again', (from) => {
    expect(canMove(from, 'STARTING')).toBe(true);
  });

  test('contact can be lost in any status', () => {
    expect(STATUSES.filter((from) => !canMove(from, 'UNKNOWN'))).toEqual([]);
  });

  test('no status is a dead end', () => {
    const canBecomeActive = new Set(['ACTIVE']);
    for (const status of canBecomeActive) for (const source of sourcesOf(status)) canBecomeActive.add(source);
    expect(canBecomeActive).toEqual(new Set(STATUSES));
  });

  test('on any walk, a refused move changes nothing and a clear is followed by a new conversation', () => {
    const walk = fc.array(fc.constantFrom(...STATUSES), { maxLength: 80, size: 'max' });
    const property = fc.property(walk, (attempts) => {
      const agent = agentRecord({ status: 'STARTING' });
      const visited = [agent.status];
      for (const to of attempts) {
        const from = agent.status;
        if (canMove(from, to)) moveTo(agent, to);
        else expect(() => moveTo(agent, to)).toThrow(`from ${from} to ${to}`);
        expect(agent.status).toBe(canMove(from, to) ? to : from);
        if (agent.status !== from) visited.push(agent.status);
      }
      const path = visited.join(' ').replaceAll('CONVERSATION_STARTING', 'NEW');
      expect(path).not.toMatch(/CLEARING (?!CONVERSATION_CLEARED|UNKNOWN)|CLEARED (?!NEW|UNKNOWN)|(?<!CLEARED) NEW/);
    });
    fc.assert(property, seeded(100));
  });
});

describe('activity', () => {
  const NOTHING = { waiting: 0, inFlight: 0, requests: 0 };

  function situation({ busy = false, dialog = null, controls = [], load = {}, ...fields }) {
    const agent = agentRecord({ run: { ...newRun(0), live: { ...QUIET, busy, dialog }, controls }, ...fields });
    const full = { ...NOTHING, ...load };
    agent.activity = activityOf(agent, full);
    return { activity: agent.activity, needed: needsSomeone(agent, full.requests), atRest: isAtRest(agent) };
  }

  test.each([
    [{}, 'idle', false, true],
    [{ load: { waiting: 1 } }, 'working', false, false],
    [{ busy: true }, 'working', false, false],
    [{ controls: [{ id: 'cmd_1', type: 'compact' }] }, 'working', false, false],
    [{ load: { inFlight: 1, requests: 1 } }, 'needs_input', true, true],
    [{ dialog: '/config', load: { waiting: 1 } }, 'needs_input', true, true],
    [{ paused: true, load: { inFlight: 1 } }, 'working', false, false],
    [{ paused: true, load: { waiting: 1 } }, 'paused', true, true],
    [{ step: { type: 'stop' } }, 'idle', false, false],
    [{ status: 'STARTING', load: { requests: 1 } }, null, true, false],
    [{ status: 'CONVERSATION_STARTING' }, null, false, false],
    [{ status: 'CONVERSATION_CLEARED' }, null, false, true],
    [{ status: 'STOPPED', wanted: true }, null, false, false],
    [{ status: 'ERROR', load: { waiting: 1 } }, null, true, true],
    [{ status: 'UNKNOWN' }, null, true, true],
  ])('%j is %s; needs someone: %s; at rest: %s', (given, activity, needed, atRest) => {
    expect(situation(given)).toEqual({ activity, needed, atRest });
  });

  test('only an active agent has one, and it never rests on unfinished work without asking for someone', () => {
    const anySituation = fc.record({
      status: fc.oneof(fc.constant('ACTIVE'), fc.constantFrom(...STATUSES)),
      paused: fc.boolean(),
      busy: fc.boolean(),
      dialog: fc.constantFrom(null, null, '/config'),
      load: fc.record({ waiting: fc.nat(1), inFlight: fc.nat(1), requests: fc.nat(1) }),
    });
    const property = fc.property(anySituation, (given) => {
      const { activity, needed, atRest } = situation(given);
      const active = given.status === 'ACTIVE';
      const unfinished = given.busy || Object.values(given.load).some((count) => count > 0);
      expect(activity !== null).toBe(active);
      expect(active && unfinished && atRest && !needed).toBe(false);
      expect(given.load.requests > 0 && !needed).toBe(false);
    });
    fc.assert(property, seeded(1000));
  });
});
