import { expect, test } from 'vitest';
import { failure, gate } from '../rig.ts';
import { teamRig } from '../teamwork.ts';

const AGENT = { agent_name: 'Agent_1' };

test('six worktree agents start at once, each with its own branch, folder and port', async () => {
  const rig = teamRig();
  await rig.session({ setup_command: 'set-up' });
  await Promise.all(Array.from({ length: 6 }, () => rig.worker()));
  await rig.ok('wait_for_agents');
  const agents = await rig.agents();
  expect(agents.map((agent) => [agent.status, agent.branch, rig.claude(agent).launch])).toMatchObject(
    agents.map(({ agent_name, port, working_directory }) => [
      'ACTIVE',
      `muster/${agent_name.toLowerCase()}`,
      { port, workingDirectory: working_directory, setupCommand: 'set-up' },
    ]),
  );
  expect([new Set(agents.map(({ port }) => port)).size, rig.repository.worktrees.size]).toEqual([6, 6]);
});

test('a set-up that outlasts the call leaves the agent STARTING, and asking nothing', async () => {
  const rig = teamRig({ settings: { max_wait_seconds: 2 } });
  await rig.session({ setup_command: 'set-up' });
  rig.world.on('started', ({ claude }) => (claude.boot = async () => {}));
  expect(await rig.worker()).toMatchObject({ status: 'STARTING', requests: [] });
});

test('a slow check is joined and holds up no message, and its outcome is told to the next call', async () => {
  const rig = teamRig({ settings: { max_wait_seconds: 10 } });
  await rig.session({ check_command: 'check' });
  const { working_directory } = await rig.worker();
  const check = gate({ passed: true, log: '' });
  let checks = 0;
  rig.host.judge = () => ++checks && check();
  rig.repository.write(working_directory, { file: 'work.txt', content: 'good' });
  for (const _ of [1, 2]) expect(await rig.ok('merge_work', AGENT)).toMatchObject({ state: 'checking', commit: null });
  expect(await rig.ask('Agent_1', 'meanwhile')).toMatchObject({ state: 'answered' });
  expect(rig.landedFiles()).toEqual([]);

  check.open();
  await rig.until(async () => expect(await rig.status()).toMatchObject({ last_merge: { state: 'merged' } }));
  expect(await rig.ok('merge_work', AGENT)).toMatchObject({ state: 'merged', nothing_to_merge: false });
  expect([rig.repository.read('work.txt'), checks]).toEqual(['good', 1]);
  rig.repository.write(working_directory, { file: 'work.txt', content: 'better' });
  await rig.ok('merge_work', AGENT);
  expect(rig.repository.read('work.txt')).toBe('better');
});

test('only a worktree agent that is not in a turn is merged', async () => {
  const rig = teamRig();
  await Promise.all([rig.worker({ agent_name: 'Agent_1' }), rig.agent({ agent_name: 'Agent_2' })]);
  await rig.send('Agent_1', rig.model.cue(gate()));
  expect(await rig.call('merge_work', AGENT)).toMatchObject(failure('OperationError', /in a turn/));
  for (const tool of ['merge_work', 'review_work'])
    expect(await rig.call(tool, { agent_name: 'Agent_2' })).toMatchObject(failure('OperationError', /has no branch/));
});

test('a base goes only with a worktree', async () => {
  const rig = teamRig();
  await rig.session();
  expect(await rig.call('create_agent', { session_id: 'main', base: 'main' })).toMatchObject(
    failure('ValidationError', /goes with worktree/),
  );
});

test.each(['setup_command', 'check_command'])('level HIGH takes no %s', async (command) => {
  const rig = teamRig();
  expect(
    await rig.call('create_session', { root_path: rig.project, security_level: 'HIGH', [command]: 'true' }),
  ).toMatchObject(failure('SecurityError', command));
});
