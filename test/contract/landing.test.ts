import { describe, expect, test } from 'vitest';
import { operationError } from '../../src/core/errors.ts';
import { gitRepository, simulated } from './subjects.ts';

describe.each([
  ['a local branch', gitRepository],
  ['the simulation', simulated],
])('%s', (_, subject) => {
  async function withWork() {
    const site = subject();
    const { landing, wait, repo, folderFor, edit } = site;
    const { worktree } = await wait(landing.plan({ root: repo, path: folderFor('one'), branch: 'muster/one' }));
    for (let times = 0; times < 2; times++) await wait(landing.create(worktree));
    edit(worktree.path, 'b.txt', 'mine\n');
    const merge = (options = {}) =>
      wait(
        landing.merge(worktree, { strategy: 'merge', message: 'Land it', scratchPath: folderFor('check'), ...options }),
      );
    return { ...site, worktree, merge, unmerged: () => wait(landing.unmerged(worktree)) };
  }

  test('work lands only once its check has passed, and then nothing is left to land', async () => {
    const { landing, wait, worktree, merge, unmerged, onBase } = await withWork();
    expect([await wait(landing.changedFiles(worktree)), await unmerged()]).toEqual([['b.txt'], expect.any(String)]);
    const check = (passed) => async () => ({ passed, log: 'the log' });
    expect([await merge({ check: check(false) }), onBase('b.txt')]).toEqual([
      { outcome: 'check_failed', log: 'the log' },
      undefined,
    ]);
    expect([await merge({ check: check(true) }), onBase('b.txt')]).toMatchObject([{ outcome: 'merged' }, 'mine\n']);
    expect([(await merge()).outcome, await unmerged()]).toEqual(['nothing', null]);
  });

  test('a merge that is called off moves nothing, and a tree that has passed is not checked again', async () => {
    const { merge, onBase } = await withWork();
    let [passedTree, checks] = [null, 0];
    const options = { check: async () => ({ passed: ++checks > 0, log: '' }), onPassed: (tree) => (passedTree = tree) };
    const confirm = (stage) => {
      if (stage === 'landing') throw operationError('Called off.');
    };
    await expect(merge({ ...options, confirm })).rejects.toThrow('Called off.');
    expect(onBase('b.txt')).toBeUndefined();
    expect([await merge({ ...options, retry: { failures: 1, passedTree } }), checks]).toMatchObject([
      { outcome: 'merged' },
      1,
    ]);
  });

  test('work that landed just before its daemon died does not land again', async () => {
    const { landing, wait, worktree, merge, onBase, unmerged } = await withWork();
    const findLanded = (since) => wait(landing.findLanded(worktree, 'Land it', since));
    expect(await findLanded(0)).toBeNull();
    await expect(merge({ whileIdle: () => Promise.reject(new Error('killed')) })).rejects.toThrow('killed');
    expect([onBase('b.txt'), await unmerged()]).toEqual(['mine\n', null]);
    expect((await merge({ task: { takenAt: 0, isUnattended: true, wasAsked: false } })).outcome).toBe('merged');
    const { outcome, commit } = await merge();
    expect([outcome, await findLanded(0), await findLanded(Date.UTC(2090, 0))]).toEqual(['nothing', commit, null]);
  });

  test('a conflict changes nothing, and the work can be shelved', async () => {
    const { landing, wait, worktree, merge, unmerged, commitOnBase, onBase } = await withWork();
    commitOnBase('b.txt', 'theirs\n');
    expect([await merge(), onBase('b.txt')]).toEqual([{ outcome: 'conflict', conflicts: ['b.txt'] }, 'theirs\n']);
    expect(await wait(landing.refresh(worktree, {}))).toEqual({
      shelvedOn: null,
      warning: expect.stringContaining('conflicts'),
    });
    expect(await wait(landing.refresh(worktree, { shelveAs: 'shelf' }))).toEqual({ shelvedOn: 'shelf', warning: null });
    expect(await unmerged()).toBeNull();
  });

  test('a removal keeps unmerged work on its branch, and says so again when it is repeated', async () => {
    const { landing, wait, worktree, folderFor } = await withWork();
    const remove = () => wait(landing.remove(worktree, { rescueDir: folderFor('kept'), readyAt: 0, discard: false }));
    expect([await remove(), await remove()]).toMatchObject([
      { keptBranch: 'muster/one' },
      { keptBranch: 'muster/one' },
    ]);
  });
});
