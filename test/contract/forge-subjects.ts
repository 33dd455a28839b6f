// A subject takes a test's context, and gives a new repository with one commit on main:
//   forge, forgeAs(user)    The port, as `muster` or as another user. `writer` may write too, and `outsider` only read.
//   until(check)            Repeats the check until it no longer throws.
//   commit, tip, deleteBranch, protect, status, review, dismiss, comment, merge, close, issue
//                           What people do on the forge. test/support/gitea.ts has their arguments.
import { expect } from 'vitest';
import { forgeAt } from '../forges/support.ts';
import { createRig } from '../sim/rig.ts';
import { useGitea } from '../support/gitea.ts';
import { startGitHub } from '../support/github-stand-in.ts';

function subjectOf(server, repository) {
  const forgeAs = (user) => forgeAt(repository.address, server.entryFor(user));
  const until = (check) => expect.poll(async () => (await check(), true), { interval: 25 }).toBe(true);
  return { ...repository, forge: forgeAs('muster'), forgeAs, until };
}

const by = (author) => ({ author, mayWrite: author !== 'outsider' });

function simulatedForge() {
  const { forge, repository } = createRig().host;
  forge.ci = () => null;
  const forgeAs = (user) => forge.portOver({ run: async (effect) => effect() }, by(user));
  return {
    forge: forgeAs('muster'),
    forgeAs,
    until: (check) => check(),
    commit: (branch, file, content) =>
      branch === 'main' ? repository.write(null, { file, content }) : forge.pushTo({ branch }, { file, content }),
    tip: () => repository.commits.at(-1)?.id ?? 'c0',
    deleteBranch: (branch) => repository.pushed.delete(branch),
    protect: (rules) => (forge.rules = rules),
    status: (...args) => forge.setStatus(...args),
    review(number, user, kind, body, lines = []) {
      const pull = forge.pull(number);
      const first = pull.remarks.length;
      for (const fields of kind === 'pending' ? [] : [{ body }, ...lines])
        forge.remark(pull, { ...by(user), kind, ...fields });
      return pull.remarks.slice(first);
    },
    dismiss: (number, review) =>
      (forge.pull(number).remarks = forge.pull(number).remarks.filter((each) => !review.includes(each))),
    comment: (number, user, body) => forge.remark(forge.pull(number), { ...by(user), body }),
    merge: (number) => forge.merge(forge.pull(number)),
    close(number) {
      const issue = forge.issues.find((each) => each.number === number);
      if (issue) issue.isOpen = false;
      else forge.close(forge.pull(number));
    },
    issue: (user, fields) => forge.addIssue({ ...by(user), ...fields }),
  };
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
    ['the simulation', simulatedForge],
  ];
}
