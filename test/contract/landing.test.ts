import { describe, expect, test } from 'vitest';
import { operationError } from '../../src/core/errors.ts';
import { entryOf, mergeThrough } from '../git/merging.ts';
import { gitRepository, simulated } from './subjects.ts';

describe.each([
  ['git', gitRepository],
  ['the simulation', simulated],
])('%s', (_, subject) => {
  async function withWork({ remote } = {}) {
    const site = subject();
    const { wait, repo, folderFor, edit } = site;
    const waiting = ([name, method]) => [name, (...args) => wait(method(...args))];
    const landing = Object.fromEntries(Object.entries(site.landing).map(waiting));
    if (remote) site.addRemote();
    const author = async (name, files) => {
      const { worktree } = await landing.plan({ root: repo, path: folderFor(name), branch: `muster/${name}`, remote });
      for (let times = 0; times < 2; times++) await landing.create(worktree);
      for (const [file, content] of Object.entries(files)) edit(worktree.path, file, content);
      return worktree;
    };
    const offerOf = async (worktree, options = {}) =>
      (await landing.offer(worktree, { message: null, ...options })).offer;
    const worktree = await author('one', { 'b.txt': 'mine\n' });
    return { ...site, landing, worktree, author, offerOf, unmerged: () => landing.unmerged(worktree) };
  }

  test('work lands, and then nothing is left to land', async () => {
    const { landing, worktree, unmerged, onBase } = await withWork();
    expect([await landing.changedFiles(worktree), await unmerged()]).toEqual([['b.txt'], expect.any(String)]);
    expect([await mergeThrough(landing, worktree), onBase('b.txt')]).toMatchObject([{ outcome: 'merged' }, 'mine\n']);
    expect([(await mergeThrough(landing, worktree)).outcome, await unmerged()]).toEqual(['nothing', null]);
  });

  test('an offer has the revision that a review showed, and later edits are no part of it', async () => {
    const { landing, worktree, offerOf, edit } = await withWork();
    const { revision } = await landing.review(worktree, {});
    const offer = await offerOf(worktree, { revision });
    expect([offer.revision, await offerOf(worktree)]).toEqual([revision, offer]);
    edit(worktree.path, 'c.txt', 'later\n');
    expect(await landing.review(worktree, { offer })).toMatchObject({ revision, files: [{ path: 'b.txt' }] });
    await expect(offerOf(worktree, { revision })).rejects.toMatchObject({ details: { isRefusal: true } });
  });

  test('a stack leaves out what conflicts with the base or with an earlier entry, and lands as one', async () => {
    const { landing, worktree, author, offerOf, commitOnBase, onBase } = await withWork();
    const others = [
      await author('two', { 'b.txt': 'other\n' }),
      await author('three', { 'c.txt': 'c\n' }),
      await author('four', { 'd.txt': 'd\n' }),
    ];
    const entries = [];
    for (const each of [worktree, ...others]) entries.push(entryOf(each, await offerOf(each)));
    commitOnBase('c.txt', 'theirs\n');
    const { base, placings } = await landing.stack(entries);
    expect(placings).toMatchObject([
      { type: 'stacked' },
      { type: 'later' },
      { type: 'conflict', conflict: { paths: ['c.txt'], commits: [{ commit: base }] } },
      { type: 'stacked' },
    ]);
    const commits = await landing.land(
      base,
      [0, 3].map((index) => ({ ...entries[index], ...placings[index] })),
      () => {},
    );
    expect([commits.length, ...['b.txt', 'c.txt', 'd.txt'].map(onBase)]).toEqual([2, 'mine\n', 'theirs\n', 'd\n']);
    expect((await landing.stack([entries[1]])).placings).toMatchObject([
      { conflict: { commits: [{ commit: commits[0] }] } },
    ]);
  });

  test('a landing that is called off or overtaken moves nothing, and one that took place is known by its commit', async () => {
    const { landing, worktree, offerOf, commitOnBase, onBase } = await withWork();
    const entry = entryOf(worktree, await offerOf(worktree));
    const land = async (beforeMove) => {
      const { base, placings } = await landing.stack([entry]);
      return landing.land(base, [{ ...entry, ...placings[0] }], beforeMove);
    };
    await expect(
      land(() => {
        throw operationError('Called off.');
      }),
    ).rejects.toThrow('Called off.');
    const overtaken = ([commit]) => {
      entry.landingAs = commit;
      commitOnBase('c.txt', 'c\n');
    };
    expect([await land(overtaken), await landing.hasLanded(worktree, entry.landingAs), onBase('b.txt')]).toEqual([
      null,
      false,
      undefined,
    ]);
    const commits = await land(([commit]) => (entry.landingAs = commit));
    expect([commits, await landing.hasLanded(worktree, entry.landingAs)]).toEqual([[entry.landingAs], true]);
    expect((await landing.stack([entry])).placings).toEqual([{ type: 'landed', commit: entry.landingAs }]);
  });

  test("the check's checkout needs no set-up until an input changes", async () => {
    const { landing, wait, worktree, offerOf, edit, folderFor } = await withWork();
    const isSetUp = async (inputs = ['b.txt']) => {
      const { commit } = await offerOf(worktree);
      const checkout = await landing.checkOut(worktree, {
        path: folderFor('check'),
        commit,
        setup: inputs && { command: 'set-up', inputs },
      });
      await wait(checkout.keepSetup());
      return checkout.isSetUp;
    };
    expect(await isSetUp()).toBe(false);
    edit(worktree.path, 'c.txt', 'c\n');
    expect(await isSetUp()).toBe(true);
    edit(worktree.path, 'b.txt', 'changed\n');
    expect([await isSetUp(), await isSetUp(), await isSetUp(null), await isSetUp(null)]).toEqual([
      false,
      true,
      false,
      false,
    ]);
  });

  test('a conflict changes nothing, and the work can be shelved and taken up again', async () => {
    const { landing, worktree, offerOf, unmerged, commitOnBase, onBase } = await withWork();
    commitOnBase('b.txt', 'theirs\n');
    expect([await mergeThrough(landing, worktree), onBase('b.txt')]).toEqual([
      { outcome: 'conflict', conflicts: ['b.txt'] },
      'theirs\n',
    ]);
    expect(await landing.refresh(worktree, {})).toEqual({
      shelvedOn: null,
      warning: expect.stringContaining('conflicts'),
    });
    const { commit } = await offerOf(worktree, { keepsConflicts: true });
    expect(await landing.refresh(worktree, { shelveAs: 'shelf' })).toEqual({ shelvedOn: 'shelf', warning: null });
    expect(await unmerged()).toBeNull();
    expect(await landing.refresh(worktree, { shelveAs: 'other', start: commit })).toEqual({
      shelvedOn: null,
      warning: null,
    });
    expect([await landing.changedFiles(worktree), await landing.dropShelf(worktree, 'shelf', commit)]).toEqual([
      ['b.txt'],
      true,
    ]);
    expect(await landing.unmerged({ ...worktree, spare: commit })).toBeNull();
  });

  test('a shelf that has more than the offer stays', async () => {
    const { landing, worktree, offerOf, edit } = await withWork();
    const { commit } = await offerOf(worktree);
    edit(worktree.path, 'c.txt', 'later\n');
    await landing.refresh(worktree, { shelveAs: 'shelf' });
    expect(await landing.dropShelf(worktree, 'shelf', commit)).toBe(false);
  });

  test('a push never replaces commits, and the base is the one last fetched', async () => {
    const { landing, worktree, author, offerOf, edit, commitOnBase, repo } = await withWork({ remote: 'origin' });
    expect((await landing.findRemote(repo)).remote).toBe('origin');
    const [first, other] = [await offerOf(worktree), await offerOf(await author('two', { 'c.txt': 'c\n' }))];
    edit(worktree.path, 'd.txt', 'more\n');
    const second = await offerOf(worktree);
    const pushes = [];
    for (const { commit } of [first, first, other, second]) pushes.push(await landing.push(worktree, commit, 'task'));
    expect(pushes).toEqual([true, true, false, true]);
    commitOnBase('b.txt', 'theirs\n');
    const placing = async () => (await landing.stack([entryOf(worktree, second)])).placings[0].type;
    expect([await placing(), await landing.fetch(worktree, 'task'), await placing()]).toEqual([
      'stacked',
      second.commit,
      'conflict',
    ]);
    expect(await landing.fetch(worktree, 'unknown')).toBeNull();
  });

  test('a removal keeps unmerged work on its branch, and says so again when it is repeated', async () => {
    const { landing, worktree, folderFor } = await withWork();
    const remove = () => landing.remove(worktree, { rescueDir: folderFor('kept'), readyAt: 0, discard: false });
    expect([await remove(), await remove()]).toMatchObject([
      { keptBranch: 'muster/one' },
      { keptBranch: 'muster/one' },
    ]);
  });
});
