import { execFileSync, spawn } from 'node:child_process';
import { existsSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { expect, onTestFinished, test } from 'vitest';
import { shellWord } from '../../src/core/shell-words.ts';
import { bash, CLAUDE, createRig, writeFile } from '../support/harness.ts';
import { startSshd } from '../support/sshd.ts';
import { scratchFolder } from '../tabs/rigs.ts';

/** A suspended daemon sees what one on a sleeping Mac sees: its clocks jump. */
async function suspend(pid, ms) {
  process.kill(pid, 'SIGSTOP');
  await sleep(ms).finally(() => process.kill(pid, 'SIGCONT'));
}

/** Shell lines that say that they have begun, and then wait until they are let go. */
function pauseIn({ root }) {
  const [begun, released] = [join(root, 'begun'), join(root, 'released')];
  return {
    lines: `: > ${begun}; until [ -e ${released} ]; do sleep 0.1; done`,
    reached: () => expect.poll(() => existsSync(begun)).toBe(true),
    release: () => writeFile(released, ''),
  };
}

test('a start that was blank for a sleep of over two minutes still succeeds', { timeout: 300_000 }, async () => {
  const rig = await createRig();
  const pause = pauseIn(rig);
  const slow = `#!/bin/sh\n[ -z "$MUSTER_RUN_ID" ] || { ${pause.lines}; }\nexec ${shellWord(CLAUDE)} "$@"\n`;
  rig.configure({ claude_command: writeFile(join(rig.root, 'slow-claude'), slow, 0o755), max_wait_seconds: 3 });
  expect(await rig.agent()).toMatchObject({ status: 'STARTING' });
  await pause.reached();
  await suspend(await rig.daemonPid(), 125_000);
  // This call waits while the daemon looks at the blank screen again.
  await rig.call('wait_for_agents', { timeout_seconds: 2 });
  pause.release();
  await expect.poll(rig.status).toMatchObject({ status: 'ACTIVE', error: null });
});

test('a login shell that a sleep interrupts is not taken for a slow one', async () => {
  const rig = await createRig();
  const pause = pauseIn(rig);
  await rig.cli(['daemon', 'stop']);
  writeFile(join(rig.home, '.profile'), pause.lines);
  await rig.cli(['daemon', 'start']);
  const pid = await rig.daemonPid();
  const creating = rig.agent();
  await pause.reached();
  await suspend(pid, 8000);
  await rig.daemonPid();
  pause.release();
  expect(await creating).toMatchObject({ status: 'ACTIVE', warnings: [] });
});

test("a key that only launchd's ssh-agent holds serves a host, doctor and an agent's git push", async () => {
  const bin = await scratchFolder();
  const socket = join(bin, 'agent');
  const sshAgent = spawn('ssh-agent', ['-D', '-a', socket], { env: { PATH: process.env.PATH }, stdio: 'ignore' });
  onTestFinished(() => void sshAgent.kill());
  writeFile(join(bin, 'launchctl'), `#!/bin/sh\necho ${socket}\n`, 0o755);
  const rig = await createRig({ path: [bin] });
  delete rig.env.SSH_AUTH_SOCK;
  const sshd = await startSshd(rig);
  onTestFinished(() => sshd.cut());
  const key = join(rig.root, 'ssh/user');
  await expect.poll(() => existsSync(socket)).toBe(true);
  execFileSync('ssh-add', ['-q', key], { env: { PATH: process.env.PATH, SSH_AUTH_SOCK: socket } });
  rmSync(key);
  // Its banner would break git's protocol.
  rmSync(join(sshd.home, '.bashrc'));
  const box = sshd.entry({ identity: `${key}.pub` });
  rig.configure({ hosts: { box } });

  const desktop = await rig.connect();
  await desktop.ok('create_session', { host: 'box', root_path: sshd.project, session_name: 'there' });
  expect((await rig.cliJson('doctor')).checks).toContainEqual({ name: 'box: ssh', result: 'ok', detail: box.ssh });

  const git = (...args) => execFileSync('git', args, { cwd: rig.project, env: rig.env, encoding: 'utf8' });
  const remote = join(rig.root, 'remote.git');
  git('init', '-q', '--bare', remote);
  git('init', '-q');
  git('-c', 'user.name=Ada', '-c', 'user.email=ada@example.com', 'commit', '-q', '--allow-empty', '-m', 'First');
  git('config', 'core.sshCommand', ['ssh', ...box.ssh_args].join(' '));
  await rig.agent({ claude_config: { permission_mode: 'manual', allowed_tools: ['Bash'] } });
  await rig.ask('Agent_1', rig.model.cue(bash(`git push ${box.ssh}:${remote} HEAD:refs/heads/pushed`)));
  expect(git('-C', remote, 'branch')).toContain('pushed');
});
