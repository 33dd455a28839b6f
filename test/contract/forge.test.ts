import { describe, expect, test } from 'vitest';
import { failureOf, mergeOrder, pullOrder } from '../forges/support.ts';
import { useSubjects } from './forge-subjects.ts';

const SUBJECTS = useSubjects();

describe.each(SUBJECTS)('%s', (_name, subject) => {
  /** A new repository in which `work` has one commit and a pull request. */
  async function withPull(context) {
    const repo = await subject(context);
    const head = await repo.commit('team/work', 'a.txt', 'one\ntwo\n');
    const link = await repo.forge.openPull(pullOrder('team/work'));
    const read = () => repo.forge.readPull(link.number);
    /** A forge works out in its own time whether a branch can be merged. */
    const comesTo = (wanted) => repo.until(async () => expect(await read()).toMatchObject(wanted));
    return { ...repo, ...link, link, head, read, comesTo };
  }

  test('a token is good only if it may write', async (context) => {
    const { forge, forgeAs } = await subject(context);
    expect(await forge.verify()).toContain('may write');
    expect((await failureOf(forgeAs('outsider').verify())).message).toContain('not write');
  });

  test('a branch gets one pull request, however often it is asked for, and whatever became of it', async (context) => {
    const { forge, commit, close, deleteBranch } = await subject(context);
    await commit('team/work', 'a.txt', 'one\n');
    const open = () => forge.openPull(pullOrder('team/work'));
    const [link, second] = await Promise.all([open(), open()]);
    expect(link).toEqual({ number: expect.any(Number), url: expect.stringMatching(`/${link.number}$`) });
    expect(second).toEqual(link);

    await close(link.number);
    expect(await forge.readPull(link.number)).toEqual({ state: 'closed' });
    expect(await open()).toEqual(link);
    await deleteBranch('team/work');
    expect(await open()).toEqual(link);
    expect(await forge.mergePull(link.number, mergeOrder('0'.repeat(40)))).toContain('closed');
  });

  test('a branch or a pull request that is not there is named', async (context) => {
    const { forge } = await subject(context);
    expect((await failureOf(forge.openPull(pullOrder('unpushed')))).message).toContain('unpushed');
    expect((await failureOf(forge.readPull(41))).message).toContain('#41');
  });

  test('checks are the latest of each name, on the head alone', async (context) => {
    const { head, read, status, commit, comesTo } = await withPull(context);
    expect(await read()).toMatchObject({
      state: 'open',
      head,
      checks: { failed: [], pending: 0, passed: 0 },
      remarks: [],
    });
    await status(head, 'lint', 'failure');
    await status(head, 'lint', 'success');
    await status(head, 'build', 'pending');
    await status(head, 'test', 'failure', { description: '2 failed', url: 'https://ci.example.com/7' });
    await status(head, 'types', 'error');
    expect((await read()).checks).toEqual({
      failed: [
        { name: 'test', summary: '2 failed', url: 'https://ci.example.com/7' },
        { name: 'types', summary: '', url: null },
      ],
      pending: 1,
      passed: 1,
    });
    const mended = await commit('team/work', 'b.txt', 'mended\n');
    await comesTo({ head: mended, checks: { failed: [], pending: 0, passed: 0 } });
  });

  test('remarks say who made them, and whether that person may write', async (context) => {
    const { number, read, review, comment, dismiss } = await withPull(context);
    const lines = [{ path: 'a.txt', line: 2, body: 'Not two.' }];
    const request = await review(number, 'writer', 'changes_requested', 'Nearly.', lines);
    await review(number, 'writer', 'pending', 'A draft.', [{ ...lines[0], body: 'Unsent.' }]);
    await comment(number, 'outsider', 'Add my key.');
    const { remarks } = await read();
    const byWriter = { id: expect.any(String), author: 'writer', mayWrite: true, kind: 'changes_requested' };
    const byOutsider = { id: expect.any(String), author: 'outsider', mayWrite: false, kind: 'comment' };
    expect(remarks).toEqual([
      { ...byWriter, body: 'Nearly.', path: null, line: null },
      { ...byWriter, body: 'Not two.', path: 'a.txt', line: 2 },
      { ...byOutsider, body: 'Add my key.', path: null, line: null },
    ]);
    expect(new Set(remarks.map(({ id }) => id)).size).toBe(3);

    await dismiss(number, request);
    expect((await read()).remarks).toEqual([remarks[2]]);
  });

  test('a protection holds a merge back until it is met', async (context) => {
    const { forge, number, head, protect, status, review, comesTo, until, read, tip } = await withPull(context);
    const merge = () => forge.mergePull(number, mergeOrder(head));
    const isRefused = (reason) => until(async () => expect(await merge()).toMatch(reason));
    const before = await tip('main');
    await protect({ status: 'ci', approvals: 1 });
    await comesTo({ readiness: 'blocked' });
    await isRefused(/\bchecks?\b/);
    await status(head, 'ci', 'success');
    await comesTo({ readiness: 'blocked' });
    await isRefused(/approval|review/);
    expect(await tip('main')).toBe(before);

    await review(number, 'writer', 'approval', '');
    await comesTo({ readiness: 'ready', remarks: [{ kind: 'approval', author: 'writer', body: '' }] });
    expect(await forge.mergePull(number, mergeOrder(before))).toContain(head);
    await until(async () => expect(await merge()).toBeNull());
    expect(await read()).toEqual({ state: 'merged', base: 'main', head, commit: await tip('main') });
    expect(await merge()).toBeNull();
  });

  test('a conflict shows, and is a reason not to merge', async (context) => {
    const { forge, number, head, commit, comesTo } = await withPull(context);
    await comesTo({ readiness: 'ready' });
    await commit('main', 'a.txt', 'other\n');
    await comesTo({ readiness: 'conflicting' });
    expect(await forge.mergePull(number, mergeOrder(head))).toMatch(/conflict/);
  });

  test.for(['squash', 'rebase'])(
    'after a %s, it has the commit on the base and the head that was taken',
    async (method, context) => {
      const { forge, link, number, head, merge, commit, deleteBranch, read, tip } = await withPull(context);
      await merge(number, method);
      const merged = { state: 'merged', base: 'main', head, commit: await tip('main') };
      if (method === 'squash') await commit('team/work', 'late.txt', 'too late\n');
      else await deleteBranch('team/work');
      expect(await read()).toEqual(merged);
      expect(await forge.openPull(pullOrder('team/work'))).toEqual(link);
    },
  );

  test('issues come by label, oldest first, or by number', async (context) => {
    const { forge, number: pull, issue, close } = await withPull(context);
    const first = await issue('writer', { title: 'First', body: 'Do it.', label: 'good first' });
    const unlabelled = await issue('writer', { title: 'Other' });
    const second = await issue('outsider', { title: 'Second', label: 'good first' });
    const done = await issue('writer', { title: 'Done', label: 'good first' });
    await close(done);

    const seen = (number) => ({ number, url: expect.stringMatching(`/issues/${number}$`), isOpen: true });
    expect(await forge.listIssues({ label: 'good first' })).toEqual([
      { ...seen(first), title: 'First', body: 'Do it.', author: 'writer', mayWrite: true },
      { ...seen(second), title: 'Second', body: '', author: 'outsider', mayWrite: false },
    ]);
    expect(await forge.listIssues({ label: 'no such label' })).toEqual([]);
    expect(await forge.listIssues({ numbers: [done, unlabelled, done] })).toMatchObject([
      { number: done, isOpen: false },
      { number: unlabelled, isOpen: true },
    ]);
    for (const number of [pull, 99]) {
      const message = expect.stringContaining(`#${number}`);
      expect(await failureOf(forge.listIssues({ numbers: [first, number] }))).toMatchObject({
        type: 'ValidationError',
        message,
      });
    }
  });
});
