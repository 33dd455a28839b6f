import { expect, test } from 'vitest';
import { failure, rigWithAgent } from '../rig.ts';

const AGENT = { agent_name: 'Agent_1' };
const clear = (rig, more = {}) => rig.ok('clear_agent_conversation', { ...AGENT, ...more });
const start = (rig, more = {}) => rig.ok('start_new_agent_conversation', { ...AGENT, ...more });

async function whatItKnows(rig) {
  await rig.ask('Agent_1', 'what now?');
  const { system, history } = rig.model.calls.at(-1);
  return system + history;
}

const tamper = (rig, sql) => rig.world.disk.connect(() => true).exec(sql);

test('a new conversation has the context, passes it on, and can go without it', async () => {
  const { rig, agent } = await rigWithAgent({}, { specialization: 'seabirds' });
  expect(await rig.call('start_new_agent_conversation', AGENT)).toMatchObject(
    failure('OperationError', /clear_agent_conversation first/),
  );
  await rig.ask('Agent_1', `Study the PELICAN${' and more'.repeat(50_000)}`);
  await clear(rig);
  const started = await start(rig);
  expect(started).toMatchObject({ status: 'ACTIVE', agent_id: agent.agent_id, context_restored: true, warnings: [] });
  expect(started.conversation_id).not.toBe(agent.conversation_id);
  expect(rig.model.calls).toHaveLength(1);

  await clear(rig);
  await start(rig);
  expect(await whatItKnows(rig)).toMatch(/You are Agent_1[^]*seabirds[^]*PELICAN/);
  expect(rig.model.calls.at(-1).system.length - rig.model.calls[0].system.length).toBeLessThan(3000);

  await clear(rig);
  expect(await start(rig, { restore_context: false })).toMatchObject({ context_restored: false, warnings: [] });
  expect(await whatItKnows(rig)).not.toContain('PELICAN');
});

test('without preserve_state older state is dropped too, and the next start says that it has none', async () => {
  const { rig } = await rigWithAgent();
  await rig.ask('Agent_1', 'Study the PELICAN');
  await clear(rig);
  await start(rig);
  expect(await clear(rig, { preserve_state: false })).toMatchObject({ preserved_state: null });
  expect(await start(rig)).toMatchObject({
    status: 'ACTIVE',
    context_restored: false,
    warnings: [expect.stringContaining('No state was preserved')],
  });
  expect(await whatItKnows(rig)).not.toContain('PELICAN');
});

test('both tools refuse a missing agent, and clear works on a stopped one', async () => {
  const { rig } = await rigWithAgent();
  for (const tool of ['clear_agent_conversation', 'start_new_agent_conversation']) {
    expect(await rig.call(tool, { agent_name: 'Agent_9' })).toMatchObject(
      failure('ValidationError', /no agent Agent_9\. The agents are: Agent_1/),
    );
  }
  await rig.control('stop');
  expect(await clear(rig)).toMatchObject({ status: 'CONVERSATION_CLEARED' });
});

test('concurrent clears and starts take effect in order, and leave one process', async () => {
  const { rig, agent } = await rigWithAgent();
  const replaced = [];
  rig.world.on('started', ({ replaces }) => replaces && replaced.push(replaces.pid));
  const other = rig.connect();
  const cleared = await Promise.all([rig, other, rig].map((client) => clear(client)));
  expect(cleared.map(({ status }) => status)).toEqual(Array(3).fill('CONVERSATION_CLEARED'));
  const started = await Promise.all(
    [rig, other, rig].map((client) => client.call('start_new_agent_conversation', AGENT)),
  );
  expect(started.map(({ status, error_type }) => status ?? error_type).toSorted((a, b) => a.localeCompare(b))).toEqual([
    'ACTIVE',
    'OperationError',
    'OperationError',
  ]);

  const mixed = ['clear_agent_conversation', 'start_new_agent_conversation'].flatMap((tool) => [tool, tool]);
  await Promise.all([...mixed, ...mixed].map((tool, index) => [rig, other][index % 2].call(tool, AGENT)));
  await clear(rig);
  const { process_id } = await start(rig);
  expect([[...rig.host.terminals.keys()], rig.claude(agent).pid, replaced]).toEqual([[agent.agent_id], process_id, []]);
  expect(await rig.ask('Agent_1', 'alive?')).toMatchObject({ state: 'answered' });
});

test('if the state cannot be saved, the clear goes on and warns', async () => {
  const { rig } = await rigWithAgent();
  tamper(
    rig,
    `CREATE TRIGGER no_notes BEFORE INSERT ON agent_notes BEGIN SELECT RAISE(ABORT, 'no room for notes'); END`,
  );
  expect(await clear(rig)).toMatchObject({
    status: 'CONVERSATION_CLEARED',
    preserved_state: null,
    warnings: [expect.stringMatching(/could not be saved.*no room for notes/)],
  });
  expect(rig.world.defects.splice(0)).toMatchObject([{ message: 'no room for notes' }]);
});

test('if the context cannot be restored, the conversation starts clean and says so', async () => {
  const { rig } = await rigWithAgent();
  await rig.ask('Agent_1', 'Study the PELICAN');
  await clear(rig);
  tamper(rig, `UPDATE agent_notes SET data = substr(data, 9) WHERE kind = 'preserved_state'`);
  expect(await start(rig)).toMatchObject({
    status: 'ACTIVE',
    context_restored: false,
    warnings: [expect.stringContaining('could not be read')],
  });
  expect(await whatItKnows(rig)).not.toContain('PELICAN');
  expect(rig.world.defects.splice(0)).toEqual([expect.any(SyntaxError)]);
});

test('a new conversation that fails to start leaves the agent cleared, with its state', async () => {
  const { rig } = await rigWithAgent();
  await rig.ask('Agent_1', 'Study the PELICAN');
  await clear(rig);
  rig.world.faults.badStarts = 1;
  expect(await rig.call('start_new_agent_conversation', { ...AGENT, restore_context: false })).toMatchObject(
    failure('OperationError', /still cleared.*code 1/),
  );
  expect(await rig.status()).toMatchObject({ status: 'CONVERSATION_CLEARED', error: null });
  rig.world.faults.badStarts = 0;
  await start(rig);
  expect(await whatItKnows(rig)).toContain('PELICAN');
});
