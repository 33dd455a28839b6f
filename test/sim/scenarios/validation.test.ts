import { expect, test } from 'vitest';
import { createRig, failure, gate, rigWithAgent } from '../rig.ts';

test('bad input gets a typed error that names the cause, an audit entry, and no effect', async () => {
  const rig = createRig();
  await rig.session();
  const agent = (more) => ['create_agent', { session_id: 'main', ...more }];
  const cases = [
    ['create_session', {}, 'ValidationError', /root_path is required/],
    ['create_session', { root_path: 'relative' }, 'ValidationError', /absolute/],
    ['create_session', { root_path: '/home/file' }, 'ValidationError', /not a folder/],
    ['create_session', { root_path: rig.project, session_name: 'MAIN' }, 'ValidationError', /main already exists/],
    ['create_session', { root_path: rig.project, session_name: 'a\nb' }, 'ValidationError', /one line/],
    ['create_session', { root_path: rig.project, security_level: 'none' }, 'ValidationError', /one of LOW, MEDIUM/],
    ['create_session', { root_path: rig.project, security_level: 'LOW' }, 'SecurityError', /min_security_level/],
    ['delete_session', { session_id: 'other' }, 'ValidationError', /sessions are: main/],
    [...agent({ agent_name: 'Agent_1; ls' }), 'ValidationError', /Agent_<number>/],
    [...agent({ name: 'Agent_1' }), 'ValidationError', /Unknown key "name".*agent_name/],
    [...agent({ specialization: 'x'.repeat(501) }), 'ValidationError', /specialization.*500/],
    [...agent({ claude_config: { env: {} } }), 'ValidationError', /"env" in claude_config.*permission_mode/],
    [...agent({ claude_config: { model: '--dangerously-skip-permissions' } }), 'ValidationError', /model/],
    [...agent({ claude_config: { permission_mode: 'bypassPermissions' } }), 'SecurityError', /LOW/],
    ['send_message_to_agent', { agent_name: 'Agent_1', message: 'SECRET' }, 'ValidationError', /no agent Agent_1/],
    ['respond_to_request', { request_id: 'req_0', decision: 'allow' }, 'ValidationError', /no request/],
    ['control_agent', { agent_name: 'Agent_1', action: 'dance' }, 'ValidationError', /one of .*show/],
  ];
  for (const [tool, input, type, cause] of cases) {
    expect(await rig.call(tool, input)).toMatchObject({
      ...failure(type, cause),
      execution_duration_ms: expect.any(Number),
    });
  }
  expect((await rig.ok('get_session_status')).sessions).toMatchObject([{ session_name: 'main', agents: [] }]);
  const entries = await rig.audit();
  expect(entries.slice(1).map(({ operation, success, metadata }) => [operation, success, metadata.error_type])).toEqual(
    cases.map(([tool, , type]) => [tool, false, type]),
  );
  expect(JSON.stringify(entries)).not.toContain('SECRET');
});

test('what models commonly send is understood', async () => {
  const rig = createRig();
  const session = await rig.ok('create_session', {
    root_path: '~/project',
    session_name: null,
    security_level: 'medium',
  });
  expect(session).toMatchObject({ root_path: rig.project, session_name: 'project', security_level: 'MEDIUM' });
  const agent = await rig.ok('create_agent', {
    session_id: 'PROJECT',
    agent_name: 'agent_7',
    claude_config: '{"permission_mode": "Manual"}',
  });
  expect(agent).toMatchObject({ agent_name: 'Agent_7', session_id: session.session_id });
  const sent = await rig.ok('send_message_to_agent', {
    agent_name: 'AGENT_7',
    message: 'hello',
    wait_for_response: 'true',
    timeout_seconds: '40',
    idempotency_key: null,
  });
  expect(sent).toMatchObject({ response: 'ok', prepend_adder: true });
  expect((await rig.audit()).at(-1)).toMatchObject({
    operation: 'send_message_to_agent',
    success: true,
    resource_id: sent.message_id,
    metadata: { message_length: 5, prepend_adder: true, wait_for_response: true },
  });
  for (const message of ['', ' \n', 'é'.repeat(500_001)]) {
    expect(await rig.call('send_message_to_agent', { agent_name: 'Agent_7', message })).toMatchObject(
      failure('ValidationError', /empty|1,000,000 bytes/),
    );
  }
  expect(rig.model.turns()).toHaveLength(1);
});

test('capacity holds under concurrent creation, and a picked number is never picked again', async () => {
  const rig = createRig({ settings: { max_agents: 3, max_agents_per_session: 2 } });
  await rig.session();
  await rig.ok('create_session', { root_path: rig.project, session_name: 'second' });
  const createMany = async (session_id) => {
    const outcomes = await Promise.all([1, 2, 3].map(() => rig.call('create_agent', { session_id })));
    return outcomes.filter(({ success }) => !success);
  };
  expect(await createMany('main')).toMatchObject([failure('ResourceError', /max_agents_per_session/)]);
  expect(await createMany('second')).toMatchObject(Array(2).fill(failure('ResourceError', /max_agents in/)));
  await rig.ok('delete_agent', { agent_name: 'Agent_3' });
  expect(await rig.agent({ session_id: 'second' })).toMatchObject({ agent_name: 'Agent_4' });
});

test('a working agent and its session are deleted only with force', async () => {
  const { rig, agent } = await rigWithAgent();
  await rig.agent();
  const sent = [await rig.send('Agent_1', rig.model.cue(gate())), await rig.send('Agent_1', 'queued')];
  expect(await rig.call('delete_agent', { agent_name: 'Agent_1' })).toMatchObject(
    failure('OperationError', /working.*force/),
  );
  expect(await rig.call('delete_session', { session_id: 'main' })).toMatchObject(
    failure('OperationError', /Nothing was deleted/),
  );
  expect(await rig.agents()).toHaveLength(2);

  const deleted = await rig.ok('delete_session', { session_id: 'main', force: true });
  expect(deleted).toMatchObject({ deleted_agents: ['Agent_1', 'Agent_2'], kept: { root_path: rig.project } });
  expect(await rig.settled(...sent)).toMatchObject([{ state: 'interrupted' }, { state: 'cancelled' }]);
  expect(rig.claude(agent)).toBeUndefined();
  expect((await rig.ok('get_session_status')).sessions).toEqual([]);
});

test('those that need someone come first in the status', async () => {
  const rig = createRig();
  await rig.agent();
  await rig.ok('create_session', { root_path: rig.project, session_name: 'second' });
  await rig.agent({ session_id: 'second' });
  await rig.agent({ session_id: 'second' });
  await rig.ask('Agent_3', rig.model.cue({ use: [{ tool: 'Bash', input: { command: 'touch x' } }] }));
  expect((await rig.agents()).map(({ agent_name }) => agent_name)).toEqual(['Agent_3', 'Agent_2', 'Agent_1']);
});
