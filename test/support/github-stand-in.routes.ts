// Each route gives a status and the part of the body that matters. `page` cuts a list to the page that was asked for.
import { HOST, userOf } from './github-stand-in.repository.ts';

const R = '/repos/{owner}/{repo}';
const HOME = `https://${HOST}/acme/shop`;
const [OURS, FORK] = [{ id: 1 }, { id: 2 }];
const NOT_FOUND = [404, { message: 'Not Found' }];

const invalid = (error) => [422, { message: 'Validation Failed', errors: [{ resource: 'PullRequest', ...error }] }];

const listedPull = ({ number, state, branch, head, isFromFork }) => ({
  number,
  state,
  html_url: `${HOME}/pull/${number}`,
  head: { ref: branch, sha: head.sha, repo: isFromFork ? FORK : OURS },
  base: { ref: 'main', repo: OURS },
});

const fullPull = (repo, pull) => ({
  ...listedPull(pull),
  draft: false,
  comments: pull.comments.length,
  merged: !!pull.landed,
  // Before the merge it is that of a trial.
  merge_commit_sha: pull.landed ?? 'f'.repeat(40),
  mergeable: repo.mergeableState(pull) !== 'dirty',
  mergeable_state: repo.mergeableState(pull),
  ...pull.shown,
});

const issueOf = ({ number, state, title, body, user, label, branch, shown }) => ({
  number,
  state,
  title,
  body,
  user: userOf(user),
  labels: label ? [{ name: label }] : [],
  html_url: `${HOME}/${branch ? 'pull' : 'issues'}/${number}`,
  ...(branch ? { pull_request: {} } : shown),
});

function openPull({ repo, body: { head, title, body } }) {
  if (!repo.state.branches.has(head)) return invalid({ field: 'head', code: 'invalid' });
  if (repo.state.items.some((pull) => pull.branch === head && pull.state === 'open' && !pull.isFromFork)) {
    return invalid({ code: 'custom', message: 'This branch has a pull request.' });
  }
  return [201, fullPull(repo, repo.addPull(head, { title, body }))];
}

/** It takes the worst case, in which an admin gets past everything but a conflict. Gives null or a reason. */
function tryMerge({ repo, path, body, user }) {
  const pull = repo.item(path.pull_number);
  const isBound = repo.state.access[user] !== 'admin';
  if (pull.head.sha !== body.sha) return 'The head has moved.';
  if (repo.mergeableState(pull) === 'dirty') return 'It has conflicts.';
  if (isBound && repo.state.protection?.linear && body.merge_method === 'merge')
    return 'Merge commits are not allowed.';
  if (repo.state.refusal) return repo.state.refusal;
  repo.merge(pull.number, body.merge_method);
  return null;
}

export const ROUTES = {
  [`GET ${R}`]: ({ repo: { state }, user }) => [
    200,
    {
      name: 'shop',
      owner: userOf('acme'),
      html_url: HOME,
      private: true,
      has_issues: true,
      permissions: { pull: true, push: state.access[user] !== 'read' },
      ...state.settings,
    },
  ],
  [`GET ${R}/collaborators/{username}/permission`]: ({ repo, path }) => {
    const permission = repo.state.access[path.username];
    return permission ? [200, { permission }] : NOT_FOUND;
  },
  // A fork with the same owner passes the filter too.
  [`GET ${R}/pulls`]: ({ repo, query, page }) => {
    const isWanted = ({ branch, state }) =>
      `acme:${branch}` === query.head && ['all', state].includes(query.state ?? 'open');
    return [200, page(repo.state.items.filter(isWanted).toReversed()).map(listedPull)];
  },
  [`POST ${R}/pulls`]: openPull,
  [`GET ${R}/pulls/{pull_number}`]: ({ repo, path }) =>
    repo.item(path.pull_number)?.branch ? [200, fullPull(repo, repo.item(path.pull_number))] : NOT_FOUND,
  [`GET ${R}/pulls/{pull_number}/reviews`]: ({ repo, path, page }) => [200, page(repo.item(path.pull_number).reviews)],
  [`GET ${R}/pulls/{pull_number}/comments`]: ({ repo, path, page }) => [200, page(repo.item(path.pull_number).lines)],
  [`PUT ${R}/pulls/{pull_number}/merge`]: (call) => {
    const message = tryMerge(call);
    return message ? [405, { message }] : [200, { merged: true }];
  },
  [`PUT ${R}/pulls/{pull_number}/merge-async`]: (call) => {
    if (call.isEnterprise) return NOT_FOUND;
    call.repo.item(call.path.pull_number).merging = call;
    const { merge_method, merge_action, sha } = call.body;
    const details = {
      message: 'Begun.',
      uuid: crypto.randomUUID(),
      merge_method,
      merge_action,
      expected_head_sha: sha,
    };
    return [202, { status: 'pending', details }];
  },
  [`GET ${R}/pulls/{pull_number}/merge-async/{uuid}`]: ({ repo, path }) => {
    const message = tryMerge(repo.item(path.pull_number).merging);
    const merged = { status: 'merged', details: { message: 'Done.', sha: repo.tip('main') } };
    return [200, message ? { status: 'failed', details: { message } } : merged];
  },
  [`GET ${R}/issues`]: ({ repo, query, page }) => {
    const isWanted = ({ label, state }) => label?.toLowerCase() === query.labels.toLowerCase() && state === query.state;
    const items = repo.state.items.filter(isWanted);
    return [200, page(query.direction === 'asc' ? items : items.toReversed()).map(issueOf)];
  },
  [`GET ${R}/issues/{issue_number}`]: ({ repo, path }) =>
    repo.item(path.issue_number) ? [200, issueOf(repo.item(path.issue_number))] : NOT_FOUND,
  [`GET ${R}/issues/{issue_number}/comments`]: ({ repo, path, page }) => [
    200,
    page(repo.item(path.issue_number).comments),
  ],
  [`GET ${R}/commits/{ref}/status`]: ({ repo, path, page }) => [
    200,
    { statuses: page(repo.statusesOn(path.ref)).map(({ sha: _, ...status }) => status) },
  ],
  [`GET ${R}/commits/{ref}/check-runs`]: ({ repo, path, page }) => {
    const runs = repo.state.checkRuns.filter(({ head_sha }) => head_sha === path.ref);
    return [200, { check_runs: page(runs).map(({ annotations: _, ...run }) => run) }];
  },
  [`GET ${R}/check-runs/{check_run_id}/annotations`]: ({ repo, path, page }) => [
    200,
    page(repo.state.checkRuns.find(({ id }) => id === Number(path.check_run_id)).annotations),
  ],
  [`GET ${R}/actions/runs`]: ({ repo, page }) => [200, { workflow_runs: page(repo.state.workflowRuns) }],
  [`GET ${R}/rules/branches/{branch}`]: ({ repo, page }) => [200, page(repo.state.rules)],
  [`GET ${R}/branches/{branch}/protection`]: ({ repo: { state }, user }) =>
    state.protection && state.access[user] === 'admin'
      ? [200, { required_linear_history: { enabled: !!state.protection.linear } }]
      : NOT_FOUND,
};
