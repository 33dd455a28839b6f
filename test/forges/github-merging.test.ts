import { expect, test } from 'vitest';
import { withPull } from './github-pull.ts';

test.each([
  [{ mergeable: null, mergeable_state: 'unknown' }, 'unknown', 'still working'],
  [{ mergeable_state: 'behind' }, 'behind', 'merged into this branch'],
  [{ mergeable_state: 'blocked' }, 'blocked', 'rule'],
  [{ mergeable_state: 'not yet invented' }, 'blocked', 'rule'],
  [{ draft: true }, 'blocked', 'draft'],
])('with %j it is %s, and not even an admin merges it', async (shown, readiness, reason) => {
  const { pull, read, merge } = await withPull();
  pull.shown = shown;
  expect(await read()).toMatchObject({ readiness });
  expect(await merge()).toContain(reason);
  expect(pull.state).toBe('open');
});

test.each([
  ['PUT /pulls/{pull_number}/merge-async', false, { bypass_rules: false, merge_action: 'direct_merge' }],
  ['PUT /pulls/{pull_number}/merge', true, {}],
])('%s gets the head and the message, and its refusal is the reason', async (route, isEnterprise, more) => {
  const { pull, state, head, merge, requests } = await withPull({ isEnterprise });
  pull.shown = { mergeable_state: 'unstable' };
  state.refusal = 'Commits must be signed.';
  expect(await merge('squash')).toBe(state.refusal);
  state.refusal = null;
  expect(await merge('squash')).toBeNull();
  const body = { sha: head, merge_method: 'squash', commit_title: 'Land it', commit_message: 'Because.', ...more };
  expect(requests.findLast((request) => request.body)).toMatchObject({ route, body });
});

test.each([
  ['a ruleset', { rules: [{ type: 'merge_queue' }] }],
  ['a classic protection', { protection: { queue: true } }],
])('a merge queue in %s is not jumped', async (_name, arrangement) => {
  const { pull, state, merge } = await withPull();
  Object.assign(state, arrangement);
  expect(await merge()).toContain('has a merge queue');
  expect(pull.state).toBe('open');
});

test('it is not merged while GitHub does not say whether there is a queue, unless it has no such thing', async () => {
  const { state, merge } = await withPull({ isEnterprise: true });
  state.queryAnswer = { errors: [{ message: 'Something went wrong.' }] };
  await expect(merge()).rejects.toThrow('did not say whether it has a merge queue');
  state.queryAnswer = { errors: [{ message: "Field 'isMergeQueueEnabled' doesn't exist on type 'PullRequest'" }] };
  expect(await merge()).toBeNull();
});

const onlyRebase = {
  allowed_merge_methods: ['rebase'],
  required_approving_review_count: 0,
  dismiss_stale_reviews_on_push: false,
  require_code_owner_review: false,
  require_last_push_approval: false,
  required_review_thread_resolution: false,
};

test.each([
  ['nothing', {}, 'muster', 'merge'],
  ['a setting', { settings: { allow_merge_commit: false, allow_squash_merge: false } }, 'muster', 'rebase'],
  ["a ruleset's list", { rules: [{ type: 'pull_request', parameters: onlyRebase }] }, 'muster', 'rebase'],
  ["a ruleset's linear history", { rules: [{ type: 'required_linear_history' }] }, 'muster', 'squash'],
  ["a protection's linear history", { protection: { linear: true } }, 'muster', 'squash'],
  ['a protection that the token cannot read', { protection: { linear: true } }, 'writer', 'squash'],
])('where %s forbids a merge commit, an allowed method is used', async (_name, arrangement, user, method) => {
  const { pull, state, merge } = await withPull({ user });
  Object.assign(state, arrangement);
  expect(await merge('merge')).toBeNull();
  expect(pull.method).toBe(method);
});
