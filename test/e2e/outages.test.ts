import { expect, test } from 'vitest';
import { gate, offline, overloaded } from '../support/harness.ts';
import { reusedRig, withAgent } from './shared-rig.ts';

const reuse = reusedRig();

async function agentWithRetries(count) {
  const rig = await reuse();
  rig.configure({ agent_env: { CLAUDE_CODE_MAX_RETRIES: `${count}` } });
  return withAgent(rig);
}

test('without a network the status says what it waits for, and the queue goes on afterwards', async () => {
  const { rig } = await agentWithRetries(1);
  const retry = gate(offline);
  const tries = [offline];
  rig.model.failAll(() => tries.shift() ?? retry());
  const cut = await rig.send('Agent_1', 'CUT');
  const next = await rig.send('Agent_1', 'next');
  await expect.poll(rig.status).toMatchObject({
    activity: 'working',
    silent_seconds: expect.any(Number),
    warnings: [expect.stringContaining('has failed 1 time, and Claude Code is trying again')],
  });
  retry.open();
  await expect.poll(rig.status).toMatchObject({
    activity: 'held',
    held_reason: 'outage',
    silent_seconds: null,
    queued_messages: 1,
    warnings: [expect.stringContaining('when the model answers')],
  });
  rig.model.failAll(null);
  await expect.poll(() => rig.settled(cut, next)).toMatchObject([{ state: 'failed' }, { state: 'answered' }]);
  // Claude Code sends the failed prompt again with the next one.
  expect(rig.model.calls.at(-1)).toMatchObject({
    prompt: 'next',
    history: expect.stringMatching(/Do not carry on/),
  });
});

test("each of the model's errors holds the queue for its own reason, whether a turn or a probe meets it", async () => {
  const { rig, agent, person } = await agentWithRetries(0);
  const holdBy = async (error, held_reason) => {
    rig.model.failAll(error);
    expect(await rig.ask('Agent_1', 'meets the error')).toMatchObject({ state: 'failed' });
    expect(await rig.status()).toMatchObject({ activity: 'held', held_reason, held_until: null });
  };
  const limit = { status: 429, message: 'slow down' };
  await holdBy(overloaded, 'outage');
  rig.model.failAll(limit);
  await expect.poll(rig.status).toMatchObject({ held_reason: 'usage_limit' });
  expect(rig.model.errands.map(({ prompt }) => prompt)).toContain('ok');

  for (const [error, reason] of [
    [{ status: 503, message: 'Unavailable' }, 'outage'],
    [{ status: 500, message: 'Broken' }, 'outage'],
    [limit, 'usage_limit'],
    [{ status: 401, message: 'token expired' }, 'login'],
  ]) {
    await rig.control('resume');
    await holdBy(error, reason);
  }
  rig.model.failAll(null);
  await person.enter('works again');
  await expect.poll(rig.status).toMatchObject({ activity: 'idle', last_reply: 'ok', process_id: agent.process_id });
});
