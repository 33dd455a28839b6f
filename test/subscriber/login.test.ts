import { expect, test } from 'vitest';
import { rigWithAgent, skipUnlessIsolated } from '../support/harness.ts';

skipUnlessIsolated();

test('Claude Code takes the made-up login for a subscription', async () => {
  const { rig, person } = await rigWithAgent({ subscriber: true });
  await person.sees('Claude Max');
  expect(await rig.ask('Agent_1', 'hello')).toMatchObject({ response: 'ok' });
});
