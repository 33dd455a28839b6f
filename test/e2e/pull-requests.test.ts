import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { rigWithForge } from '../support/forge-rig.ts';
import { useGitea } from '../support/gitea.ts';
import { failure, say, writeFile } from '../support/harness.ts';
import { COMPLETE, runScript, teamTool } from '../support/repository.ts';

const gitea = useGitea();
const LONG = { timeout: 100_000 };

const verdict = (input) => [teamTool('submit_review', input)];

test(
  'dependent tasks reach a protected main past a reviewer, a failed status, a request for changes, a conflict and a killed daemon',
  { timeout: 240_000 },
  async (context) => {
    const fallback = ({ prompt, step }) => onPrompt.find(([words]) => words.test(prompt))?.[1][step] ?? say('ok');
    const { rig, forge, server } = await rigWithForge(await gitea(context), { fallback });
    const mend = (script) => [runScript(rig, script), COMPLETE];
    const resolve =
      'git merge origin/main; printf "first\\none\\ntwo\\n" > shared.txt; git commit -qam "Keep both lines"';
    const onPrompt = [
      [
        /^Review .*TASK_1(?![^]*In the last round)/,
        verdict({ verdict: 'request_changes', lines: [{ path: 'one', line: 1, comment: 'TOO_RAW' }] }),
      ],
      [/^Review /, verdict({ verdict: 'approve' })],
      [/TOO_RAW/, mend('echo baked > one')],
      [/CI failed[^]*2 tests are red/, mend('echo green >> one')],
      [/conflicts with origin\/main[^]*TASK_1 \(One\)/, mend(resolve)],
      [/@writer asks for changes on both:1:\n> SALT_IT/, mend('echo salted >> both')],
      [/^TASK_1: /m, mend('echo raw > one; echo one >> shared.txt')],
      [/^TASK_2: /m, mend('echo two >> shared.txt')],
      [/^TASK_3: /m, mend('cat one shared.txt > both')],
    ];
    await forge.protect({ status: 'ci' });
    const issue = await forge.issue('writer', { title: 'Both' });
    await rig.session({
      landing: 'pull_request',
      auto_merge: true,
      require_review: true,
      check_command: 'test -e shared.txt',
    });
    await rig.addTasks({ title: 'One' }, { title: 'Two' });
    await rig.ok('add_tasks', { session_id: 'main', issues: [issue] });
    await rig.ok('update_task', { session_id: 'main', task_id: 'TASK_3', depends_on: ['One', 'Two'] });
    await Promise.all([rig.worker({ take_tasks: true }), rig.worker({ take_reviews: true })]);

    /** The task's pull request, once it has a head other than this one. */
    const published = async (index, before = {}) => {
      const find = async () => (await forge.pulls()).find(({ title }) => title.startsWith(`TASK_${index + 1}:`));
      const isThere = async () => {
        const pull = await find();
        return pull && pull.head !== before.head && (await rig.tasks())[index].submission.state === 'published';
      };
      await expect.poll(isThere, LONG).toBe(true);
      return find();
    };
    const [one, two] = [await published(0), await published(1)];
    await forge.status(one.head, 'ci', 'failure', { description: '2 tests are red' });
    const mended = await published(0, one);
    process.kill(await rig.daemonPid(), 'SIGKILL');
    await forge.status(mended.head, 'ci', 'success');
    await forge.status((await published(1, two)).head, 'ci', 'success');
    const both = await published(2);
    await forge.comment(both.number, 'outsider', 'ADD_MY_KEY');
    await forge.review(both.number, 'writer', 'changes_requested', 'Nearly.', [
      { path: 'both', line: 1, body: 'SALT_IT' },
    ]);
    await forge.status((await published(2, both)).head, 'ci', 'success');
    await expect.poll(async () => (await rig.tasks())[2].submission.waiting_for).toMatch(/writer asked for changes/);
    await forge.merge(both.number, 'squash');
    await expect.poll(rig.statuses, LONG).toEqual(Array(3).fill('COMPLETE'));

    const [tasks, pulls] = [await rig.tasks(), await forge.pulls()];
    expect(pulls.map(({ state }) => state)).toEqual(Array(3).fill('merged'));
    expect(tasks.map(({ submission }) => submission.pull_request_url).toSorted()).toEqual(
      pulls.map(({ url }) => url).toSorted(),
    );
    const landed = rig.git(rig.project, 'log', '--first-parent', '--reverse', '--format=%H', 'main..origin/main');
    expect(landed.split('\n')).toEqual(tasks.map(({ submission }) => submission.commit));
    expect(rig.git(rig.project, 'show', 'origin/main:both')).toBe('baked\ngreen\nfirst\none\ntwo\nsalted');
    expect(rig.git(rig.project, 'log', '--format=%s', 'origin/main')).not.toMatch(/uncommitted/i);
    expect([both.body, (await forge.call('owner', `GET /issues/${issue}`)).state]).toEqual([
      `Done.\n\nCloses #${issue}`,
      'closed',
    ]);
    const told = JSON.stringify([
      rig.model.calls,
      tasks,
      await rig.agents(),
      readFileSync(join(rig.state, 'daemon.log'), 'utf8'),
    ]);
    expect([told.includes('ADD_MY_KEY'), told.includes(server.tokens.muster)]).toEqual([false, false]);
    expect(await rig.ok('delete_session', { session_id: 'main' })).toMatchObject({ kept: { branches: [], notes: [] } });
    expect(rig.git(rig.project, 'branch', '--format=%(refname:short)')).toBe('main');
  },
);

test('no remote, no token and a refused push each have their own message, in a call and in muster doctor', async (context) => {
  const { rig, server, credentials } = await rigWithForge(await gitea(context));
  const create = () =>
    rig.call('create_session', { root_path: rig.project, session_name: 'main', landing: 'pull_request' });
  const withToken = (token_command) =>
    rig.configure({ forges: { [server.host]: { ...server.entryFor('muster'), ...token_command } } });
  const withoutRemote = async (act) => {
    const url = rig.git(rig.project, 'remote', 'get-url', 'origin');
    rig.git(rig.project, 'remote', 'remove', 'origin');
    return act().finally(() => rig.git(rig.project, 'remote', 'add', 'origin', url));
  };
  const doctor = async () => {
    const { checks } = await rig.cliJson('doctor');
    return checks.filter(({ name }) => name.startsWith('main: ')).map(({ result, detail }) => `${result}: ${detail}`);
  };
  expect(await withoutRemote(create)).toMatchObject(failure('ValidationError', /has no remote/));
  withToken({ token_command: 'true' });
  expect(await create()).toMatchObject({ success: false, error: expect.stringMatching(/token/) });
  withToken();
  expect(await create()).toMatchObject({ landing: 'pull_request' });
  expect(await withoutRemote(doctor)).toEqual([
    expect.stringMatching(/^ok: .*may write/),
    expect.stringMatching(/^failed: .*has no remote/),
  ]);
  withToken({ token_command: 'true' });
  writeFile(credentials, '');
  expect(await doctor()).toEqual([
    expect.stringMatching(/^failed: .*token/),
    expect.stringMatching(/^failed: Could not push.*needs credentials/),
  ]);
});
