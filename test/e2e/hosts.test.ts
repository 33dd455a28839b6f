import { existsSync, readdirSync, readFileSync, rmSync } from 'node:fs';
import { request } from 'node:http';
import { join } from 'node:path';
import { afterAll, expect, onTestFinished, test } from 'vitest';
import { SshHost } from '../../src/host/ssh-host.ts';
import { bash, failure, gate, isRunning, say, writeFile } from '../support/harness.ts';
import { startIterm2StandIn } from '../support/iterm2-stand-in.ts';
import { runScript, withRepository } from '../support/repository.ts';
import { reusedRig } from './shared-rig.ts';
import { standIn } from './stand-in.ts';

const iterm = await startIterm2StandIn();
afterAll(() => iterm.stop());
const reuse = reusedRig({ remote: true, path: [iterm.binDir] });
const LONG = { timeout: 60_000 };

/** They run scripts unasked, and ask about any other command. */
const twoAgents = (rig) =>
  Promise.all(
    [1, 2].map(() => rig.agent({ claude_config: { permission_mode: 'manual', allowed_tools: ['Bash(sh:*)'] } })),
  );

test('frozen links lose nothing and leave no connection behind, whether the daemon dies or notices', async () => {
  const rig = await reuse(twoAgents);
  const [asker, leaver] = [await rig.status('Agent_1'), await rig.status('Agent_2')];
  const reply = gate(say('finished meanwhile'));
  const asking = await rig.ask('Agent_1', rig.model.cue(bash('echo once >> log'), say('allowed')));
  const working = await rig.send('Agent_2', rig.model.cue(reply));
  await reply.reached;

  const daemon = await rig.daemonPid();
  rig.sshd.freeze();
  process.kill(daemon, 'SIGKILL');
  rig.sshd.restore();
  await expect
    .poll(() => rig.ok('read_agent', { agent_name: 'Agent_1', screen: true }))
    .toMatchObject({ screen: expect.any(String) });
  await expect.poll(rig.sshd.openLinks).toBe(1);

  rig.sshd.freeze();
  reply.open();
  await rig.person(leaver).sees('● finished meanwhile');
  await rig.person(leaver).enter('/exit');
  await expect.poll(() => isRunning(leaver.process_id)).toBe(false);
  await expect
    .poll(rig.status, LONG)
    .toMatchObject({ status: 'UNKNOWN', error: expect.stringContaining('Host box cannot be reached') });
  expect(
    await rig.call('respond_to_request', { request_id: asking.requests[0].request_id, decision: 'allow' }),
  ).toMatchObject(failure('TimeoutError', /is stored/));

  rig.sshd.restore();
  await expect
    .poll(() => rig.settled(asking, working), LONG)
    .toMatchObject([{ response: 'allowed' }, { response: 'finished meanwhile' }]);
  await expect.poll(() => rig.status('Agent_2')).toMatchObject({ status: 'STOPPED' });
  expect(await rig.ask('Agent_1', 'still there?')).toMatchObject({ state: 'answered' });
  expect(await rig.status()).toMatchObject({ status: 'ACTIVE', process_id: asker.process_id });
  expect([rig.model.turns().length, readFileSync(join(rig.project, 'log'), 'utf8')]).toEqual([3, 'once\n']);
  await expect.poll(rig.sshd.openLinks).toBe(1);
});

test("a remote agent outlasts the daemon, and a cut link in a crash's clean-up, and leaves nothing at its end", async () => {
  const rig = await reuse(twoAgents);
  const agent = await rig.status();
  // It outlives the first request to end, and not the second.
  const stubborn = writeFile(
    join(rig.root, 'stubborn.sh'),
    `trap 'trap - TERM; touch "$HOME/asked"' TERM; echo $$ > "$HOME/child"; while :; do sleep 1; done`,
  );
  const step = gate(say('kept'));
  const sent = await rig.send('Agent_1', rig.model.cue(runScript(rig, `nohup sh ${stubborn} >/dev/null 2>&1 &`), step));
  await step.reached;
  process.kill(await rig.daemonPid(), 'SIGKILL');
  step.open();
  expect(await rig.settled(sent)).toMatchObject([{ response: 'kept' }]);

  await expect.poll(() => readFileSync(join(rig.home, 'child'), 'utf8')).toMatch(/\d\n/);
  process.kill(agent.process_id, 'SIGKILL');
  await expect.poll(() => existsSync(join(rig.home, 'asked'))).toBe(true);
  rig.sshd.cut();
  await expect.poll(rig.status).toMatchObject({ status: 'UNKNOWN' });
  rig.sshd.restore();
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

test('long commands leave room for others, and one that runs out of time is ended there', async () => {
  const rig = await reuse();
  const host = new SshHost('box', rig.root, 'control');
  await host.connect(rig.sshd.entry(), rig.env, 'test');
  onTestFinished(() => host.disconnect());
  const waiting = ['/bin/sh', '-c', 'until [ -e done ]; do sleep 0.2; done'];
  const long = Array.from({ length: 8 }, () => host.run(waiting, { cwd: rig.project, timeoutMs: 1_800_000 }));
  expect(await host.run(['true'])).toMatchObject({ code: 0 });
  const late = await host.run(['/bin/sh', '-c', 'echo $$; exec sleep 600'], { timeoutMs: 2000 });
  expect(late).toMatchObject({ timedOut: true, stdout: expect.stringMatching(/^\d+\n$/) });
  await expect.poll(() => isRunning(Number(late.stdout))).toBe(false);
  writeFile(join(rig.project, 'done'), '');
  expect((await Promise.all(long)).map(({ code }) => code)).toEqual(Array(8).fill(0));
});

test("tasks are dispatched, checked and merged on the host, whose socket speaks only for that host's agents, and a tab attaches there", async () => {
  const rig = withRepository(await reuse());
  rig.configure({ tabs: 'iterm2' });
  await rig.session({ check_command: 'test "$HOME" != "${HOME#*\\$}"', auto_merge: true });
  await rig.addTasks(
    rig.task('first', `echo a > a.txt; ${saveRun(rig, 'there')}`),
    rig.task('second', 'cp a.txt b.txt', { depends_on: ['first'] }),
  );
  const agent = await rig.worker({ take_tasks: true });
  await expect.poll(async () => (await rig.ok('wait_for_agents')).timed_out, LONG).toBe(false);
  await expect.poll(rig.statuses, LONG).toEqual(['COMPLETE', 'COMPLETE']);
  expect([rig.read('b.txt'), agent.working_directory.startsWith(rig.home)]).toEqual(['a\n', true]);

  await expectTabToAttachAgain(rig, agent);
  await expectSocketOnlyForItsHost(rig);
  await rig.ok('delete_agent', { agent_name: 'Agent_1' });
  expect([titles(), readdirSync(join(rig.state, 'tabs'))]).toEqual([[], []]);
});

const saveRun = (rig, file) => `printf %s "$MUSTER_RUN_ID" > ${rig.root}/${file}`;
const titles = () => iterm.windows().flatMap(({ tabs }) => tabs.map(({ title }) => title));

/** A tab attaches through ssh -t, and again after a lost link. */
async function expectTabToAttachAgain(rig, agent) {
  expect(agent.attach_command).toMatch(/^ssh -t .*attach-session/);
  await expect.poll(titles).toEqual(['Agent_1 · idle']);
  rig.sshd.cut();
  await expect.poll(titles).toEqual(['Agent_1 · unknown']);
  rig.sshd.restore();
  await expect.poll(titles).toEqual(['Agent_1 · idle']);
}

async function expectSocketOnlyForItsHost(rig) {
  // The answer comes through the host's socket, so that is forwarded again.
  expect(await rig.ask('Agent_1', 'still there?')).toMatchObject({ state: 'answered' });
  rig.configure({ tabs: 'iterm2', claude_command: standIn(rig, saveRun(rig, 'here')) });
  await rig.ok('create_session', { root_path: join(rig.root, 'project'), session_name: 'here', host: null });
  await rig.agent({ session_id: 'here' });
  const statusFor = (file, state) => {
    const runId = readFileSync(join(rig.root, file), 'utf8');
    const body = { runId, instance: Date.now(), callId: 'c', name: 'list_team', input: {} };
    return new Promise((resolve) =>
      request({ socketPath: join(state, 'bridge.sock'), method: 'POST', path: '/tool', agent: false }, (response) =>
        resolve(response.resume().statusCode),
      ).end(JSON.stringify(body)),
    );
  };
  const onHost = rig.agentsState();
  expect([await statusFor('there', onHost), await statusFor('here', onHost)]).toEqual([200, 410]);
  expect(await statusFor('here', rig.state)).toBe(200);
  await rig.ok('delete_agent', { agent_name: 'Agent_2' });
}

// This comes last, since it leaves the host out of reach.
test('each fault of a host has its own message, in a call and in muster doctor', async () => {
  const rig = await reuse();
  await rig.session();
  const { entry, strangerKey } = rig.sshd;
  const hosts = {
    box: entry(),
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

  rig.configure({ hosts: {} });
  rig.sshd.cut();
  await expect
    .poll(async () => (await rig.call('create_agent', { session_id: 'main' })).error)
    .toContain('no longer among the hosts');
});
