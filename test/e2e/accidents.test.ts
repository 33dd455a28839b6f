import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { removeAtOnce } from '../support/files.ts';
import { failure, gate, isRunning, rigWithAgent, say, writeFile } from '../support/harness.ts';
import { reusedRig } from './shared-rig.ts';
import { standIn } from './stand-in.ts';

const reuse = reusedRig();
test('a state folder that is deleted in mid-turn comes back whole, and the agent never notices', async () => {
  const { rig, agent } = await rigWithAgent({ settings: { max_agents: 7 } });
  const reply = gate(say('kept'));
  const sent = await rig.send('Agent_1', rig.model.cue(reply));
  const kept = ['config.json', `agents/${agent.agent_id}/settings.json`].map((name) => join(rig.state, name));
  const [before, daemon] = [kept.map((path) => readFileSync(path, 'utf8')), await rig.daemonPid()];

  removeAtOnce(rig.state);
  // This call finds no socket, and starts a second daemon before the first has noticed anything.
  expect(await rig.ok('get_session_status')).toMatchObject({
    sessions: [{ agents: [{ status: 'ACTIVE', activity: 'working', process_id: agent.process_id }] }],
    system_warnings: [expect.stringContaining('written it back')],
  });
  reply.open();
  expect(await rig.settled(sent)).toMatchObject([{ response: 'kept' }]);
  expect([kept.map((path) => readFileSync(path, 'utf8')), await isRunning(daemon)]).toEqual([before, false]);
  expect([rig.model.turns().length, existsSync(join(rig.state, 'bin/tmux'))]).toEqual([1, true]);

  // Two daemons were started to succeed the first. The loser would take over if it outlived the winner.
  await expect.poll(rig.countDaemons).toBe(1);
  await rig.cli(['daemon', 'stop']);
  await expect.poll(rig.countDaemons).toBe(0);
  removeAtOnce(rig.state);
  expect(await rig.ok('get_session_status')).toMatchObject({
    sessions: [],
    system_warnings: [expect.stringMatching(`no record of .* process ${agent.process_id}.*=${agent.agent_id}`)],
  });
  expect(await isRunning(agent.process_id)).toBe(true);
  rig.tmux('kill-session', '-t', `=${agent.agent_id}`);
  expect((await rig.ok('get_session_status')).system_warnings).toBeUndefined();
});

test('an empty config.json lowers no security level, even for the next daemon', async () => {
  const rig = await reuse();
  rig.configure({ min_security_level: 'HIGH' });
  const create = () => rig.call('create_session', { root_path: rig.project });
  await rig.ok('get_session_status');
  writeFile(join(rig.state, 'config.json'), '');
  await rig.cli(['daemon', 'stop']);
  expect(await create()).toMatchObject({
    ...failure('SecurityError', /min_security_level/),
    system_warnings: [expect.stringContaining('is empty, so the last good settings still apply')],
  });
  writeFile(join(rig.state, 'config.json'), '{}');
  expect(await create()).toMatchObject({ success: true });
});

test('a create_agent that is refused or undone uses up no name', async () => {
  const rig = await reuse();
  await rig.session();
  const create = (more) => rig.call('create_agent', { session_id: 'main', ...more });
  expect(await create({ worktree: true })).toMatchObject(failure('ValidationError', /git/));
  rig.configure({ claude_command: 'not-installed' });
  expect(await create()).toMatchObject(failure('OperationError', /^Agent_1 could not start/));

  rig.configure({ claude_command: standIn(rig) });
  expect(await create()).toMatchObject({ agent_name: 'Agent_1' });
  await rig.ok('delete_agent', { agent_name: 'Agent_1' });

  rig.configure({ claude_command: 'not-installed' });
  expect(await create({ agent_name: 'Agent_1' })).toMatchObject(failure('OperationError', /^Agent_1 could not start/));
  expect(await create()).toMatchObject(failure('OperationError', /^Agent_2 could not start/));

  const crasher = '#!/bin/sh\necho "segment fault 42"\nexit 1\n';
  rig.configure({ claude_command: writeFile(join(rig.root, 'crasher'), crasher, 0o755) });
  expect(await create()).toMatchObject(failure('OperationError', /^Agent_2 could not start[^]*segment fault 42/));
});
