import fc from 'fast-check';
import { expect, test } from 'vitest';
import { agentNameOf, parseAgentName, parseSessionName } from '../../src/core/names.ts';
import { newId, scratchStore, sessionRecord, storedAgent } from '../support/records.ts';
import { refusalOf } from '../unit/refusal.ts';
import { awkwardText, inAnyCase, seeded, textOf } from './seeded.ts';

const number = fc.nat(999_999_999);
const sessionName = textOf(Array.from('abZ9 -_./éÑжЖ日🙂'))
  .map((text) => text.trim())
  .filter(Boolean);

test('an agent name has one spelling, whatever its case, padding and leading zeros', () => {
  const property = fc.property(inAnyCase('agent_'), number, fc.nat(9), textOf([' ', '\n']), (word, n, width, pad) => {
    expect(parseAgentName(pad + word + String(n).padStart(width, '0') + pad)).toBe(`Agent_${n}`);
  });
  fc.assert(property, seeded());
});

test('one stray character anywhere spoils an agent name', () => {
  const stray = fc.constantFrom(...Array.from('-+._/;$xe٣１\0\u200b'));
  const property = fc.property(number, fc.nat(15), stray, (n, at, character) => {
    const name = agentNameOf(n);
    const spoilt = name.slice(0, at) + character + name.slice(at);
    expect(refusalOf(() => parseAgentName(spoilt))).toMatch(/^ValidationError: .*Agent_<number>/);
  });
  fc.assert(property, seeded());
});

test('any other text is refused as an agent name, briefly', () => {
  const nearMiss = fc.constantFrom('Agent_', '1', 'Agent 1', 'Agent_1\nAgent_2', `Agent_${'9'.repeat(5000)}`);
  const property = fc.property(fc.oneof(awkwardText, nearMiss), (text) => {
    expect(refusalOf(() => parseAgentName(text)).length).toBeLessThan(500);
  });
  fc.assert(property, seeded());
});

test('a session is found by its name in any case and either encoding of its accents', () => {
  const { sessions } = scratchStore();
  const property = fc.property(sessionName, (name) => {
    const session = sessionRecord({ name: parseSessionName(` ${name.normalize('NFD')} `) });
    expect(session.name).toBe(name);
    sessions.save(session);
    const spellings = [name.toUpperCase(), name.toLowerCase().normalize('NFD'), session.id.toUpperCase()];
    const found = spellings.map((spelling) => sessions.find(spelling));
    sessions.remove(session.id);
    expect(found).toEqual([session, session, session]);
  });
  fc.assert(property, seeded(50));
});

test('a session name cannot hold what would break or reorder a line', () => {
  const breaker = fc.constantFrom('\n', '\r', '\t', '\0', '\x1b', '\x9b', '\u2028', '\u202e', '\ud83d');
  const property = fc.property(sessionName, breaker, (name, character) => {
    expect(refusalOf(() => parseSessionName(`${name}${character}x`))).toMatch(/^ValidationError: .*one line/);
  });
  fc.assert(property, seeded());
});

test('a session name has 1 to 64 characters and does not pass for an id', () => {
  expect(parseSessionName('x'.repeat(64))).toHaveLength(64);
  for (const name of [' ', 'x'.repeat(65), newId('session'), newId('session').toUpperCase()]) {
    expect(refusalOf(() => parseSessionName(name))).toMatch(/^ValidationError/);
  }
});

test('a picked name is the lowest that no agent has ever had, among chosen names and deletions', () => {
  const store = scratchStore();
  const undo = new Error('Leave the store empty for the next case');
  const creation = fc.record({ chosen: fc.option(fc.nat(12), { freq: 2 }), deleted: fc.boolean() });
  const play = (creations) => {
    const everUsed = new Set();
    for (const { chosen, deleted } of creations) {
      let lowest = 1;
      while (everUsed.has(`Agent_${lowest}`)) lowest += 1;
      expect(store.names.unused()).toBe(`Agent_${lowest}`);
      const name = agentNameOf(chosen ?? lowest);
      const agent = store.agents.named(name) ?? storedAgent(store, { name });
      everUsed.add(name);
      if (deleted) store.agents.remove(agent, { keptBranch: null, kept: [] });
    }
    throw undo;
  };
  const property = fc.property(fc.array(creation, { maxLength: 20, size: 'max' }), (creations) => {
    expect(() => store.transaction(() => play(creations))).toThrow(undo);
  });
  fc.assert(property, seeded(100));
});
