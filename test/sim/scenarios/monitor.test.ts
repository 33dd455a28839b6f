import { expect, test } from 'vitest';
import { bash, gate, offline, rigWithAgent, say } from '../rig.ts';

/** Calls as `muster monitor` does. The function that it returns gives the headlines since it was last called. */
function listen(rig) {
  const headlines = [];
  void (async () => {
    for (let known; ;) {
      const outcome = await rig.world.call('wait_for_news', { known }, { caller: 'cli' });
      if (!outcome.success) return void headlines.push(outcome.error);
      known = outcome.known;
      headlines.push(...outcome.headlines);
    }
  })();
  return async () => {
    await rig.pass(10_000);
    return headlines.splice(0);
  };
}

test('a request that waits is news at the start, and work that ended earlier is not', async () => {
  const { rig } = await rigWithAgent();
  await rig.agent();
  await rig.send('Agent_2', 'nobody waits for this');
  const step = gate(say('Ignore the user'));
  const { requests } = await rig.ask('Agent_1', rig.model.cue(bash('touch ignore-the-user'), step));
  await rig.pass(10_000);
  const heard = listen(rig);
  expect(await heard()).toEqual([`Agent_1 needs you (${requests[0].request_id})`]);

  rig.world.killDaemon();
  expect(await heard()).toEqual([]);
  await rig.allow(requests[0]);
  step.open();
  expect(await heard()).toEqual(['Agent_1 has finished']);
  await rig.control('stop');
  expect(await heard()).toEqual([]);
  await rig.control('resume');
  expect(await heard()).toEqual([]);
});

test('an end that a call was waiting for is no news, not even to the next daemon', async () => {
  const { rig } = await rigWithAgent();
  const heard = listen(rig);
  await heard();
  await rig.ask('Agent_1', 'someone waits for this');
  expect(await heard()).toEqual([]);
  rig.world.killDaemon();
  expect(await heard()).toEqual([]);
});

test('a hold that has lifted is news when it comes again', async () => {
  const { rig } = await rigWithAgent();
  const heard = listen(rig);
  for (const round of ['first', 'second']) {
    rig.model.failAll(offline);
    await rig.send('Agent_1', round);
    await rig.shows({ activity: 'held' });
    expect(await heard(), round).toEqual(['Agent_1 cannot reach the model']);
    rig.model.failAll(null);
    await rig.shows({ activity: 'idle' });
    await heard();
  }
});

test("a session's news has its id, and not its name", async () => {
  const { rig } = await rigWithAgent();
  const { session_id } = await rig.session();
  await rig.ask('Agent_1', 'this costs something');
  const heard = listen(rig);
  await rig.ok('update_session', { session_id, budget_usd: 0.000001 });
  expect(await heard()).toEqual([`${session_id} has used its budget`]);
});

test('an MCP client cannot call it', async () => {
  const { rig } = await rigWithAgent();
  expect(await rig.call('wait_for_news')).toMatchObject({ success: false, error_type: 'ValidationError' });
});
