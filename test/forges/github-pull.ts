import { startGitHub } from '../support/github-stand-in.ts';
import { forgeAt, mergeOrder } from './support.ts';

/** The stand-in, with pull request 1 open from the branch `work`. */
export async function withPull({ user = 'muster', isEnterprise = false } = {}) {
  const github = await startGitHub({ isEnterprise });
  const repo = github.repository;
  const forge = forgeAt(repo.address, github.entryFor(user));
  const head = repo.commit('work', 'a.txt', 'one\n');
  const pull = repo.addPull('work');
  const run = (name, conclusion, { suite = 1, annotations = [], output = {} } = {}) =>
    repo.state.checkRuns.push({
      id: repo.state.checkRuns.length + 1,
      head_sha: head,
      name,
      status: conclusion ? 'completed' : 'in_progress',
      conclusion,
      html_url: 'https://ci.example.com/1',
      check_suite: { id: suite },
      output: { ...output, annotations_count: annotations.length },
      annotations,
    });
  const merge = (strategy) => forge.mergePull(1, mergeOrder(head, strategy));
  return { ...github, repo, state: repo.state, forge, head, pull, run, merge, read: () => forge.readPull(1) };
}
