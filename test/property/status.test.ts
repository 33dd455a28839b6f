import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { newAgent, runOf } from '../../src/core/agent/agent.ts';
import { apply } from '../../src/core/agent/apply.ts';
import { plan } from '../../src/core/agent/plan.ts';
import { newRun, QUIET } from '../../src/core/agent/run.ts';
import { activityOf, awaitsSomeone, isAtRest, shownState, statusOf } from '../../src/core/agent/state.ts';
import { STATUSES } from '../../src/core/agent/status.ts';
import { MusterError } from '../../src/core/errors.ts';
import { agentRecord, live } from '../support/records.ts';
import { seeded } from './seeded.ts';

const MOMENT = { now: 0, lastTick: 0, program: { name: 'It' }, seed: '0'.repeat(32), openPolls: [] };
const LATER = 1e9;

const RESULTS = {
  launch: (agent) => ({ type: 'launch_begun', runId: `run-${agent.tick}`, isResumed: false }),
  end: () => ({ type: 'ended', wasForced: false }),
  archive: () => ({ type: 'archived', warning: null }),
  dismantle: () => ({ type: 'dismantled' }),
};
const nextAction = (agent) => plan(agent, LATER, { parkAfterMs: Infinity });

/** What can happen to an agent. Each gives an event, or nothing where it does not apply. */
const MOVES = {
  succeed(agent) {
    const runId = runOf(agent)?.id ?? 'none';
    if (agent.seen.phase === 'launching') return { type: 'launched', runId, pid: 1, attachCommand: [], warnings: [] };
    const action = nextAction(agent);
    if (action) return action.event ?? RESULTS[action.type]?.(agent);
    const hello = { type: 'hello', conversationId: 'c', transcriptPath: '', folder: null, seq: 1, at: 0 };
    return { type: 'reported', runId, instance: 1, reports: [hello] };
  },
  fail(agent) {
    const type = { launch: 'launch_failed', end: 'shutdown_failed', dismantle: 'shutdown_failed' }[
      nextAction(agent)?.type
    ];
    return type && { type, error: 'no' };
  },
  crash: (agent) => ({ type: 'exited', runId: runOf(agent)?.id ?? 'none', exit: { code: 1, output: '', cause: null } }),
  stop: () => ({ type: 'stop_asked' }),
  resume: () => ({ type: 'resume_asked' }),
  clear: () => ({ type: 'clear_asked', preserve: true }),
  startAnew: () => ({ type: 'conversation_asked', handOver: null, warning: null }),
};

function after(agent, move) {
  const event = MOVES[move](agent);
  try {
    return event ? apply(agent, event, MOMENT).agent : agent;
  } catch (error) {
    if (error instanceof MusterError) return agent;
    throw error;
  }
}

/** Every state that the moves can reach, by its phase and what is wanted, with the steps between statuses. */
function explore() {
  const keyOf = (agent) =>
    JSON.stringify([
      agent.wanted,
      { ...agent.seen, run: Boolean(runOf(agent)?.reporter) },
      agent.conversation && [agent.conversation.id],
      agent.crashes > 0,
      agent.terminal,
    ]);
  const first = newAgent(agentRecord(), 0, 0);
  const states = new Map([[keyOf(first), first]]);
  const steps = new Set();
  for (const agent of states.values()) {
    for (const move of Object.keys(MOVES)) {
      const next = after(agent, move);
      if (!states.has(keyOf(next))) states.set(keyOf(next), next);
      if (statusOf(next) !== statusOf(agent)) steps.add(`${statusOf(agent)} ${statusOf(next)}`);
    }
  }
  return { states: [...states.values()], steps: [...steps].map((step) => step.split(' ')) };
}

describe('transitions', () => {
  const { states, steps } = explore();
  const sourcesOf = (status) => STATUSES.filter((from) => steps.some(([a, b]) => a === from && b === status));
  const targetsOf = (status) => STATUSES.filter((to) => steps.some(([a, b]) => a === status && b === to));
  const settled = (agent) => Array.from({ length: 8 }).reduce((current) => after(current, 'succeed'), agent);

  test('every status is reached', () => {
    expect(new Set(states.map(statusOf))).toEqual(new Set(STATUSES));
  });

  test('every agent can be cleared', () => {
    for (const agent of states) expect(statusOf(settled(after(agent, 'clear')))).toBe('CONVERSATION_CLEARED');
  });

  test.each([
    ['CONVERSATION_CLEARED', ['CONVERSATION_CLEARING']],
    ['CONVERSATION_STARTING', ['CONVERSATION_CLEARED']],
    ['ACTIVE', ['STARTING', 'CONVERSATION_STARTING']],
  ])('%s is entered only from %j', (to, sources) => {
    expect(sourcesOf(to)).toEqual(sources);
  });

  test('a clear is followed by a new conversation, unless it fails', () => {
    expect(targetsOf('CONVERSATION_CLEARING')).toEqual(['CONVERSATION_CLEARED', 'UNKNOWN']);
    expect(targetsOf('CONVERSATION_CLEARED')).toEqual(['CONVERSATION_STARTING']);
  });

  test('no state is a dead end', () => {
    for (const agent of states) {
      const asked = agent.wanted.type === 'cleared' ? after(settled(agent), 'startAnew') : after(agent, 'resume');
      expect(statusOf(settled(asked))).toBe('ACTIVE');
    }
  });

  test('a lost host makes the status UNKNOWN, unless the agent has no process and is to get none', () => {
    for (const agent of states) {
      const isKnown = !runOf(agent) && nextAction(agent) === null;
      const lost = apply(agent, { type: 'host_lost', why: 'down' }, MOMENT).agent;
      expect(shownState(lost).status).toBe(isKnown ? statusOf(agent) : 'UNKNOWN');
    }
  });

  test('nothing that a caller asks undoes a delete', () => {
    for (const agent of states) {
      const deleted = apply(agent, { type: 'delete_asked', startError: null }, MOMENT).agent;
      for (const move of ['stop', 'resume', 'clear', 'startAnew', 'crash'])
        expect(after(deleted, move).wanted.type).toBe('deleted');
      expect(nextAction(settled(deleted))).toEqual({ type: 'remove' });
    }
  });

  test('a transition, granted or refused, leaves the state that it was given as it was', () => {
    for (const agent of states) {
      const before = JSON.stringify(agent);
      for (const move of Object.keys(MOVES)) after(agent, move);
      expect(JSON.stringify(agent)).toBe(before);
    }
  });
});

describe('activity', () => {
  const STOPPED = { type: 'stopped', thenResume: false };
  const IN_STATUS = {
    STARTING: { seen: { phase: 'starting', run: newRun('run', 0) } },
    CONVERSATION_STARTING: { wanted: { type: 'running', isNewConversation: true }, seen: { phase: 'absent' } },
    CONVERSATION_CLEARING: { wanted: { type: 'cleared' } },
    CONVERSATION_CLEARED: { wanted: { type: 'cleared' }, seen: { phase: 'absent' } },
    STOPPED: { wanted: STOPPED, seen: { phase: 'absent' } },
    ERROR: { seen: { phase: 'failed', error: 'no' } },
    UNKNOWN: { wanted: STOPPED, seen: { phase: 'stuck', run: null, error: 'no', isRetried: false } },
  };
  const times = (count = 0, item) => Array.from({ length: count }, () => item);

  function situation({ status = 'ACTIVE', busy = false, dialog = null, controls = [], load = {}, paused, ...fields }) {
    const agent = agentRecord({
      seen: live({ live: { ...QUIET, busy, dialog }, controls }),
      inbox: [...times(load.inFlight, { stage: 'delivered' }), ...times(load.waiting, { stage: 'waiting' })],
      requests: times(load.requests, {}),
      pause: paused ? { cause: 'key_press' } : null,
      ...IN_STATUS[status],
      ...fields,
    });
    expect(statusOf(agent)).toBe(status);
    return { activity: activityOf(agent), needed: awaitsSomeone(agent), atRest: isAtRest(agent) };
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
    [{ wanted: STOPPED }, 'idle', false, false],
    [{ status: 'STARTING', load: { requests: 1 } }, null, true, false],
    [{ status: 'CONVERSATION_STARTING' }, null, false, false],
    [{ status: 'CONVERSATION_CLEARED' }, null, false, true],
    [{ status: 'STOPPED', wanted: { ...STOPPED, thenResume: true } }, null, false, false],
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
