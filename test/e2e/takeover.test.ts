import { execFileSync, spawnSync } from 'node:child_process';
import { existsSync, mkdtempSync, rmSync, symlinkSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { localHost } from '../../src/host/local-host.ts';
import { bash, createRig, isRunning, say, writeFile } from '../support/harness.ts';
import { withRepository } from '../support/repository.ts';
import { CHECKOUT, MUSTER } from '../support/rig.ts';

const RELEASE = '993a039';
const hasHistory = spawnSync('git', ['cat-file', '-e', `${RELEASE}^{commit}`], { cwd: CHECKOUT }).status === 0;

/** Its build time is set to the past, so that its daemon makes way for today's. */
async function buildRelease() {
  const folder = mkdtempSync(join(tmpdir(), 'muster-release-'));
  onTestFinished(() => rmSync(folder, { recursive: true, force: true }));
  execFileSync('tar', ['-x', '-C', folder], {
    input: execFileSync('git', ['archive', RELEASE], { cwd: CHECKOUT, maxBuffer: 1e8 }),
  });
  symlinkSync(join(CHECKOUT, 'node_modules'), join(folder, 'node_modules'));
  const clock = writeFile(join(folder, 'past.cjs'), 'Date.now = () => 1;');
  const built = await localHost.run([process.execPath, '-r', clock, join(folder, 'scripts/build.mjs')], {
    env: {},
    cwd: folder,
  });
  expect(built).toMatchObject({ code: 0 });
  return join(folder, 'dist/muster.js');
}

test('a team that the release left running is taken over whole', async ({ skip }) => {
  skip(!hasHistory, `This checkout lacks commit ${RELEASE}`);
  const rig = withRepository(await createRig({ muster: await buildRelease() }));
  const [checking, go] = ['checking', 'go'].map((name) => join(rig.root, name));
  await rig.session({ auto_merge: true, check_command: `touch ${checking}; until [ -e ${go} ]; do sleep 0.05; done` });
  const asker = await rig.agent();
  const worker = await rig.worker({ take_tasks: true });
  await rig.addTasks(rig.task('Write it', 'echo landed > new.txt'));
  const asking = await rig.ask('Agent_1', rig.model.cue(bash('touch allowed'), say('Touched.')));
  const queued = [await rig.send('Agent_1', 'second'), await rig.send('Agent_1', 'third', { idempotency_key: 'key' })];
  await expect.poll(() => existsSync(checking)).toBe(true);
  const [before, oldDaemon] = [await rig.agents(), await rig.daemonPid()];

  const status = await localHost.run([process.execPath, MUSTER, 'status', '--json'], { env: rig.env });
  expect(await isRunning(oldDaemon)).toBe(false);
  const lasting = ({ warnings: _, memory_mb: _mb, current_tool_seconds: _seconds, attach_command: _attach, ...rest }) =>
    rest;
  expect(JSON.parse(status.stdout).sessions[0].agents).toMatchObject(before.map(lasting));
  expect(before).toMatchObject([
    { activity: 'needs_input', queued_messages: 2, requests: [{ request_id: asking.requests[0].request_id }] },
    { task_id: 'TASK_1', last_merge: { state: 'checking' } },
  ]);

  // The release's own MCP server goes on with the new daemon.
  expect(await rig.send('Agent_1', 'third', { idempotency_key: 'key' })).toMatchObject({
    message_id: queued[1].message_id,
  });
  await rig.allow(asking.requests[0]);
  expect(await rig.settled(asking, ...queued)).toMatchObject([
    { response: 'Touched.' },
    { response: 'ok' },
    { response: 'ok' },
  ]);
  writeFile(go, '');
  await expect.poll(rig.statuses).toEqual(['COMPLETE']);
  expect([rig.read('new.txt'), existsSync(join(rig.project, 'allowed'))]).toEqual(['landed\n', true]);
  expect(rig.git(rig.project, 'log', '--format=%s', 'main').match(/TASK_1/g)).toHaveLength(1);
  expect(rig.model.prompts().filter((prompt) => /^(second|third)$/.test(prompt))).toEqual(['second', 'third']);
  expect((await rig.agents()).map(({ process_id }) => process_id)).toEqual([asker.process_id, worker.process_id]);
});
