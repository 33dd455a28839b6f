import { setImmediate } from 'node:timers/promises';
import { expect, test } from 'vitest';
import { PromptLedger } from '../../bridge/prompts.ts';

const ours = (text) => ({ author: 'muster', text });
const typed = (text) => ({ author: 'person', text });

function ledgerWith(submitted, ...rows) {
  const ledger = new PromptLedger();
  for (const [commandId, text] of Object.entries(submitted)) ledger.submitted(commandId, text);
  for (const row of rows) ledger.appended(row);
  return ledger;
}

function start(ledger, ...rows) {
  for (const row of rows) ledger.appended(row);
  return ledger.turnStarted(rows.at(-1).text);
}

test('prompts that were merged all belong to the one turn', () => {
  const ledger = ledgerWith({ a: 'build' }, typed('lint'), ours('build'));
  expect(ledger.turnStarted('build')).toEqual([{ source: 'person', text: 'lint' }, { commandId: 'a' }]);
  expect(ledger.awaitsTurn).toBe(false);
});

test('a typed prompt that jumps ahead leaves ours for the next turn', () => {
  const ledger = ledgerWith({ a: 'build' }, typed('wait'));
  expect(ledger.turnStarted('wait')).toEqual([{ source: 'person', text: 'wait' }]);
  expect(ledger.awaitsTurn).toBe(true);
  ledger.appended(ours('build'));
  expect(ledger.turnStarted('build')).toEqual([{ commandId: 'a' }]);
});

test('identical texts are told apart by author, then by order', () => {
  const ledger = ledgerWith({ a: 'go', b: 'go' });
  const turns = [typed('go'), ours('go'), ours('go')].map((row) => {
    ledger.appended(row);
    return ledger.turnStarted('go');
  });
  expect(turns).toEqual([[{ source: 'person', text: 'go' }], [{ commandId: 'a' }], [{ commandId: 'b' }]]);
});

test('the row of a /compact is no prompt, but a command that starts a turn is', () => {
  expect(ledgerWith({ a: 'go' }, typed('/compact'), ours('go')).turnStarted('go')).toEqual([{ commandId: 'a' }]);
  expect(ledgerWith({}, typed('/review')).turnStarted('/review')).toEqual([{ source: 'person', text: '/review' }]);
});

test('a prompt that another mod rewrote is still ours', () => {
  expect(ledgerWith({ a: 'go' }, ours('Please go')).turnStarted('Please go')).toEqual([{ commandId: 'a' }]);
});

test('a turn with no row does not take our prompt', () => {
  expect(ledgerWith({ a: 'go' }).turnStarted('')).toEqual([{ source: 'background', text: '' }]);
});

test('a prompt that joins a running turn is found inside its wrapping', () => {
  const ledger = ledgerWith({ a: 'use tabs' });
  ledger.queued(typed('hurry'));
  expect(ledger.joined('person', 'The user says: hurry.')).toEqual({ source: 'person', text: 'hurry' });
  expect(ledger.joined('muster', 'The user says: use tabs.')).toEqual({ commandId: 'a' });
});

test('a prompt can be withdrawn only until a turn takes it', () => {
  const ledger = ledgerWith({ a: 'one', b: 'two' }, ours('one'));
  ledger.turnStarted('one');
  expect([ledger.withdraw('a'), ledger.withdraw('b'), ledger.awaitsTurn]).toEqual([false, true, false]);
});

test.each([
  ['alone', true, (ledger) => start(ledger, ours('build'))],
  ["after the person's turn", true, (ledger) => [start(ledger, typed('lint')), start(ledger, ours('build'))]],
  ["merged with the person's", false, (ledger) => start(ledger, typed('lint'), ours('build'))],
  ["by joining the person's turn", false, (ledger) => [start(ledger, typed('lint')), ledger.joined('muster', 'build')]],
  [
    'merged with a later one of ours',
    false,
    (ledger) => [ledger.submitted('b', 'urgent'), start(ledger, ours('build'), ours('urgent'))],
  ],
])('of a prompt that was called off and is taken %s, the turn is to be ended: %s', async (_, expected, goOn) => {
  const ledger = ledgerWith({ a: 'build' });
  const ownTurn = ledger.callOff().then(() => true);
  goOn(ledger);
  expect(await Promise.race([ownTurn, setImmediate(false)])).toBe(expected);
});

test.each([
  ['the next turn', []],
  ["a turn after the person's", [typed('lint')]],
])('a prompt that an interrupt put back and that starts %s is no new message, and is ended', async (_, earlier) => {
  const ledger = ledgerWith({ a: 'build' });
  ledger.joined('muster', 'The user says: build');
  const ownTurn = ledger.callOff().then(() => true);
  ledger.submitted('b', 'urgent');
  for (const row of earlier) start(ledger, row);
  expect(start(ledger, ours('build'))).toEqual([]);
  expect(await Promise.race([ownTurn, setImmediate(false)])).toBe(true);
  expect(start(ledger, ours('urgent'))).toEqual([{ commandId: 'b' }]);
});

test.each([
  ['starts a turn', (ledger) => start(ledger, ours('build'))[0]],
  ['joins a turn', (ledger) => ledger.joined('muster', 'The user says: build')],
])('a prompt that was put back and %s is not taken for the next message', (_, comeAgain) => {
  const ledger = ledgerWith({ a: 'build' });
  ledger.joined('muster', 'The user says: build');
  ledger.submitted('b', 'urgent');
  start(ledger, typed('lint'));
  expect(comeAgain(ledger)).toEqual({ source: 'background', text: 'build' });
  expect(ledger.waitingIds).toEqual(['b']);
});

test('a new message with the text of one that joined a turn is a message of its own', () => {
  const ledger = ledgerWith({ a: 'build' });
  ledger.joined('muster', 'The user says: build');
  void ledger.callOff();
  ledger.submitted('b', 'build');
  expect(start(ledger, ours('build'))).toEqual([{ commandId: 'b' }]);
});

test('two prompts that another mod rewrote alike join a turn as two messages', () => {
  const ledger = ledgerWith({ a: 'one', b: 'two' });
  const join = () => ledger.joined('muster', 'The user says: rewritten');
  expect([join(), join()]).toEqual([{ commandId: 'a' }, { commandId: 'b' }]);
});
