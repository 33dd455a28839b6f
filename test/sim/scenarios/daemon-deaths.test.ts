import { expect, test } from 'vitest';
import { bash, createRig, failure, gate, rigWithAgent, say } from '../rig.ts';

const AGENT = { agent_name: 'Agent_1' };
const auditOf = async (rig, operation) => (await rig.audit()).filter((entry) => entry.operation === operation);

test('a waiting call, an open request and a reply all outlast the daemon', async () => {
  const { rig, agent } = await rigWithAgent();
  const [beforeTool, beforeReply] = [gate(bash('touch made')), gate(say('done'))];
  const asking = rig.ask('Agent_1', rig.model.cue(beforeTool, beforeReply));
  await rig.wait(beforeTool.reached);
  rig.world.killDaemon();
  beforeTool.open();
  const sent = await asking;
  rig.world.killDaemon();
  expect((await rig.status()).requests).toEqual(sent.requests);

  await rig.allow(sent.requests[0]);
  await rig.wait(beforeReply.reached);
  rig.world.killDaemon();
  beforeReply.open();
  await rig.until(() => expect(rig.claude(agent).turn).toBeNull());
  expect(await rig.settled(sent)).toMatchObject([{ response: 'done' }]);
  expect(rig.host.commands).toEqual(['touch made']);
  expect([rig.model.turns().length, (await auditOf(rig, 'send_message_to_agent')).length]).toEqual([1, 1]);
});

const KILLS = {
  ms: (world, ms) => world.time.after(ms, () => world.killDaemon()),
  commits(world, count) {
    world.disk.onCommit = () => --count === 0 && world.killDaemon();
    return () => (world.disk.onCommit = () => {});
  },
};

test.each([
  ['ms', [0, 8, 20, 45, 90, 250]],
  ['commits', [1, 2, 3, 4, 5, 6, 7, 8]],
])(
  'killed after some %s of a create, clear, start or delete, the next daemon finishes it, once',
  async (unit, offsets) => {
    const rig = createRig();
    const { world } = rig;
    await rig.session();
    for (const offset of offsets) {
      const despiteKill = async (tool, input) => {
        const disarm = KILLS[unit](world, offset);
        const result = await rig.ok(tool, input);
        disarm();
        return result;
      };
      const first = world.daemon;
      const { agent_name } = await despiteKill('create_agent', { session_id: 'main' });
      expect(await rig.agents()).toMatchObject([{ agent_name, status: 'ACTIVE' }]);
      await rig.ask(agent_name, 'Study the PELICAN');
      const { preserved_state } = await despiteKill('clear_agent_conversation', { agent_name });
      expect(JSON.stringify(preserved_state)).toContain('PELICAN');
      expect(await despiteKill('start_new_agent_conversation', { agent_name })).toMatchObject({
        status: 'ACTIVE',
        context_restored: true,
      });
      expect(world.claudes).toHaveLength(1);
      await despiteKill('delete_agent', { agent_name });
      expect([await rig.agents(), first.isAlive]).toEqual([[], false]);
    }
    expect([rig.host.terminals.size, rig.host.launchFiles.size]).toEqual([0, 0]);
    for (const tool of ['create_agent', 'clear_agent_conversation', 'start_new_agent_conversation', 'delete_agent'])
      expect((await auditOf(rig, tool)).map(({ success }) => success)).toEqual(offsets.map(() => true));
  },
);

test('a delete whose caller died with the daemon is finished and audited all the same', async () => {
  const { rig, agent } = await rigWithAgent();
  const { world } = rig;
  world.disk.onCommit = () => world.killDaemon();
  const call = { callId: 'lost', startedAt: world.time.now(), caller: 'mcp', operation: 'delete_agent', input: AGENT };
  expect(
    await rig.wait(world.daemon.invoke({ ...call, signal: new AbortController().signal, progress() {} })),
  ).toBeUndefined();
  world.disk.onCommit = () => {};
  await rig.pass(100);
  expect(world.claudes).toHaveLength(1);

  world.startDaemon();
  await rig.until(() => expect(world.claudes).toEqual([]));
  await rig.until(async () => expect(await rig.agents()).toEqual([]));
  await rig.until(async () =>
    expect(await auditOf(rig, 'delete_agent')).toMatchObject([{ resource_id: agent.agent_id }]),
  );
});

test('after a reboot agents are STOPPED, and a message or resume brings each back', async () => {
  const { rig, agent } = await rigWithAgent();
  await rig.agent();
  await rig.ask('Agent_1', 'remember PELICAN');
  const step = gate();
  const sent = [await rig.send('Agent_2', rig.model.cue(step)), await rig.send('Agent_2', 'queued before the reboot')];
  await rig.wait(step.reached);
  rig.world.killDaemon();
  rig.host.reboot();

  expect(await rig.agents()).toMatchObject([{ status: 'STOPPED' }, { status: 'STOPPED', queued_messages: 1 }]);
  await rig.ask('Agent_1', 'awake?');
  expect(rig.model.calls.at(-1).history).toContain('PELICAN');
  expect((await rig.status()).conversation_id).toBe(agent.conversation_id);
  expect(await rig.control('resume', 'Agent_2')).toMatchObject({ status: 'ACTIVE' });
  expect(await rig.settled(...sent)).toMatchObject([{ state: 'failed' }, { state: 'answered' }]);
});

test('what the person does while the daemon is stopped counts from the next call on', async () => {
  const { rig, agent } = await rigWithAgent();
  const second = await rig.agent();
  rig.world.killDaemon();
  rig.claude(agent).enter(rig.model.cue(gate()));
  await rig.wait(rig.claude(second).leave({ byPerson: true }));
  expect(await rig.call('delete_agent', AGENT)).toMatchObject(failure('OperationError', /is working/));
  expect(await rig.agents()).toMatchObject([{ process_id: agent.process_id }, { status: 'STOPPED' }]);
});
