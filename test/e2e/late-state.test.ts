import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { failure } from '../support/harness.ts';
import { addMod } from '../support/mods.ts';
import { reusedRig } from './shared-rig.ts';

const reuse = reusedRig();
const compact = (rig) => rig.call('control_agent', { agent_name: 'Agent_1', action: 'compact' });

/** The bridge hears the first `busy` only after the work is over, and the `idle` that follows `idleAfterMs` later. */
async function agentThatSaysBusyLate(idleAfterMs) {
  const rig = await reuse();
  const told = join(rig.root, 'told');
  addMod(
    rig,
    `let markBusy, markOver, markCaughtUp, isLate;
    const busy = new Promise((resolve) => (markBusy = resolve));
    const over = new Promise((resolve) => (markOver = resolve));
    const caughtUp = new Promise((resolve) => (markCaughtUp = resolve));
    export function register(on) {
      on('command.run', ($, event, next) => busy.then(() => next(event)).finally(markOver));
      on('turn.complete', ($, event, next) => busy.then(() => next(event)).finally(markOver));
      on('prompt.submit', ($, event, next) => {
        if (!event.text.includes('forbidden')) return next(event);
        return busy.then(() => ({ drop: 'Not here' })).finally(markOver);
      });
      on('session.state', async ($, event, next) => {
        if (isLate) return caughtUp.then(() => next(event));
        if (event.status !== 'busy') return next(event);
        isLate = true;
        markBusy();
        await over;
        await $.clock.sleep(200);
        const result = await next(event);
        $.clock.after(${idleAfterMs}, markCaughtUp);
        await $.process.run(['touch', '${told}']);
        return result;
      });
    }`,
  );
  await rig.agent();
  return { rig, isTold: () => expect.poll(() => existsSync(told)).toBe(true) };
}

test.each([
  ['a compact', async (rig) => expect(await compact(rig)).toMatchObject(failure('OperationError', /compact failed/))],
  ['a turn', async (rig) => expect(await rig.ask('Agent_1', 'hello')).toMatchObject({ state: 'answered' })],
  [
    'a refused message',
    async (rig) => expect(await rig.ask('Agent_1', 'forbidden')).toMatchObject({ state: 'failed' }),
  ],
])('an agent is idle after %s, though Claude Code says late that it was busy', async (_, work) => {
  const { rig, isTold } = await agentThatSaysBusyLate(700);
  await work(rig);
  await isTold();
  expect(await rig.status()).toMatchObject({ activity: 'idle' });
  expect(await rig.send('Agent_1', 'next')).toMatchObject({ message_delivered: true });
});

test('a late `busy` that goes on standing is believed', async () => {
  const { rig } = await agentThatSaysBusyLate(600_000);
  await compact(rig);
  await expect.poll(rig.status).toMatchObject({ activity: 'working' });
});
