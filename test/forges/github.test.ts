import { describe, expect, test } from 'vitest';
import { withPull } from './github-pull.ts';
import { failureOf, pullOrder } from './support.ts';

const times = (count, action) => Array.from({ length: count }, (_, index) => action(index));

test('the stand-in notices a request or a reply that GitHub does not describe', async () => {
  const { entryFor, mismatches, pull, read } = await withPull();
  const pulls = `${entryFor('muster').api_url}/repos/acme/shop/pulls`;
  await fetch(`${pulls}?limit=5`);
  await fetch(`${pulls}?state=merged`);
  await fetch(pulls, { method: 'POST', body: '{"head":"work"}' });
  await fetch(pulls, { method: 'POST', body: '{"head":"work","base":"main","Do":"merge"}' });
  for (pull.shown of [{ mergeable: 'yes' }, { is_mergeable: true }]) await failureOf(read());
  expect(mismatches.splice(0)).toEqual(
    ['parameter limit', 'state in', "'base'", 'field Do', 'mergeable', 'field is_mergeable'].map((words) =>
      expect.stringContaining(words),
    ),
  );
});

describe('opening', () => {
  test("a fork's branch of the same name is not ours", async () => {
    const { forge, pull } = await withPull();
    pull.isFromFork = true;
    expect(await forge.openPull(pullOrder('work'))).toMatchObject({ number: 2 });
  });

  test('one that another request opened meanwhile is taken', async () => {
    const { forge, repo, before, requests } = await withPull();
    repo.commit('next', 'b.txt', '');
    before(/^POST/, () => void repo.addPull('next'));
    expect(await forge.openPull(pullOrder('next'))).toMatchObject({ number: 2 });
    expect(requests).toContainEqual(expect.objectContaining({ route: 'POST /pulls', status: 422 }));
  });

  test('one whose reply was lost is not opened again', async () => {
    const { forge, repo, before, state } = await withPull();
    repo.commit('next', 'b.txt', '');
    before(/^POST/, () => (repo.addPull('next'), [500, {}]));
    await expect(forge.openPull(pullOrder('next'))).rejects.toThrow('is failing');
    expect(await forge.openPull(pullOrder('next'))).toMatchObject({ number: 2 });
    expect(state.items).toHaveLength(2);
  });

  test('a text that GitHub would refuse for its length is cut', async () => {
    const { forge, repo } = await withPull();
    repo.commit('next', 'b.txt', '');
    await forge.openPull(pullOrder('next', { title: 'x'.repeat(300), body: 'y'.repeat(70_000) }));
    expect(repo.item(2).title.length).toBeLessThanOrEqual(256);
    expect(repo.item(2).body.length).toBeLessThanOrEqual(65_536);
  });
});

describe('looking', () => {
  test('a look at what has not changed is all conditional, and still sees the next change', async () => {
    const { repo, read, requests } = await withPull();
    await read();
    expect(requests.splice(0)).toHaveLength(4);
    repo.review(1, 'writer', 'comment', 'Hm.');
    repo.comment(1, 'writer', 'One.');
    const first = await read();
    requests.length = 0;
    expect(await read()).toEqual(first);
    expect(requests.map(({ status }) => status)).toEqual(times(6, () => 304));
    repo.comment(1, 'writer', 'Two.');
    expect((await read()).remarks.map(({ body }) => body)).toEqual(['Hm.', 'One.', 'Two.']);
  });

  test('every list is read to its end, also when a page is added after a full one', async () => {
    const { repo, head, read, run } = await withPull();
    const addOne = (index) => {
      repo.comment(1, 'writer', 'A comment.');
      repo.review(1, 'writer', 'comment', 'A review.', [{ path: 'a.txt', line: 1, body: 'A line.' }]);
      repo.status(head, `status ${index}`, 'success');
      run(`run ${index}`, 'success');
    };
    times(100, addOne);
    expect((await read()).remarks).toHaveLength(300);
    addOne(100);
    const { remarks, checks } = await read();
    expect([remarks.length, checks.passed]).toEqual([303, 202]);
  });

  test('a check run that is neutral or skipped passes, and one that waits for a person is pending', async () => {
    const { read, run } = await withPull();
    for (const conclusion of ['success', 'neutral', 'skipped', null, 'action_required', 'timed_out'])
      run(`${conclusion}`, conclusion);
    expect((await read()).checks).toEqual({
      passed: 3,
      pending: 2,
      failed: [{ name: 'timed_out', summary: 'It ended as timed_out.', url: 'https://ci.example.com/1' }],
    });
  });

  test("a later attempt replaces a run, but another workflow's job of that name does not", async () => {
    const { state, read, run } = await withPull();
    state.workflowRuns = [10, 10, 20].map((workflow_id, index) => ({
      check_suite_id: index + 1,
      workflow_id,
      event: 'pull_request',
    }));
    run('title', 'failure', { suite: 1 });
    run('title', 'success', { suite: 2 });
    run('build', 'failure', { suite: 2 });
    run('build', 'success', { suite: 3 });
    run('test', 'failure', { suite: 3 });
    run('test', null, { suite: 3 });
    expect((await read()).checks).toMatchObject({ passed: 2, pending: 1, failed: [{ name: 'build' }] });
  });

  test("a failed run's summary has its output and its first failures, which are asked for once", async () => {
    const { read, run, requests } = await withPull();
    const note = (annotation_level) => (index) => ({
      path: 'a.ts',
      start_line: index,
      annotation_level,
      message: `${annotation_level} ${'x'.repeat(900)}`,
    });
    const annotations = [...times(8, note('warning')), ...times(8, note('failure'))];
    run('test', 'failure', { annotations, output: { title: '8 failed', summary: 'y'.repeat(60_000) } });
    await read();
    const [{ summary }] = (await read()).checks.failed;
    expect(summary).toMatch(/^8 failed\ny+…(\na\.ts:[0-4]: failure x+…){5}$/);
    expect(summary.length).toBeLessThanOrEqual(4000);
    expect(requests.filter(({ route }) => route.endsWith('annotations'))).toHaveLength(1);
  });

  test('a lone comment on a line comes without its empty review, and an outdated one keeps its line', async () => {
    const { repo, read } = await withPull();
    repo.review(1, 'writer', 'comment', '', [
      { path: 'a.txt', original_line: 4, body: 'Outdated.' },
      { path: 'a.txt', line: 9, side: 'LEFT', body: 'Removed.' },
    ]);
    expect((await read()).remarks).toMatchObject([
      { kind: 'comment', line: 4 },
      { path: 'a.txt', line: null },
    ]);
  });

  test('a bot, a stranger and a deleted account may not write, and no comment can show the token', async () => {
    const { repo, state, read } = await withPull();
    state.access['ci[bot]'] = 'write';
    for (const user of ['ci[bot]', 'stranger', null, 'muster']) repo.comment(1, user, 'It is secret-of-muster.');
    const { remarks } = await read();
    expect(remarks.map(({ mayWrite }) => mayWrite)).toEqual([false, false, false, true]);
    expect(remarks[0].body).toBe('It is [token].');
  });

  test.each([500, 403])('a %i to the question who may write is not taken for a no', async (status) => {
    const { repo, read, before } = await withPull();
    repo.comment(1, 'writer', 'Mend it.');
    before(/permission$/, () => [status, { message: 'Not now.' }]);
    await expect(read()).rejects.toThrow(status === 500 ? 'is failing' : 'not allowed');
    expect((await read()).remarks).toMatchObject([{ mayWrite: true }]);
  });
});

describe('issues', () => {
  test('a label may have 1,000, not counting pull requests, and no more', async () => {
    const { forge, repo, pull } = await withPull();
    pull.label = 'agents';
    const addIssue = () => repo.issue('writer', { title: 'Do it', label: 'agents' });
    const numbers = times(1000, addIssue);
    expect((await forge.listIssues({ label: 'Agents' })).map(({ number }) => number)).toEqual(numbers);
    addIssue();
    await expect(forge.listIssues({ label: 'agents' })).rejects.toThrow(
      'over 1,000 open issues with the label "agents"',
    );
  });

  test.each(['', 'a,b'])('"%s" is not one label', async (label) => {
    const { forge } = await withPull();
    await expect(forge.listIssues({ label })).rejects.toThrow('Give one label');
  });

  test('a repository without them says so', async () => {
    const { forge, state } = await withPull();
    state.settings.has_issues = false;
    await expect(forge.listIssues({ label: 'agents' })).rejects.toThrow('has issues turned off');
  });

  test('one that was moved to another repository is not taken from there', async () => {
    const { forge, repo } = await withPull();
    repo.item(repo.issue('writer', { title: 'Moved' })).shown = {
      html_url: 'https://github.example.com/acme/shop-two/issues/9',
    };
    await expect(forge.listIssues({ numbers: [2] })).rejects.toThrow('has no issue #2');
  });
});
