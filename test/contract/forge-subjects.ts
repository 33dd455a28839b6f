// A subject takes a test's context, and gives a new repository with one commit on main:
//   forge, forgeAs(user)    The port, as `muster` or as another user. `writer` may write too, and `outsider` only read.
//   until(check)            Repeats the check until it no longer throws.
//   commit, tip, deleteBranch, protect, status, review, dismiss, comment, merge, close, issue
//                           What people do on the forge. test/support/gitea.ts has their arguments.
import { expect } from 'vitest';
import { forgeAt } from '../forges/support.ts';
import { useGitea } from '../support/gitea.ts';
import { startGitHub } from '../support/github-stand-in.ts';

function subjectOf(server, repository) {
  const forgeAs = (user) => forgeAt(repository.address, server.entryFor(user));
  const until = (check) => expect.poll(async () => (await check(), true), { interval: 25 }).toBe(true);
  return { ...repository, forge: forgeAs('muster'), forgeAs, until };
}

export function useSubjects() {
  const gitea = useGitea();

  async function realGitea(context) {
    const server = await gitea(context);
    return subjectOf(server, await server.createRepository());
  }

  async function gitHubStandIn() {
    const server = await startGitHub();
    return subjectOf(server, server.repository);
  }

  return [
    ['Gitea', realGitea],
    ["GitHub's stand-in", gitHubStandIn],
  ];
}
