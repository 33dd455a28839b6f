// What the stand-in's one repository holds, and what people do to it. The calls are those of test/support/gitea.ts.
import { randomBytes } from 'node:crypto';

export const HOST = 'github.example.com';
const STATES = {
  approval: 'APPROVED',
  changes_requested: 'CHANGES_REQUESTED',
  comment: 'COMMENTED',
  pending: 'PENDING',
};

export const userOf = (login) => ({ id: 7, login, type: login.endsWith('[bot]') ? 'Bot' : 'User' });
const newCommit = (files) => ({ sha: randomBytes(20).toString('hex'), files });

export function createRepository() {
  let lastId = 0;
  const stamp = () => ({ id: (lastId += 1), created_at: new Date(lastId * 1000).toISOString() });
  const state = {
    /** Muster's user is an admin, whom GitHub lets past a protection. */
    access: { muster: 'admin', writer: 'write', outsider: 'read' },
    settings: { allow_merge_commit: true, allow_squash_merge: true, allow_rebase_merge: true },
    branches: new Map([['main', newCommit({})]]),
    /** Issues and pull requests, which share their numbers. */
    items: [],
    statuses: [],
    checkRuns: [],
    workflowRuns: [],
    protection: null,
    rules: [],
  };
  const item = (number) => state.items[number - 1];
  const add = (fields) =>
    state.items[state.items.push({ number: state.items.length + 1, state: 'open', comments: [], ...fields }) - 1];
  const statusesOn = (sha) => [
    ...new Map(state.statuses.filter((one) => one.sha === sha).map((one) => [one.context, one])).values(),
  ];

  function mergeableState(pull) {
    const { files } = state.branches.get('main');
    if (Object.entries(pull.head.files).some(([path, content]) => (files[path] ?? content) !== content)) return 'dirty';
    const { status = null, approvals = 0 } = state.protection ?? {};
    const hasStatus =
      status === null || statusesOn(pull.head.sha).some((one) => one.context === status && one.state === 'success');
    return hasStatus && pull.reviews.filter((review) => review.state === 'APPROVED').length >= approvals
      ? 'clean'
      : 'blocked';
  }

  const people = {
    address: { host: HOST, owner: 'acme', name: 'shop' },
    tip: (branch) => state.branches.get(branch).sha,
    commit(branch, path, content) {
      const parent = state.branches.get(branch) ?? state.branches.get('main');
      const head = newCommit({ ...parent.files, [path]: content });
      state.branches.set(branch, head);
      for (const pull of state.items) if (pull.branch === branch && pull.state === 'open') pull.head = head;
      return head.sha;
    },
    deleteBranch: (branch) => state.branches.delete(branch),
    protect: (protection = {}) => (state.protection = protection),
    status: (sha, context, result, { description = null, url = null } = {}) =>
      state.statuses.push({ sha, context, state: result, description, target_url: url }),
    review(number, user, verdict, body, lines = []) {
      const { id, created_at } = stamp();
      const by = { user: userOf(user) };
      item(number).reviews.push({
        id,
        ...by,
        body,
        state: STATES[verdict],
        ...(verdict !== 'pending' && { submitted_at: created_at }),
      });
      item(number).lines.push(...lines.map((line) => ({ ...stamp(), ...by, pull_request_review_id: id, ...line })));
      return id;
    },
    dismiss: (number, id) => (item(number).reviews.find((review) => review.id === id).state = 'DISMISSED'),
    comment: (number, user, body) => item(number).comments.push({ ...stamp(), user: user && userOf(user), body }),
    merge(number, method = 'merge') {
      const landed = newCommit({ ...state.branches.get('main').files, ...item(number).head.files });
      state.branches.set('main', landed);
      Object.assign(item(number), { state: 'closed', landed: landed.sha, method });
    },
    close: (number) => (item(number).state = 'closed'),
    issue: (user, { title, body = null, label = null }) => add({ user, title, body, label }).number,
  };

  const addPull = (branch, more = {}) =>
    add({
      user: 'muster',
      title: '',
      body: null,
      branch,
      head: state.branches.get(branch),
      reviews: [],
      lines: [],
      ...more,
    });

  return { ...people, state, item, addPull, statusesOn, mergeableState };
}
