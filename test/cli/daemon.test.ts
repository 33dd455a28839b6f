import { join } from 'node:path';
import Database from 'libsql';
import { expect, test } from 'vitest';
import { createRig, gate, isRunning, rigWithAgent, say } from '../support/harness.ts';
import { complaint, printed } from './terminal.ts';

test('daemon status and stop never start the daemon, and no agent ends', async () => {
  const rig = await createRig();
  expect(await printed(rig, 'daemon', 'stop')).toBe('The daemon was not running.\n');
  expect(await printed(rig, 'daemon', 'status')).toContain('not running');
  expect(await rig.cliJson('daemon', 'status')).toMatchObject({ running: false, pid: null });

  const agent = await rig.agent();
  const held = gate(say('Still here'));
  const sent = await rig.send('Agent_1', rig.model.cue(held));
  await held.reached;
  const pid = await rig.daemonPid();
  expect(await printed(rig, 'daemon', 'status')).toMatch(new RegExp(`^Daemon ${pid}, version \\d`));
  expect(await rig.cliJson('daemon', 'stop')).toEqual({ running: false, pid: null });
  expect(await isRunning(pid)).toBe(false);
  held.open();
  await rig.person(agent).sees('Still here');
  expect(await rig.daemonPid()).toBeNull();

  expect(await rig.settled(sent)).toMatchObject([{ response: 'Still here' }]);
  expect(await rig.status()).toMatchObject({ status: 'ACTIVE', process_id: agent.process_id });
});

test('audit lists changes and refusals without the text of messages, and verify finds an altered entry', async () => {
  const { rig } = await rigWithAgent();
  await rig.ask('Agent_1', 'a private matter');
  await rig.call('delete_agent', { agent_name: 'Agent_7' });

  const listed = await printed(rig, 'audit');
  expect(listed).toMatch(/^TIME \(UTC\) +OPERATION +ON +RESULT +DETAIL\n.*create_session +main +ok\n/);
  expect(listed).toMatch(/delete_agent +Agent_7 +failed +There is no agent/);
  const { entries } = await rig.cliJson('audit');
  expect(JSON.stringify(entries)).not.toContain('private matter');
  expect(Object.keys(entries[0])).toEqual(['time', 'operation', 'resource_id', 'success', 'metadata']);
  expect((await rig.cliJson('audit', '--limit', '1')).entries).toEqual(entries.slice(-1));
  expect(await printed(rig, 'audit', 'verify')).toBe(`✓ The hash chain is whole (${entries.length} checked)\n`);

  await printed(rig, 'daemon', 'stop');
  const database = new Database(join(rig.state, 'muster.db'));
  database.exec(`UPDATE audit SET data = replace(data, '"success":true', '"success":false') WHERE seq = 2`);
  database.close();
  expect(await complaint(rig, 'audit', 'verify')).toContain('altered at entry 2');
  expect(await rig.cliJson('audit', 'verify')).toMatchObject({ success: false, broken_at: 2 });
});
