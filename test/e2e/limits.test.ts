import { execFileSync } from 'node:child_process';
import { readFileSync, rmSync } from 'node:fs';
import { request } from 'node:http';
import { connect } from 'node:net';
import { join } from 'node:path';
import Sqlite from 'libsql';
import { expect, test } from 'vitest';
import { createRig, failure, gate, isRunning, say, writeFile } from '../support/harness.ts';
import { sharedRig } from './shared-rig.ts';

const shared = sharedRig((rig) => rig.agent());

const post = (rig, path, body, method = 'POST') =>
  new Promise((resolve, reject) => {
    request({ socketPath: join(rig.state, 'bridge.sock'), method, path, agent: false }, (response) =>
      resolve(response.resume().statusCode),
    )
      .on('error', reject)
      .end(typeof body === 'string' ? body : JSON.stringify(body));
  });

test("the daemon's endpoints refuse malformed and oversized bodies, and stay up", async () => {
  const rig = await shared();
  const agent = await rig.status();
  const pid = await rig.daemonPid();
  const paused = { type: 'paused', seq: 1, at: 0 };
  const cases = [
    ['/events', '{"runId":', 400],
    ['/events', 'null', 400],
    ['/events', '['.repeat(100_000), 400],
    ['/events', { runId: 'x', instance: 1, events: [{ ...paused, type: 'nonsense' }] }, 400],
    ['/commands', { runId: 'x', instance: 'one', known: [] }, 400],
    ['/events', 'x'.repeat(17 * 1024 * 1024), 413],
    ['/events', { runId: agent.agent_id, instance: 1, events: [paused] }, 410],
    ['/constructor', {}, 404],
  ];
  for (const [path, body, status] of cases) expect(await post(rig, path, body)).toBe(status);
  for (const socket of ['bridge.sock', 'daemon.sock']) {
    for (const junk of ['\0\0 junk\n\n', 'x'.repeat(17 * 1024 * 1024)]) {
      await new Promise((resolve) =>
        connect(join(rig.state, socket))
          .on('error', () => {})
          .on('close', resolve)
          .resume()
          .write(junk),
      );
    }
  }
  expect(await rig.ask('Agent_1', 'still here?')).toMatchObject({ state: 'answered' });
  expect(await rig.cliJson('daemon', 'status')).toMatchObject({ running: true, pid });
});

test('a database that is damaged, or from a newer version, gives a clear error and is not overwritten', async () => {
  const rig = await createRig();
  const path = join(rig.state, 'muster.db');
  for (const [spoil, cause] of [
    [() => writeFile(path, 'not a database '.repeat(500)), /is damaged.*left as it is/],
    [() => new Sqlite(path).exec('PRAGMA user_version = 999'), /newer Muster/],
  ]) {
    rmSync(path, { force: true });
    spoil();
    const before = readFileSync(path);
    expect(await rig.call('create_session', { root_path: rig.project })).toMatchObject(
      failure('OperationError', cause),
    );
    expect(readFileSync(path).equals(before)).toBe(true);
  }
});

// A limit on the size of the daemon's files makes its writes fail as a full disk does, and needs no mount.
test.runIf(process.platform === 'linux')(
  'when writes fail, calls say so, stop works, and a reply that came meanwhile is not lost',
  async () => {
    const rig = await shared();
    const agent = await rig.status();
    const step = gate(say('kept'));
    const sent = await rig.send('Agent_1', rig.model.cue(step));
    const pid = await rig.daemonPid();
    const limitFiles = (size) => execFileSync('prlimit', ['--pid', `${pid}`, `--fsize=${size}:`]);
    limitFiles(1);
    expect(await rig.call('send_message_to_agent', { agent_name: 'Agent_1', message: 'refused' })).toMatchObject(
      failure('ResourceError', /disk is full/),
    );
    step.open();
    await rig.person(agent).sees('● kept');
    await expect.poll(rig.status).toMatchObject({ status: 'UNKNOWN' });
    expect((await rig.cli(['status'])).stdout).toContain('may be stale');
    expect(await rig.control('stop')).toMatchObject({ status: 'STOPPED', process_id: null });
    expect(await isRunning(agent.process_id)).toBe(false);
    limitFiles('unlimited');
    await expect.poll(async () => (await rig.ok('get_session_status')).system_warnings).toBeUndefined();
    expect(await rig.settled(sent)).toMatchObject([{ response: 'kept' }]);
    expect([rig.model.turns().length, await rig.daemonPid()]).toEqual([1, pid]);
  },
);
