import { expect, test } from 'vitest';
import { Dialogs } from '../../bridge/dialogs.ts';
import { hasLeftScreen } from '../../src/core/agent/request.ts';

test("a command that the person types in mid-turn is not Claude Code's question, however late it opens", () => {
  const dialogs = new Dialogs();
  dialogs.turnStarted();
  dialogs.personActed();
  dialogs.personRanCommand();
  dialogs.modelActed();
  dialogs.turnEnded();
  dialogs.show('dialog open', false);
  expect(dialogs.state.dialogAsks).toBe(false);
  dialogs.show(null, false);
  dialogs.show('dialog open', true);
  expect(dialogs.state.dialogAsks).toBe(true);
});

test("a server's question has left the screen once another, however alike, has taken its place", () => {
  const [first, second] = ['scratch', 'production'].map((name) => ({ server: 'shop', message: `Drop ${name}?` }));
  const isGone = (...elicitations) =>
    hasLeftScreen({ onScreen: { elicitation: first } }, { live: { dialog: 'input needed', elicitations } });
  expect([isGone(first, second), isGone(second), isGone()]).toEqual([false, true, true]);
});
