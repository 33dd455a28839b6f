import { expect, test } from 'vitest';
import { rigWithAgent, skipUnlessIsolated, usageLimit } from '../../support/harness.ts';

skipUnlessIsolated();

test('a failed message is not carried on at the reset, even if that is chosen in the menu', async () => {
  const { rig, person } = await rigWithAgent({ subscriber: true });
  rig.model.failAll(usageLimit(Date.now() + 20_000));
  expect(await rig.ask('Agent_1', 'CUT')).toMatchObject({ state: 'failed' });
  await person.sees('❯ 1. Stop and wait');
  person.press('Down');
  await person.sees('❯ 2. Wait here, then continue automatically');
  await expect.poll(() => !person.screen().includes('❯ 2.') || person.press('Enter'), { interval: 1000 }).toBe(true);
  rig.model.failAll(null);
  await expect.poll(person.screen, { timeout: 300_000, interval: 1000 }).toContain('so it is not carried on');
  expect(await rig.ask('Agent_1', 'next')).toMatchObject({ state: 'answered' });
  expect(rig.model.prompts()).toEqual(['CUT', 'next']);
});

test('a weekly limit holds the agent until its own reset, and resume goes on at once', async () => {
  const { rig, person } = await rigWithAgent({ subscriber: true });
  const reset = (Math.ceil(Date.now() / 1000) + 3 * 86_400) * 1000;
  rig.model.failAll(usageLimit(reset, 'seven_day'));
  await rig.ask('Agent_1', 'CUT');
  const next = await rig.send('Agent_1', 'next');
  await person.sees('Stop and wait');
  expect(await rig.status()).toMatchObject({ held_reason: 'usage_limit', held_until: new Date(reset).toISOString() });
  rig.model.failAll(null);
  await rig.control('resume');
  await expect.poll(() => rig.settled(next)).toMatchObject([{ state: 'answered' }]);
  expect(rig.model.prompts()).toEqual(['CUT', 'next']);
});
