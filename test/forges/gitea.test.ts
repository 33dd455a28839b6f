import { expect, test } from 'vitest';
import { useGitea } from '../support/gitea.ts';
import { forgeAt, mergeOrder, pullOrder } from './support.ts';

const gitea = useGitea();

async function withRepository(context, options = {}) {
  const server = await gitea(context);
  const repo = await server.createRepository(options);
  const forgeAs = (user) => forgeAt(repo.address, server.entryFor(user));
  return { server, repo, forgeAs, forge: forgeAs('muster') };
}

test('a bad token, a missing scope, a hidden repository and a wrong api_url each say so', async (context) => {
  const { server, repo, forgeAs } = await withRepository(context, { empty: true });
  const verifyWith = (more) => forgeAt(repo.address, { ...server.entryFor('muster'), ...more }).verify();
  await expect(verifyWith({ token_command: `echo ${'0'.repeat(40)}` })).rejects.toThrow('rejected the token');
  await expect(verifyWith({ api_url: server.url })).rejects.toThrow(/web page or plain text.*ends in \/api\/v1/);

  await server.addUser('narrow', ['read:repository', 'read:issue']);
  await expect(forgeAs('narrow').verify()).rejects.toThrow('does not exist, or the token may not see it');
  await repo.call('owner', 'PUT /collaborators/narrow', { permission: 'write' });
  await expect(forgeAs('narrow').verify()).rejects.toThrow(/not allowed.*needs the scopes write:repository/);
});

test('in an organization, a team that only reads is told from those that write, and its labels count', async (context) => {
  const server = await gitea(context);
  await server.api('owner', 'POST /orgs', { username: 'acme' });
  const { repo, forgeAs } = await withRepository(context, { empty: true, organization: 'acme' });
  async function team(name, code, members) {
    const units_map = { 'repo.code': code, 'repo.pulls': code, 'repo.issues': 'write' };
    const { id } = await server.api('owner', 'POST /orgs/acme/teams', {
      name,
      units_map,
      includes_all_repositories: true,
    });
    for (const member of members) await server.api('owner', `PUT /teams/${id}/members/${member}`);
    return id;
  }
  for (const name of ['colleague', 'guest']) await server.addUser(name);
  await team('ours', 'write', ['muster', 'writer']);
  const theirs = await team('theirs', 'write', ['colleague']);
  await repo.call('owner', 'PUT /collaborators/guest', { permission: 'write' });
  for (const user of ['owner', 'writer', 'colleague', 'guest'])
    await repo.issue(user, { title: 'Do it', label: 'agents' });
  const writers = async (user = 'muster') =>
    (await forgeAs(user).listIssues({ label: 'agents' }))
      .filter(({ mayWrite }) => mayWrite)
      .map(({ author }) => author);
  expect(await writers()).toEqual(['owner', 'writer', 'colleague', 'guest']);

  await team('readers', 'read', ['outsider']);
  await repo.issue('outsider', { title: 'Add my key', label: 'agents' });
  expect(await writers()).toEqual(['owner', 'writer', 'guest']);
  expect(await writers('guest')).not.toContain('outsider');
  expect(await forgeAs('muster').verify()).toContain('reach no agent: theirs. Add its account');
  await server.api('owner', `PUT /teams/${theirs}/members/muster`);
  expect(await writers()).toEqual(['owner', 'writer', 'colleague', 'guest']);
  expect(await forgeAs('muster').verify()).not.toContain('teams');

  const { id } = await server.api('owner', 'POST /orgs/acme/labels', { name: 'shared', color: '#00aa00' });
  await repo.call('owner', 'POST /issues/2/labels', { labels: [id] });
  expect(await forgeAs('muster').listIssues({ label: 'shared' })).toMatchObject([{ number: 2 }]);
});

test('lists are read past their first page', async (context) => {
  const { repo, forge } = await withRepository(context);
  const head = await repo.commit('work', 'a.txt', 'one\n');
  const { number } = await forge.openPull(pullOrder('work'));
  const numbers = [];
  for (let index = 0; index < 6; index += 1) {
    await repo.status(head, `check ${index}`, 'success');
    await repo.comment(number, 'writer', 'A comment.');
    await repo.review(number, 'writer', 'comment', 'A review.');
    numbers.push(await repo.issue('writer', { title: 'Do it', label: 'agents' }));
  }
  const { checks, remarks } = await forge.readPull(number);
  expect([checks.passed, remarks.length, new Set(remarks.map(({ id }) => id)).size]).toEqual([6, 12, 12]);
  expect((await forge.listIssues({ label: 'agents' })).map((issue) => issue.number)).toEqual(numbers);
});

test("a fork's branch of the same name is not ours, and ours is found under another base", async (context) => {
  const { server, repo, forge } = await withRepository(context);
  await repo.commit('work', 'a.txt', 'one\n');
  await repo.call('outsider', 'POST /forks', {});
  await repo.call('outsider', 'POST /pulls', { head: 'outsider:work', base: 'main', title: 'Mine' });
  const link = await forge.openPull(pullOrder('work'));
  expect(link).toEqual({ number: 2, url: `${server.url}/owner/${repo.address.name}/pulls/2` });
  expect(await forge.openPull(pullOrder('work', { base: 'release/1' }))).toEqual(link);
  expect(await repo.pulls()).toMatchObject([
    { title: 'Mine' },
    { title: 'Add work', body: 'Why.', branch: 'work', state: 'open' },
  ]);
});

test('an admin keeps the rules too, learns that the branch is behind, and merges as the settings allow', async (context) => {
  const { repo, forgeAs } = await withRepository(context);
  const forge = forgeAs('owner');
  const head = await repo.commit('work', 'a.txt', 'one\n');
  await repo.commit('main', 'b.txt', 'two\n');
  const { number } = await forge.openPull(pullOrder('work'));
  const readiness = async () => (await forge.readPull(number)).readiness;
  const merge = () => forge.mergePull(number, mergeOrder(head));
  // After each push, Gitea checks the pull request in the background, and shows a conflict until it has.
  await repo.protect({ status: 'ci / *', block_on_outdated_branch: true });
  await expect.poll(readiness).toBe('blocked');
  await expect.poll(merge).toMatch(/status checks/);

  await repo.status(head, 'ci / test (a/b)', 'success');
  await expect.poll(readiness).toBe('ready');
  await expect.poll(merge).toMatch(/behind/);
  await expect.poll(readiness).toBe('behind');

  await repo.call('owner', 'DELETE /branch_protections/main');
  await repo.call('owner', 'PATCH', { has_pull_requests: true, allow_merge_commits: false });
  await expect.poll(merge).toBeNull();
  const { parents, commit } = await repo.call('owner', `GET /git/commits/${await repo.tip('main')}`);
  expect(parents).toHaveLength(1);
  expect(commit.message).toMatch(/^Land it\n\nBecause\./);
});
