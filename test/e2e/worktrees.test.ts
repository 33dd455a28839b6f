import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { bash, createRig, failure, gate, isRunning, writeFile } from '../support/harness.ts';
import { COMPLETE, runScript, withRepository } from '../support/repository.ts';

const AGENT = { agent_name: 'Agent_1' };
const repoRig = async (options = {}) => withRepository(await createRig(options));
const waitFor = (path) => `until [ -e '${path}' ]; do sleep 0.05; done`;

test('six worktree agents start at once, each with its own branch, folder and port', async () => {
  const rig = await repoRig();
  await rig.session({ setup_command: 'echo "$MUSTER_PORT" > port.txt' });
  await Promise.all(Array.from({ length: 6 }, () => rig.worker()));
  await rig.ok('wait_for_agents');
  const agents = await rig.agents();
  expect(agents.map(({ status }) => status)).toEqual(Array(6).fill('ACTIVE'));
  const ports = agents.map((agent) => Number(readFileSync(join(agent.working_directory, 'port.txt'), 'utf8')));
  expect([ports, new Set(ports).size]).toEqual([agents.map(({ port }) => port), 6]);
  expect(agents.map((agent) => rig.git(agent.working_directory, 'branch', '--show-current'))).toEqual(
    agents.map(({ agent_name }) => `muster/${agent_name.toLowerCase()}`),
  );
  await rig.ask('Agent_1', 'hello');
  expect(rig.model.calls[0].system).toContain('on branch muster/agent_1');
  expect(rig.git(rig.project, 'status', '--porcelain')).toBe('');
});

test('messages wait for a slow set-up, which has the included files, outlasts the daemon and runs once', async () => {
  const rig = await repoRig();
  rig.commit(rig.project, '.gitignore', '.env\n');
  rig.commit(rig.project, '.worktreeinclude', '.env\n');
  writeFile(join(rig.project, '.env'), 'KEY=1\n');
  await rig.session({
    setup_command: `echo "❯ 1. Not a dialog"; cat .env >> ${rig.root}/runs; ${waitFor(`${rig.root}/go`)}`,
  });
  rig.configure({ max_wait_seconds: 2 });
  expect(await rig.worker()).toMatchObject({ status: 'STARTING', requests: [] });
  rig.configure({});
  await expect.poll(() => existsSync(join(rig.root, 'runs'))).toBe(true);
  const sent = await rig.send('Agent_1', 'when you are ready');
  process.kill(await rig.daemonPid(), 'SIGKILL');
  await expect.poll(rig.status).toMatchObject({ status: 'STARTING', requests: [], queued_messages: 1 });
  writeFile(join(rig.root, 'go'), '');
  expect(await rig.settled(sent)).toMatchObject([{ state: 'answered' }]);
  await rig.control('stop');
  await rig.control('resume');
  expect(readFileSync(join(rig.root, 'runs'), 'utf8')).toBe('KEY=1\n');
});

test('a set-up that fails shows its log, and leaves no branch or folder', async () => {
  const rig = await repoRig();
  await rig.session({ setup_command: 'touch half-made; echo "no such package" >&2; exit 7' });
  expect(await rig.call('create_agent', { session_id: 'main', worktree: true })).toMatchObject(
    failure('OperationError', /setup_command failed[^]*no such package[^]*code 7/),
  );
  expect([
    rig.git(rig.project, 'branch', '--format=%(refname:short)'),
    readdirSync(`${rig.agentsState()}-worktrees`),
  ]).toEqual(['main', []]);
  expect(await rig.call('create_agent', { session_id: 'main', worktree: true, base: 'nowhere' })).toMatchObject(
    failure('ValidationError', /nowhere/),
  );
  expect(await rig.call('create_agent', { session_id: 'main', base: 'main' })).toMatchObject(
    failure('ValidationError', /goes with worktree/),
  );
});

test('the result names the base commit and what was left out', async () => {
  const rig = await repoRig();
  rig.git(rig.project, 'branch', 'muster/agent_1');
  rig.git(rig.project, 'switch', '-c', 'feature');
  rig.commit(rig.project, 'feature.txt', '');
  writeFile(join(rig.project, 'shared.txt'), 'not committed\n');
  const agent = await rig.worker();
  expect(agent).toMatchObject({
    base: 'feature',
    base_commit: rig.git(rig.project, 'rev-parse', 'HEAD'),
    warnings: [expect.stringMatching(/uncommitted/)],
  });
  expect(agent.branch).not.toBe('muster/agent_1');
  expect(existsSync(join((await rig.worker({ base: 'main' })).working_directory, 'feature.txt'))).toBe(false);
});

test('review pages a long diff, and names overlaps and conflicts; a conflict changes nothing', async () => {
  const rig = await repoRig();
  const [one, two] = [await rig.worker(), await rig.worker()];
  rig.commit(one.working_directory, 'shared.txt', 'from one\n');
  writeFile(join(one.working_directory, 'long.txt'), `${'a line\n'.repeat(20_000)}the end\n`);
  writeFile(join(two.working_directory, 'shared.txt'), 'from two\n');
  const review = await rig.ok('review_work', AGENT);
  expect(review).toMatchObject({
    base: 'main',
    commits: [{ subject: 'Write shared.txt' }],
    file_count: 2,
    conflicts: [],
    overlaps: [{ agent_name: 'Agent_2', files: ['shared.txt'] }],
  });
  expect([JSON.stringify(review).length < 50_000, review.next_offset > 0]).toEqual([true, true]);
  expect((await rig.cli(['review', 'Agent_1'])).stdout).toMatch(
    /\+the end\n[^]*\+from one[^]*Agent_2 also changed shared.txt/,
  );

  const { commit } = await rig.ok('merge_work', { ...AGENT, strategy: 'squash' });
  expect([
    rig.git(rig.project, 'rev-parse', 'HEAD'),
    rig.read('shared.txt'),
    (await rig.status()).last_merge.state,
  ]).toEqual([commit, 'from one\n', 'merged']);
  expect(await rig.ok('merge_work', AGENT)).toMatchObject({ state: 'merged', commit, nothing_to_merge: true });
  expect((await rig.ok('review_work', { agent_name: 'Agent_2' })).conflicts).toEqual(['shared.txt']);
  expect(await rig.call('merge_work', { agent_name: 'Agent_2' })).toMatchObject({
    ...failure('OperationError', /conflicts/),
    conflicts: ['shared.txt'],
  });
  expect(rig.git(rig.project, 'rev-parse', 'HEAD')).toBe(commit);

  expect(await rig.ok('delete_agent', AGENT)).toMatchObject({ kept_branch: null, kept: [] });
  expect(await rig.call('delete_session', { session_id: 'main' })).toMatchObject(
    failure('OperationError', /Agent_2 has.*uncommitted/),
  );
  const { kept } = await rig.ok('delete_session', { session_id: 'main', force: true });
  expect([rig.git(rig.project, 'show', `${kept.branches[0]}:shared.txt`), existsSync(two.working_directory)]).toEqual([
    'from two',
    false,
  ]);
});

test('a failed check changes nothing; a slow one is joined, holds up no message, and outlasts the daemon', async () => {
  const rig = await repoRig();
  const check = `echo $$ >> ${rig.root}/checks; test -e set-up || exit 9; if grep BAD work.txt; then exit 1; fi; ${waitFor(`${rig.root}/go`)}`;
  rig.commit(rig.project, '.gitignore', 'set-up\n');
  await rig.session({ setup_command: 'touch set-up', check_command: check });
  const agent = await rig.worker();
  const before = rig.git(rig.project, 'rev-parse', 'HEAD');
  writeFile(join(agent.working_directory, 'work.txt'), 'BAD idea\n');
  expect(await rig.call('merge_work', AGENT)).toMatchObject({
    ...failure('OperationError', /check_command failed/),
    log: expect.stringContaining('BAD idea'),
  });

  writeFile(join(agent.working_directory, 'work.txt'), 'good\n');
  rig.configure({ max_wait_seconds: 1 });
  for (const _ of [1, 2]) expect(await rig.ok('merge_work', AGENT)).toMatchObject({ state: 'checking', commit: null });
  rig.configure({});
  const checks = () => readFileSync(join(rig.root, 'checks'), 'utf8').trim().split('\n').map(Number);
  await expect.poll(checks).toHaveLength(2);
  expect(await rig.ask('Agent_1', 'meanwhile')).toMatchObject({ state: 'answered' });
  process.kill(await rig.daemonPid(), 'SIGKILL');
  await expect.poll(checks).toHaveLength(3);
  expect([await isRunning(checks()[1]), rig.git(rig.project, 'rev-parse', 'HEAD')]).toEqual([false, before]);

  writeFile(join(rig.root, 'go'), '');
  await expect.poll(rig.status).toMatchObject({ last_merge: { state: 'merged' } });
  expect(await rig.ok('merge_work', AGENT)).toMatchObject({ state: 'merged', nothing_to_merge: false });
  expect([rig.read('work.txt'), checks().length]).toEqual(['good\n', 3]);
  writeFile(join(agent.working_directory, 'work.txt'), 'better\n');
  await rig.ok('merge_work', AGENT);
  expect(rig.read('work.txt')).toBe('better\n');
});

test('only a worktree agent that is not in a turn is merged', async () => {
  const rig = await repoRig();
  await Promise.all([rig.worker({ agent_name: 'Agent_1' }), rig.agent({ agent_name: 'Agent_2' })]);
  await rig.send('Agent_1', rig.model.cue(gate()));
  expect(await rig.call('merge_work', AGENT)).toMatchObject(failure('OperationError', /in a turn/));
  for (const tool of ['merge_work', 'review_work'])
    expect(await rig.call(tool, { agent_name: 'Agent_2' })).toMatchObject(failure('OperationError', /has no branch/));
});

test.runIf(process.platform === 'linux')(
  'at level HIGH a task is done in a worktree and merged, without commands or hooks',
  async () => {
    const rig = await repoRig();
    for (const command of ['setup_command', 'check_command']) {
      expect(
        await rig.call('create_session', { root_path: rig.project, security_level: 'HIGH', [command]: 'true' }),
      ).toMatchObject(failure('SecurityError', command));
    }
    await rig.session({ security_level: 'HIGH', auto_merge: true });
    for (const hook of ['post-checkout', 'post-merge', 'pre-commit', 'reference-transaction']) {
      writeFile(
        join(rig.project, '.git/hooks', hook),
        `#!/bin/sh\ntouch ${rig.root}/hook-ran 2>/dev/null; exit 0`,
        0o755,
      );
    }
    await rig.addTasks({
      title: 'Work',
      description: rig.model.cue(
        runScript(rig, 'echo a > a.txt; git add -A; git commit -qm A'),
        bash('touch b.txt'),
        COMPLETE,
      ),
    });
    await rig.worker({ claude_config: {}, take_tasks: true });
    await expect.poll(rig.statuses).toEqual(['COMPLETE']);
    expect(rig.git(rig.project, 'ls-files').split('\n')).toEqual(['a.txt', 'b.txt', 'shared.txt']);
    expect(await rig.ok('delete_agent', AGENT)).toMatchObject({ kept_branch: null, kept: [] });
    expect(existsSync(join(rig.root, 'hook-ran'))).toBe(false);
  },
);
