import { existsSync, readdirSync, readFileSync, rmSync } from 'node:fs';
import { request } from 'node:http';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { SshHost } from '../../src/host/ssh-host.ts';
import {
  bash,
  createRig,
  failure,
  gate,
  isRunning,
  rigWithAgent,
  say,
  untrustedRig,
  writeFile,
} from '../support/harness.ts';
import { startIterm2StandIn } from '../support/iterm2-stand-in.ts';
import { runScript, withRepository } from '../support/repository.ts';

const REMOTE = { remote: true };
const LONG = { timeout: 60_000 };

async function localAgent(rig) {
  await rig.ok('create_session', { root_path: join(rig.root, 'project'), session_name: 'here', host: null });
  return rig.agent({ session_id: 'here' });
}

async function agentInTab() {
  const iterm = await startIterm2StandIn();
  onTestFinished(() => iterm.stop());
  const started = await rigWithAgent({ ...REMOTE, settings: { tabs: 'iterm2' }, path: [iterm.binDir] });
  return { ...started, titles: () => iterm.windows().flatMap(({ tabs }) => tabs.map(({ title }) => title)) };
}

test.each(['cut', 'freeze'])(
  'after a %s in mid-turn and with a request open, nothing is lost, repeated or restarted',
  async (fault) => {
    const rig = await createRig(REMOTE);
    const agents = [await rig.agent(), await rig.agent(), await rig.agent()];
    await localAgent(rig);
    const [reply, lateAsk] = [gate(say('finished meanwhile')), gate(bash('touch late'))];
    const working = await rig.send('Agent_1', rig.model.cue(reply));
    const asking = await rig.ask('Agent_2', rig.model.cue(bash('echo once >> early'), say('allowed')));
    const willAsk = await rig.send('Agent_3', rig.model.cue(lateAsk));

    rig.sshd[fault]();
    reply.open();
    lateAsk.open();
    expect(await rig.ask('Agent_4', 'not held up')).toMatchObject({ state: 'answered' });
    await expect
      .poll(async () => (await rig.agents()).filter(({ status }) => status === 'UNKNOWN'), LONG)
      .toHaveLength(3);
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

    rig.sshd.restore();
    await expect
      .poll(() => rig.settled(working, queued, asking), LONG)
      .toMatchObject([{ response: 'finished meanwhile' }, { response: 'ok' }, { response: 'allowed' }]);
    await expect
      .poll(() => rig.status('Agent_3'), LONG)
      .toMatchObject({ status: 'ACTIVE', requests: [{ summary: 'Bash: touch late' }] });
    await rig.allow((await rig.status('Agent_3')).requests[0]);
    expect(await rig.settled(willAsk)).toMatchObject([{ state: 'answered' }]);
    expect([rig.model.turns().length, readFileSync(join(rig.project, 'early'), 'utf8')]).toEqual([5, 'once\n']);
    for (const { agent_name, process_id } of agents)
      expect(await rig.status(agent_name)).toMatchObject({ status: 'ACTIVE', process_id });
    await expect.poll(rig.sshd.openLinks).toBe(1);
  },
  180_000,
);

test('a remote agent outlasts the daemon, comes back from a crash, and leaves nothing at its end', async () => {
  const { rig, agent } = await rigWithAgent(REMOTE, {
    claude_config: { permission_mode: 'manual', allowed_tools: ['Bash'] },
  });
  const step = gate(say('kept'));
  const sent = await rig.send(
    'Agent_1',
    rig.model.cue(runScript(rig, 'nohup sleep 600 >/dev/null 2>&1 & echo $! > "$HOME/child"'), step),
  );
  await step.reached;
  process.kill(await rig.daemonPid(), 'SIGKILL');
  step.open();
  expect(await rig.settled(sent)).toMatchObject([{ response: 'kept' }]);

  process.kill(agent.process_id, 'SIGKILL');
  await expect.poll(rig.status).toMatchObject({
    status: 'ACTIVE',
    warnings: [expect.stringContaining('restarted')],
    memory_mb: expect.any(Number),
  });
  expect(await isRunning(Number(readFileSync(join(rig.home, 'child'), 'utf8')))).toBe(false);
  expect((await rig.ok('read_agent', { agent_name: 'Agent_1', screen: true })).screen).toContain('❯');
  await rig.ok('delete_session', { session_id: 'main' });
  await expect.poll(async () => [await rig.strays(), rig.sshd.openLinks()]).toEqual([[], 0]);
});

test('a daemon that died while the link was frozen leaves no connection behind', async () => {
  const { rig } = await rigWithAgent(REMOTE);
  const daemon = await rig.daemonPid();
  rig.sshd.freeze();
  process.kill(daemon, 'SIGKILL');
  rig.sshd.restore();
  expect(await rig.ask('Agent_1', 'still there?')).toMatchObject({ state: 'answered' });
  await expect.poll(rig.sshd.openLinks).toBe(1);
});

test('a delete_session that a lost link cut off is finished when the host is back', async () => {
  const { rig } = await rigWithAgent(REMOTE);
  rig.sshd.freeze();
  expect(await rig.call('delete_session', { session_id: 'main', force: true })).toMatchObject(
    failure('OperationError', /finished when the host is back/),
  );
  rig.sshd.restore();
  await expect.poll(async () => (await rig.ok('get_session_status', {})).sessions, LONG).toEqual([]);
});

test("a crash's clean-up that a lost link cut off is finished when the host is back", async () => {
  const { rig, agent } = await rigWithAgent(REMOTE, {
    claude_config: { permission_mode: 'manual', allowed_tools: ['Bash'] },
  });
  const stubborn = writeFile(
    join(rig.root, 'stubborn.sh'),
    `trap 'touch "$HOME/asked"' TERM; echo $$ > "$HOME/child"; while :; do sleep 1; done`,
  );
  await rig.ask('Agent_1', rig.model.cue(runScript(rig, `nohup sh ${stubborn} >/dev/null 2>&1 &`)));
  await expect.poll(() => readFileSync(join(rig.home, 'child'), 'utf8')).toMatch(/\d\n/);
  process.kill(agent.process_id, 'SIGKILL');
  await expect.poll(() => existsSync(join(rig.home, 'asked'))).toBe(true);
  rig.sshd.cut();
  await expect.poll(rig.status).toMatchObject({ status: 'UNKNOWN' });
  rig.sshd.restore();
  await expect.poll(rig.status).toMatchObject({ status: 'ACTIVE', warnings: [expect.stringContaining('restarted')] });
  expect(await isRunning(Number(readFileSync(join(rig.home, 'child'), 'utf8')))).toBe(false);
});

test("a dialog's answer that a lost link cut off is given when the host is back", async () => {
  const rig = await untrustedRig(REMOTE);
  const [{ request_id }] = (await rig.agent()).requests;
  rig.sshd.cut();
  expect(await rig.call('respond_to_request', { request_id, option: 'Yes, I trust this folder' })).toMatchObject(
    failure('TimeoutError', /is stored/),
  );
  rig.sshd.restore();
  await expect.poll(rig.status).toMatchObject({ status: 'ACTIVE', requests: [] });
});

test('long commands leave room for others, and one that runs out of time is ended there', async () => {
  const rig = await createRig(REMOTE);
  const host = new SshHost('box', rig.root, 'control');
  await host.connect(rig.sshd.entry(), rig.env, 'test');
  onTestFinished(() => host.disconnect());
  const waiting = ['/bin/sh', '-c', 'until [ -e done ]; do sleep 0.2; done'];
  const long = Array.from({ length: 8 }, () => host.run(waiting, { cwd: rig.project, timeoutMs: 1_800_000 }));
  const late = await host.run(['/bin/sh', '-c', 'echo $$; exec sleep 600'], { timeoutMs: 5000 });
  expect(late).toMatchObject({ timedOut: true, stdout: expect.stringMatching(/^\d+\n$/) });
  await expect.poll(() => isRunning(Number(late.stdout))).toBe(false);
  writeFile(join(rig.project, 'done'), '');
  expect((await Promise.all(long)).map(({ code }) => code)).toEqual(Array(8).fill(0));
});

test('tasks are dispatched, checked and merged on the host', async () => {
  const rig = withRepository(await createRig(REMOTE));
  await rig.session({ check_command: 'test "$HOME" != "${HOME#*\\$}"', auto_merge: true });
  await rig.addTasks(
    rig.task('first', 'echo a > a.txt'),
    rig.task('second', 'cp a.txt b.txt', { depends_on: ['first'] }),
  );
  const agent = await rig.worker({ take_tasks: true });
  await expect.poll(rig.statuses, LONG).toEqual(['COMPLETE', 'COMPLETE']);
  expect([rig.read('b.txt'), agent.working_directory.startsWith(rig.home)]).toEqual(['a\n', true]);
});

test("a host's socket speaks only for that host's agents", async () => {
  const { rig } = await rigWithAgent(REMOTE);
  await localAgent(rig);
  const statusFor = async (name, socketPath) => {
    await rig.control('resume', name, { claude_config: { allowed_tools: ['Bash'] } });
    await rig.ask(name, rig.model.cue(runScript(rig, `printf %s "$MUSTER_RUN_ID" > ${rig.root}/run`)));
    const body = {
      runId: readFileSync(join(rig.root, 'run'), 'utf8'),
      instance: Date.now(),
      callId: 'c',
      name: 'list_team',
      input: {},
    };
    return new Promise((resolve) =>
      request({ socketPath, method: 'POST', path: '/tool', agent: false }, (response) =>
        resolve(response.resume().statusCode),
      ).end(JSON.stringify(body)),
    );
  };
  const onHost = join(rig.agentsState(), 'bridge.sock');
  expect([await statusFor('Agent_1', onHost), await statusFor('Agent_2', onHost)]).toEqual([200, 410]);
});

test('a tab attaches through ssh -t, and again after a lost link', async () => {
  const { rig, agent, titles } = await agentInTab();
  expect(agent.attach_command).toMatch(/^ssh -t .*attach-session/);
  await expect.poll(titles).toEqual(['Agent_1 · idle']);
  rig.sshd.cut();
  await expect.poll(titles).toEqual(['Agent_1 · unknown']);
  rig.sshd.restore();
  await expect.poll(titles).toEqual(['Agent_1 · idle']);
  await rig.ok('delete_agent', { agent_name: 'Agent_1' });
  expect([titles(), readdirSync(join(rig.state, 'tabs'))]).toEqual([[], []]);
});

test('each fault of a host has its own message, in a call and in muster doctor', async () => {
  const { rig } = await rigWithAgent(REMOTE);
  const { entry, strangerKey } = rig.sshd;
  const hosts = {
    box: { ...entry(), max_agents: 1 },
    stranger: entry({ identity: strangerKey }),
    unseen: { ...entry({ known: writeFile(join(rig.root, 'none'), '') }) },
    bare: { ...entry(), claude_command: 'not-installed' },
  };
  hosts.unseen.ssh_args.push('-o', 'StrictHostKeyChecking=no');
  rig.configure({ hosts });
  const create = (host, root_path = rig.project) => rig.call('create_session', { host, root_path, session_name: host });
  expect(await create('me@elsewhere')).toMatchObject(
    failure('ValidationError', /The hosts are: box, stranger.*Only the user can add one/),
  );
  expect(await create('stranger')).toMatchObject(failure('OperationError', /refused your key/));
  expect(await create('unseen')).toMatchObject(failure('OperationError', /host key is unknown/));
  expect(await create('box', '~/nowhere')).toMatchObject(failure('ValidationError', /nowhere.* on host box/));
  expect(await rig.call('create_agent', { session_id: 'main' })).toMatchObject(
    failure('ResourceError', /Host box has 1 agent/),
  );
  await create('bare', '~');
  expect(await rig.call('create_agent', { session_id: 'bare' })).toMatchObject(
    failure('OperationError', /not found on host bare/),
  );

  rmSync(rig.project, { recursive: true });
  const { checks } = JSON.parse((await rig.cli(['doctor', '--json'], { cwd: rig.root })).stdout);
  expect(
    Object.fromEntries(checks.filter(({ result }) => result === 'failed').map(({ name, detail }) => [name, detail])),
  ).toEqual({
    'box: session main': expect.stringContaining('is missing there'),
    'stranger: ssh': expect.stringContaining('refused your key'),
    'unseen: ssh': expect.stringContaining('host key is unknown'),
    'bare: Claude Code': expect.stringContaining('not found on host bare'),
  });
});

test('a session on a host that the user has given up can be deleted with force', async () => {
  const { rig, titles } = await agentInTab();
  await expect.poll(titles).toHaveLength(1);
  rig.configure({ tabs: 'iterm2', hosts: {} });
  rig.sshd.cut();
  await expect
    .poll(rig.status)
    .toMatchObject({ status: 'UNKNOWN', error: expect.stringContaining('no longer among the hosts') });
  expect((await rig.ok('delete_session', { session_id: 'main', force: true })).kept.notes).toEqual([
    expect.stringContaining('still there'),
  ]);
  expect(titles()).toEqual([]);
});
