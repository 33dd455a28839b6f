import { expect, test } from 'vitest';
import { rigWithAgent, skipUnlessIsolated, usageLimit } from '../support/harness.ts';

skipUnlessIsolated();

test('a usage limit holds the queue until its reset time, and its menu is then closed with nothing chosen', async () => {
  const { rig, agent, person } = await rigWithAgent({ subscriber: true });
  const reset = (Math.ceil(Date.now() / 1000) + 12) * 1000;
  rig.model.failAll(usageLimit(reset));
  const met = await rig.ask('Agent_1', 'meets the limit');
  const held = await rig.ask('Agent_1', 'held back');
  expect([met.state, held.state, held.timed_out]).toEqual(['failed', 'queued', false]);
  await person.sees('❯ 1. Stop and wait');
  person.press('Up');
  await person.sees(/❯ \d. Upgrade/);
  expect(await rig.status()).toMatchObject({
    activity: 'held',
    held_reason: 'usage_limit',
    held_until: new Date(reset).toISOString(),
    requests: [],
  });

  rig.model.failAll(null);
  await expect
    .poll(() => rig.settled(held), { timeout: 60_000, interval: 250 })
    .toMatchObject([{ state: 'answered', delivered_at: expect.toSatisfy((time) => Date.parse(time) >= reset) }]);
  expect(await rig.status()).toMatchObject({ held_reason: null, held_until: null, process_id: agent.process_id });
  expect(rig.model.prompts()).toEqual(['meets the limit', 'held back']);
  expect(person.screen()).not.toMatch(/Upgrade your plan|browser|automatically/);
});
