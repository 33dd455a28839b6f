import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { basename, join } from 'node:path';
import { expect, test } from 'vitest';
import { bash, failure, isRunning, writeFile } from '../support/harness.ts';
import { COMPLETE, runScript, withRepository } from '../support/repository.ts';
import { reusedRig } from './shared-rig.ts';

const reuse = reusedRig();
const AGENT = { agent_name: 'Agent_1' };
const repoRig = async () => withRepository(await reuse());
const waitFor = (path) => `until [ -e '${path}' ]; do sleep 0.05; done`;

test('agents have their own branches and ports; review pages a long diff and names overlaps; a conflict changes nothing', async () => {
  const rig = await repoRig();
  await rig.session({ setup_command: `echo "$MUSTER_PORT" > "${rig.root}/port-$(basename "$PWD")"` });
  const [one, two] = await Promise.all(['Agent_1', 'Agent_2'].map((agent_name) => rig.worker({ agent_name })));
  for (const { agent_name, working_directory } of [one, two]) {
    const { status, port } = await rig.status(agent_name);
    expect([status, port]).toEqual([
      'ACTIVE',
      Number(readFileSync(join(rig.root, `port-${basename(working_directory)}`), 'utf8')),
    ]);
    expect(rig.git(working_directory, 'branch', '--show-current')).toBe(`muster/${agent_name.toLowerCase()}`);
  }
  await rig.ask('Agent_1', 'hello');
  expect(rig.model.calls[0].system).toContain('on branch muster/agent_1');
  expect(rig.git(rig.project, 'status', '--porcelain')).toBe('');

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

test('messages wait for a slow set-up, which has the included files, outlasts the daemon and runs once', async () => {
  const rig = await repoRig();
  rig.commit(rig.project, '.gitignore', '.env\n');
  rig.commit(rig.project, '.worktreeinclude', '.env\n');
  writeFile(join(rig.project, '.env'), 'KEY=1\n');
  await rig.session({
    setup_command: `echo "❯ 1. Not a dialog"; cat .env >> ${rig.root}/runs; ${waitFor(`${rig.root}/go`)}`,
  });
  const creating = rig.worker();
  await expect.poll(() => existsSync(join(rig.root, 'runs'))).toBe(true);
  const sent = await rig.send('Agent_1', 'when you are ready');
  process.kill(await rig.daemonPid(), 'SIGKILL');
  await expect.poll(rig.status).toMatchObject({ status: 'STARTING', requests: [], queued_messages: 1 });
  writeFile(join(rig.root, 'go'), '');
  expect(await rig.settled(sent)).toMatchObject([{ state: 'answered' }]);
  await creating;
  await rig.control('stop');
  await rig.control('resume');
  expect(readFileSync(join(rig.root, 'runs'), 'utf8')).toBe('KEY=1\n');
});

test('a failed set-up leaves nothing, a failed check changes nothing, and a slow check outlasts the daemon', async () => {
  const rig = await repoRig();
  rig.commit(rig.project, '.gitignore', 'set-up\n');
  rig.git(rig.project, 'switch', '-c', 'feature');
  rig.commit(rig.project, 'feature.txt', '');
  await rig.session({
    setup_command: 'test -e feature.txt || { touch half-made; echo "no such package" >&2; exit 7; }; touch set-up',
    check_command: `echo $$ >> ${rig.root}/checks; test -e set-up || exit 9; if grep BAD work.txt; then exit 1; fi; ${waitFor(`${rig.root}/go`)}`,
  });
  await failToSetUp(rig);
  await checkAndMerge(rig, await startBesideUncommittedWork(rig));
});

/** A set-up that fails leaves no branch or folder. */
async function failToSetUp(rig) {
  expect(await rig.call('create_agent', { session_id: 'main', worktree: true, base: 'main' })).toMatchObject(
    failure('OperationError', /setup_command failed[^]*no such package[^]*code 7/),
  );
  expect([
    rig.git(rig.project, 'branch', '--format=%(refname:short)'),
    readdirSync(`${rig.agentsState()}-worktrees`),
  ]).toEqual(['feature\nmain', []]);
  expect(await rig.call('create_agent', { session_id: 'main', worktree: true, base: 'nowhere' })).toMatchObject(
    failure('ValidationError', /nowhere/),
  );
}

/** A start names the base commit and what was left out. */
async function startBesideUncommittedWork(rig) {
  rig.git(rig.project, 'branch', 'muster/agent_1');
  writeFile(join(rig.project, 'shared.txt'), 'not committed\n');
  const agent = await rig.worker({ agent_name: 'Agent_1' });
  expect(agent).toMatchObject({
    base: 'feature',
    base_commit: rig.git(rig.project, 'rev-parse', 'HEAD'),
    warnings: [expect.stringMatching(/uncommitted/)],
  });
  expect(agent.branch).not.toBe('muster/agent_1');
  rig.git(rig.project, 'restore', 'shared.txt');
  return agent;
}

async function checkAndMerge(rig, agent) {
  const before = rig.git(rig.project, 'rev-parse', 'HEAD');
  writeFile(join(agent.working_directory, 'work.txt'), 'BAD idea\n');
  expect(await rig.call('merge_work', AGENT)).toMatchObject({
    ...failure('OperationError', /check_command failed/),
    log: expect.stringContaining('BAD idea'),
  });

  writeFile(join(agent.working_directory, 'work.txt'), 'good\n');
  const merging = rig.call('merge_work', AGENT);
  const checks = () => readFileSync(join(rig.root, 'checks'), 'utf8').trim().split('\n').map(Number);
  await expect.poll(checks).toHaveLength(2);
  process.kill(await rig.daemonPid(), 'SIGKILL');
  await expect.poll(checks).toHaveLength(3);
  expect([await isRunning(checks()[1]), rig.git(rig.project, 'rev-parse', 'HEAD')]).toEqual([false, before]);

  writeFile(join(rig.root, 'go'), '');
  expect(await merging).toMatchObject({ state: 'merged', nothing_to_merge: false });
  expect([rig.read('work.txt'), checks().length]).toEqual(['good\n', 3]);
}

test.runIf(process.platform === 'linux')(
  'at level HIGH a task is done in a worktree and merged, without commands or hooks',
  async () => {
    const rig = await repoRig();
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
