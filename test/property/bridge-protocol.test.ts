import fc from 'fast-check';
import { expect, test, vi } from 'vitest';
import { newRun } from '../../src/core/agent/run.ts';
import { shownState } from '../../src/core/agent/state.ts';
import { enqueue } from '../../src/engine/messages.ts';
import { scratchStore, storedAgent } from '../support/records.ts';
import { FaultyLink } from './faulty-link.ts';
import { ModelClaude, replyTo, TURN_USD } from './model-claude.ts';
import { seeded } from './seeded.ts';

const ORDINARY = { send: 2, deliver: 12, work: 10 };
const FAULTS = { dropRequest: 1, dropReply: 2, repeatRequest: 1, staleRequest: 2, staleReply: 2, restartDaemon: 1 };
const MOST_MESSAGES = 4;
const MOST_STEPS_TO_RECOVER = 1000;

function scripts(extraWeights = {}) {
  const weights = Object.entries({ ...ORDINARY, ...FAULTS, ...extraWeights });
  const action = fc.oneof(...weights.map(([name, weight]) => ({ arbitrary: fc.constant(name), weight })));
  return fc.array(fc.tuple(action, fc.nat(50)), { maxLength: 150, size: 'max' });
}

/** Plays the script, then lets the link behave until nothing is left to do. */
async function play(store, script) {
  const agent = storedAgent(store, { seen: { phase: 'starting', run: newRun(crypto.randomUUID(), 0) } });
  const link = new FaultyLink(store);
  const claude = new ModelClaude(link, agent.seen.run.id);
  const sent = [];
  const send = () => {
    const text = `Job ${sent.length}`;
    sent.push({ text, id: enqueue(link.records, agent, { header: '', text }, { source: 'caller' }) });
  };
  try {
    send();
    for (const [action, pick] of script) {
      if (action in claude) claude[action]();
      else if (action !== 'send') link[action](pick);
      else if (sent.length < MOST_MESSAGES) send();
      await link.settle();
    }
    send();
    await link.settle();
    for (let steps = 0; !link.isQuiet || !claude.isIdle; steps++) {
      if (steps > MOST_STEPS_TO_RECOVER) throw new Error('The two sides never came to rest');
      claude.work();
      link.deliver(0);
      await link.settle();
    }
  } finally {
    link.close();
  }
  const messages = sent.map(({ id, text }) => ({
    ...store.messages.get(id),
    text,
    response: store.messages.body(id, 'response'),
  }));
  const after = store.agents.get(agent.id);
  return { claude, messages, agent: { ...after, ...shownState(after) } };
}

test.each([
  ['a link that loses, repeats and delays', {}],
  ['such a link and events that the daemon rejects', { emitMalformedEvent: 2 }],
])('with %s, everything happens once and in order', async (_name, extraWeights) => {
  const store = scratchStore();
  const saveRequest = vi.spyOn(store.requests, 'save');
  const property = fc.asyncProperty(scripts(extraWeights), async (script) => {
    saveRequest.mockClear();
    const { claude, messages, agent } = await play(store, script);
    expect(claude.submitted).toEqual(messages.map(({ text }) => text));
    for (const message of messages)
      expect(message).toMatchObject({ stage: 'answered', response: replyTo(message.text) });
    expect(agent).toMatchObject({
      status: 'ACTIVE',
      activity: 'idle',
      costUsd: messages.length * TURN_USD,
      conversation: { messagesSent: messages.length },
    });
    expect(saveRequest.mock.calls.map(([{ id, settled }]) => `${id} ${settled ?? 'open'}`)).toEqual(
      claude.requestIds.flatMap((id) => [`${id} open`, `${id} answered`]),
    );
  });
  await fc.assert(property, seeded(50));
});

test('a reloaded bridge never gets a handed message again, and the queue goes on', async () => {
  const store = scratchStore();
  let messagesInDoubt = 0;
  const property = fc.asyncProperty(scripts({ loadMod: 1 }), async (script) => {
    const { claude, messages, agent } = await play(store, script);
    const texts = messages.map(({ text }) => text);
    expect(claude.submitted).toEqual(texts.filter((text) => claude.submitted.includes(text)));
    for (const message of messages) {
      expect(message).toMatchObject(
        message.stage === 'failed'
          ? { error: expect.stringContaining('may have been seen'), response: null }
          : { stage: 'answered', response: replyTo(message.text) },
      );
    }
    const failed = messages.filter(({ stage }) => stage === 'failed').length;
    expect(failed).toBeLessThanOrEqual(script.filter(([action]) => action === 'loadMod').length);
    expect(agent.activity).toBe('idle');
    messagesInDoubt += failed;
  });
  await fc.assert(property, seeded(50));
  expect(messagesInDoubt).toBeGreaterThan(0);
});
