import { expect, test } from 'vitest';
import { bash, createRig, failure, gate, rigWithAgent, say } from '../rig.ts';

const REMOTE = { remote: true };

test.each([{ isFrozen: false }, { isFrozen: true }])(
  'after a lost link in mid-turn and with a request open, nothing is lost, repeated or restarted (%j)',
  async (fault) => {
    const rig = createRig(REMOTE);
    const agents = [await rig.agent(), await rig.agent(), await rig.agent()];
    await rig.ok('create_session', { root_path: rig.project, session_name: 'here', host: null });
    await rig.agent({ session_id: 'here' });
    const [reply, lateAsk] = [gate(say('finished meanwhile')), gate(bash('touch late'))];
    const working = await rig.send('Agent_1', rig.model.cue(reply));
    const asking = await rig.ask('Agent_2', rig.model.cue(bash('echo once'), say('allowed')));
    const willAsk = await rig.send('Agent_3', rig.model.cue(lateAsk));

    rig.world.cutLink(fault);
    reply.open();
    lateAsk.open();
    expect(await rig.ask('Agent_4', 'not held up')).toMatchObject({ state: 'answered' });
    await rig.until(async () =>
      expect((await rig.agents()).filter(({ status }) => status === 'UNKNOWN')).toHaveLength(3),
    );
    expect(await rig.status()).toMatchObject({
      activity: null,
      error: expect.stringContaining('Host box cannot be reached'),
    });
    const queued = await rig.send('Agent_1', 'sent while away');
    expect(queued).toMatchObject({ state: 'queued', warnings: [expect.stringContaining('cannot be reached')] });
    const { request_id } = asking.requests[0];
    expect(await rig.call('respond_to_request', { request_id, decision: 'allow' })).toMatchObject(
      failure('TimeoutError', /is stored/),
    );
    expect(await rig.call('delete_agent', { agent_name: 'Agent_1', force: true })).toMatchObject(
      failure('OperationError', /cannot be reached/),
    );

    rig.world.restoreLink();
    const responses = [{ response: 'finished meanwhile' }, { response: 'ok' }, { response: 'allowed' }];
    await rig.until(async () => expect(await rig.settled(working, queued, asking)).toMatchObject(responses));
    await rig.shows({ status: 'ACTIVE', requests: [{ summary: 'Bash: touch late' }] }, 'Agent_3');
    await rig.allow((await rig.status('Agent_3')).requests[0]);
    expect(await rig.settled(willAsk)).toMatchObject([{ state: 'answered' }]);
    expect([rig.model.turns().length, rig.host.commands]).toEqual([5, ['echo once', 'touch late']]);
    for (const { agent_name, process_id } of agents)
      expect(await rig.status(agent_name)).toMatchObject({ status: 'ACTIVE', process_id });
  },
);

test('an agent answers after a daemon died while the link was frozen', async () => {
  const { rig } = await rigWithAgent(REMOTE);
  rig.world.cutLink({ isFrozen: true });
  rig.world.killDaemon();
  rig.world.restoreLink();
  expect(await rig.ask('Agent_1', 'still there?')).toMatchObject({ state: 'answered' });
});

test('a delete_session that a lost link cut off is finished when the host is back', async () => {
  const { rig } = await rigWithAgent(REMOTE);
  rig.world.cutLink({ isFrozen: true });
  expect(await rig.call('delete_session', { session_id: 'main', force: true })).toMatchObject(
    failure('OperationError', /finished when the host is back/),
  );
  rig.world.restoreLink();
  await rig.until(async () => expect((await rig.ok('get_session_status')).sessions).toEqual([]));
});

test("a dialog's answer that a lost link cut off is given when the host is back", async () => {
  const rig = createRig(REMOTE);
  rig.host.trustsProject = false;
  const [{ request_id }] = (await rig.agent()).requests;
  rig.world.cutLink();
  expect(await rig.call('respond_to_request', { request_id, option: 'Yes, I trust this folder' })).toMatchObject(
    failure('TimeoutError', /is stored/),
  );
  rig.world.restoreLink();
  await rig.shows({ status: 'ACTIVE', requests: [] });
});

test("a crash's clean-up that a lost link cut off is finished when the host is back", async () => {
  const { rig, agent } = await rigWithAgent(REMOTE);
  const { store } = rig.world.daemon.team;
  rig.host.strays.add(agent.agent_id);
  rig.claude(agent).kill();
  await rig.until(() => expect(store.agents.get(agent.agent_id).seen.phase).toBe('exited'));
  rig.world.cutLink();
  await rig.pass(10_000);
  expect([(await rig.status()).status, rig.host.strays.size]).toEqual(['UNKNOWN', 1]);
  rig.world.restoreLink();
  await rig.shows({ status: 'ACTIVE', warnings: [expect.stringContaining('restarted')] });
  expect(rig.host.strays.size).toBe(0);
});

test('a session on a host that the user has given up can be deleted with force', async () => {
  const { rig } = await rigWithAgent(REMOTE);
  const { tabs } = rig.world.desktop;
  await rig.until(() => expect(tabs.size).toBe(1));
  rig.world.configure({ hosts: {} });
  rig.world.cutLink();
  await rig.shows({ status: 'UNKNOWN', error: expect.stringContaining('no longer among the hosts') });
  expect((await rig.ok('delete_session', { session_id: 'main', force: true })).kept.notes).toEqual([
    expect.stringContaining('still there'),
  ]);
  expect(tabs.size).toBe(0);
});

test("a host's max_agents is kept", async () => {
  const { rig } = await rigWithAgent({ ...REMOTE, settings: { hosts: { box: { ssh: 'box', max_agents: 1 } } } });
  expect(await rig.call('create_agent', { session_id: 'main' })).toMatchObject(
    failure('ResourceError', /Host box has 1 agent/),
  );
});
