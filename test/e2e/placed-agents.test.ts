import { execFileSync } from 'node:child_process';
import { randomBytes } from 'node:crypto';
import { existsSync, readdirSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { expect, test } from 'vitest';
import { createRig, failure, gate, say, writeFile } from '../support/harness.ts';
import { addHost, reconfigure, startedOn } from '../support/placing.ts';
import { COMPLETE, runScript, teamTool, withRepository } from '../support/repository.ts';

async function rigWithHost(session, options) {
  const rig = withRepository(await createRig(options));
  const sshd = await addHost(rig);
  await rig.session(session);
  const does = async (name, script) =>
    expect(await rig.ask(name, rig.model.cue(runScript(rig, script)))).toMatchObject({ state: 'answered' });
  return { ...rig, sshd, does };
}

test('an agent on a host works in a clone, is reviewed here, and moves no branch but its own', async () => {
  const rig = await rigWithHost({ check_command: 'pwd > "$HOME/checked"' });
  rig.commit(rig.project, '.gitignore', '*.local\n');
  rig.git(rig.project, 'branch', 'mine');
  const before = rig.git(rig.project, 'rev-parse', 'main', 'mine');
  const { working_directory: folder, host } = await startedOn(rig, 'box');
  expect([host, folder.startsWith(rig.sshd.home), rig.git(folder, 'remote')]).toEqual(['box', true, '']);

  await rig.does('Agent_1', 'echo a > a; git add a; git commit -qm A; git branch mine; git branch -f main; echo b > b');
  const review = await rig.ok('review_work', { agent_name: 'Agent_1' });
  expect(review).toMatchObject({ files: [{ path: 'a' }, { path: 'b' }], commits: [{ subject: 'A', author: 'Test' }] });
  expect(rig.git(rig.project, 'rev-parse', 'main', 'mine')).toBe(before);

  rig.commit(rig.project, 'users', 'meanwhile\n');
  const { revision } = review;
  expect(await rig.ok('merge_work', { agent_name: 'Agent_1', revision, strategy: 'squash' })).toMatchObject({
    state: 'merged',
  });
  expect([rig.read('a'), rig.read('b'), existsSync(join(rig.home, 'checked'))]).toEqual(['a\n', 'b\n', true]);
  await expect.poll(() => existsSync(join(folder, 'users'))).toBe(true);

  await rig.does(
    'Agent_1',
    'git checkout -q mine; echo m > a; git commit -qam M; git checkout -q -; echo s > shared.txt; git stash -q; echo c > c; echo key > env.local; git worktree add -q "$HOME/extra"; echo e > "$HOME/extra/e"',
  );
  expect(await rig.call('delete_agent', { agent_name: 'Agent_1' })).toMatchObject(
    failure('OperationError', /1 uncommitted file/),
  );
  const { kept_branch, kept } = await rig.ok('delete_agent', { agent_name: 'Agent_1', force: true });
  const show = (object) => rig.git(rig.project, 'show', object);
  expect([`${kept_branch}:c`, `${kept_branch}-stash:shared.txt`, `${kept_branch}-mine:a`].map(show)).toEqual([
    'c',
    's',
    'm',
  ]);
  expect(show(`${kept_branch}-extra:e`)).toBe('e');
  const archive = /kept in (.*\.tar)\./.exec(kept.join('\n'))[1];
  expect(execFileSync('tar', ['-xOf', archive, './env.local'], { encoding: 'utf8' })).toBe('key\n');
  expect(rig.git(rig.project, 'rev-parse', 'mine')).toBe(before.split('\n')[1]);
  expect(readdirSync(dirname(folder)).filter((name) => name !== 'kept')).toEqual([]);
  await expect.poll(rig.sshd.openLinks).toBe(0);
});

test('a role names a host, a reviewer there gets the work, and only new objects travel', async () => {
  const rig = await rigWithHost({ auto_merge: true, require_review: true });
  const seen = [];
  // A reviewer is shown the task's description too, and so meets the same cue.
  const task = (script, more) => {
    const first = ({ prompt }) => {
      if (!prompt.includes('Review ')) return runScript(rig, script);
      seen.push(readdirSync(folder).filter((name) => /one|two/.test(name)));
      return teamTool('submit_review', { verdict: 'approve' });
    };
    const second = ({ prompt }) => (prompt.includes('Review ') ? say('Approved.') : COMPLETE);
    return { title: 'Write', description: rig.model.cue(first, second), ...more };
  };
  rig.commit(rig.project, 'large', randomBytes(4_000_000));
  reconfigure(rig, { roles: { far: { host: 'box', take_reviews: true } } });
  const { working_directory: folder } = await startedOn(rig, undefined, { role: 'far' });
  await startedOn(rig, 'box', { take_tasks: true, headless: true });
  await rig.addTasks(task('echo 1 > one'), task('cp one two', { depends_on: ['TASK_1'] }));
  await expect.poll(rig.statuses, { timeout: 90_000 }).toEqual(['COMPLETE', 'COMPLETE']);
  expect([rig.read('two'), seen]).toEqual(['1\n', [['one'], ['one', 'two']]]);
  const kilobytes = Number(/size-pack: (\d+)/.exec(rig.git(folder, 'count-objects', '-v'))[1]);
  expect([kilobytes > 3900, kilobytes < 4200]).toEqual([true, true]);
});

test('a commit that would write into .git here is refused, and kept apart', async () => {
  const rig = await rigWithHost();
  await startedOn(rig, 'box');
  const script = `inner=$(printf '100755 blob %s\\thook\\n' $(echo x | git hash-object -w --stdin) | git mktree)
    bad=$(git commit-tree -p HEAD -m Bad $(printf '040000 tree %s\\t.git\\n' $inner | git mktree))
    echo fine > fine; git add fine; git update-ref HEAD $(git commit-tree -p $bad -m Fine $(git write-tree))`;
  await rig.does('Agent_1', script);
  const main = rig.git(rig.project, 'rev-parse', 'main');
  expect(await rig.call('merge_work', { agent_name: 'Agent_1' })).toMatchObject(failure('OperationError', /hasDotgit/));
  expect(rig.git(rig.project, 'rev-parse', 'main', 'muster/agent_1')).toBe(`${main}\n${main}`);

  const { kept } = await rig.ok('delete_agent', { agent_name: 'Agent_1', force: true });
  const archive = /kept in (.*\.tar)\./.exec(kept.join('\n'))[1];
  expect(execFileSync('tar', ['-tf', archive], { encoding: 'utf8' })).toContain('.bundle');
});

test('a host that is unknown, or goes with no worktree, is refused', async () => {
  const rig = await rigWithHost();
  const create = (more) => rig.call('create_agent', { session_id: 'main', ...more });
  expect(await create({ host: 'other' })).toMatchObject(failure('ValidationError', /There are: box/));
  expect(await create({ host: 'box', worktree: false })).toMatchObject(failure('ValidationError', /clone/));
  rig.sshd.cut();
  expect(await create({ host: 'box' })).toMatchObject(failure('OperationError', /box cannot be reached/));
  expect(await rig.agents()).toEqual([]);
});

test('its clone gets the newest base with feedback, and the branch of earlier work with a brief', async () => {
  const rig = await rigWithHost({ auto_merge: true, check_command: 'test -f mended' });
  const { working_directory: folder } = await startedOn(rig, 'box', { take_tasks: true, headless: true });
  const step = gate(COMPLETE);
  await rig.addTasks({ title: 'One', description: rig.model.cue(runScript(rig, 'echo 1 > one'), step, say('Done.')) });
  await step.reached;
  rig.commit(rig.project, 'users', 'meanwhile\n');
  step.open();
  await expect.poll(() => rig.model.prompts().join()).toContain('test -f mended');
  await expect.poll(() => rig.model.prompts().length).toBeGreaterThan(1);
  expect(rig.git(folder, 'rev-parse', 'main')).toBe(rig.git(rig.project, 'rev-parse', 'main'));

  await rig.ok('update_task', { session_id: 'main', task_id: 'TASK_1', status: 'BLOCKED' });
  const { kept_branch } = await rig.ok('delete_agent', { agent_name: 'Agent_1', force: true });
  const { working_directory: next } = await startedOn(rig, 'box', { take_tasks: true, headless: true });
  await rig.ok('update_task', { session_id: 'main', task_id: 'TASK_1', status: 'NOT_STARTED' });
  await expect.poll(() => rig.git(next, 'show', `${kept_branch}:one`)).toBe('1');
});

test('a shallow history may move on, and two agents that leave together each keep their own work', async () => {
  const rig = await rigWithHost();
  for (const name of ['Agent_1', 'Agent_2']) {
    await startedOn(rig, 'box', { headless: true });
    await rig.does(name, `echo ${name} > name`);
  }
  for (const file of ['older', 'newer']) rig.commit(rig.project, file, file);
  writeFile(join(rig.project, '.git/shallow'), `${rig.git(rig.project, 'rev-parse', 'main')}\n`);
  expect((await rig.ok('review_work', { agent_name: 'Agent_1' })).diff).toContain('+Agent_1');
  await rig.ok('delete_session', { session_id: 'main', force: true });
  expect([1, 2].map((number) => rig.git(rig.project, 'show', `muster/agent_${number}:name`))).toEqual([
    'Agent_1',
    'Agent_2',
  ]);
});

test('a commit on the base of a clone is kept, and a bad submodule is refused at every try', async () => {
  const rig = await rigWithHost();
  await startedOn(rig, 'box', { headless: true });
  await rig.does('Agent_1', 'git checkout -q main; echo m > m; git add m; git commit -qm M; git checkout -q -');
  await rig.does(
    'Agent_1',
    `printf '[submodule "../x"]\\n\\tpath = x\\n\\turl = ./x\\n' > .gitmodules; git add -A; git commit -qm X`,
  );
  for (let tries = 0; tries < 2; tries++)
    expect(await rig.call('review_work', { agent_name: 'Agent_1' })).toMatchObject(
      failure('OperationError', /gitmodulesName/),
    );
  await rig.ok('delete_agent', { agent_name: 'Agent_1', force: true });
  expect(rig.git(rig.project, 'show', 'muster/agent_1-on-the-base:m')).toBe('m');
});
