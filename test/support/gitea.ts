// A real Gitea on loopback. `owner` is its admin, Muster acts as `muster`, `writer` may write too, and `outsider` only read.
import { spawn, spawnSync } from 'node:child_process';
import { randomUUID } from 'node:crypto';
import { once } from 'node:events';
import { chownSync, copyFileSync, mkdtempSync, realpathSync, rmSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { afterAll, expect } from 'vitest';
import { findOnPath } from '../../scripts/bootstrap/commands.mjs';
import { findGitea, HOW_TO_GET_GITEA } from '../../scripts/bootstrap/gitea.mjs';
import { unusedPort } from './ports.ts';

const NOBODY = 65_534;
const PASSWORD = 'only-for-tests';
const ACCESS = { muster: 'write', writer: 'write', outsider: 'read' };
/** Muster's token has no more than the docs ask for. */
const MUSTER_SCOPES = ['write:repository', 'read:issue', 'read:organization', 'read:user'];
const VERDICTS = { approval: 'APPROVED', changes_requested: 'REQUEST_CHANGES', comment: 'COMMENT', pending: 'PENDING' };

const configOf = (root, port) => `
WORK_PATH = ${root}
[server]
HTTP_ADDR = 127.0.0.1
HTTP_PORT = ${port}
ROOT_URL = http://127.0.0.1:${port}/
OFFLINE_MODE = true
DISABLE_SSH = true
[database]
DB_TYPE = sqlite3
PATH = ${root}/gitea.db
SQLITE_JOURNAL_MODE = WAL
SQLITE_TIMEOUT = 20000
[security]
INSTALL_LOCK = true
PASSWORD_HASH_ALGO = pbkdf2$1$16
[api]
; Short pages, so that a test of paging needs few items.
MAX_RESPONSE_ITEMS = 5
[oauth2]
ENABLED = false
[actions]
ENABLED = false
[cron.update_checker]
ENABLED = false
[indexer]
ISSUE_INDEXER_TYPE = db
[queue]
TYPE = channel
BATCH_LENGTH = 1
[log]
LEVEL = warn
`;

/**
 * Call it at the top of a file. It gives a function that takes a test's context and gives the file's one Gitea.
 * With none installed, that test is skipped, or under CI fails.
 */
export function useGitea() {
  let started;
  let hasWarned = false;
  afterAll(async () => (await started?.catch(() => null))?.stop());
  return (context) => {
    if (findGitea()) return (started ??= startGitea());
    const lack = `Gitea is not installed, and some tests need it. ${HOW_TO_GET_GITEA}`;
    if (process.env.CI) throw new Error(lack);
    if (!hasWarned) process.stderr.write(`Skipped the tests with Gitea in ${context.task.file.name}. ${lack}\n`);
    hasWarned = true;
    return context.skip(lack);
  };
}

function launch(port) {
  const root = realpathSync(mkdtempSync('/tmp/muster-gitea-'));
  const config = join(root, 'app.ini');
  writeFileSync(config, configOf(root, port));
  // Gitea refuses to run as root.
  const identity = process.getuid() === 0 ? { uid: NOBODY, gid: NOBODY } : {};
  let program = findGitea();
  if (identity.uid) {
    for (const path of [root, config]) chownSync(path, NOBODY, NOBODY);
    const isInReach = spawnSync('/bin/sh', ['-c', 'test -x "$0"', program], { ...identity, cwd: root }).status === 0;
    if (!isInReach) copyFileSync(program, (program = join(root, 'gitea')));
  }
  const env = { HOME: root, TMPDIR: root, USER: 'gitea', PATH: `${dirname(findOnPath('git'))}:/usr/bin:/bin` };
  const child = spawn(program, ['web', '--config', config], { ...identity, cwd: root, env, detached: true });
  const state = { log: '', hasEnded: false };
  for (const stream of [child.stdout, child.stderr]) stream.on('data', (chunk) => (state.log += chunk));
  const ended = once(child, 'close').finally(() => (state.hasEnded = true));
  // The whole group, since it may be in the middle of a git command.
  const kill = () => state.hasEnded || process.kill(-child.pid, 'SIGKILL');
  process.once('exit', kill);
  async function stop() {
    process.off('exit', kill);
    kill();
    await ended;
    rmSync(root, { recursive: true, force: true, maxRetries: 3 });
  }
  return { state, stop };
}

const until = (check) => expect.poll(check, { interval: 25, timeout: 60_000 }).toBeTruthy();

export async function startGitea() {
  const port = await unusedPort();
  const url = `http://127.0.0.1:${port}`;
  const { state, stop } = launch(port);
  const tokens = {};

  async function api(user, route, body) {
    const [method, path] = route.split(' ');
    const authorization = tokens[user] ? `token ${tokens[user]}` : `Basic ${btoa(`${user}:${PASSWORD}`)}`;
    const headers = { authorization, 'content-type': 'application/json' };
    const response = await fetch(`${url}/api/v1${path}`, { method, headers, body: JSON.stringify(body) });
    const text = await response.text();
    const log = response.status >= 500 ? state.log : '';
    if (!response.ok) throw new Error(`Gitea answered ${route} with ${response.status}: ${text}${log}`);
    return text ? JSON.parse(text) : null;
  }

  /** The first user to sign up is the admin. */
  async function addUser(name, scopes = ['all']) {
    const form = { user_name: name, email: `${name}@example.com`, password: PASSWORD, retype: PASSWORD };
    await fetch(`${url}/user/sign_up`, { method: 'POST', body: new URLSearchParams(form), redirect: 'manual' });
    tokens[name] = (await api(name, `POST /users/${name}/tokens`, { name: 'tests', scopes })).sha1;
  }

  try {
    await until(async () => state.hasEnded || (await fetch(`${url}/api/v1/version`)).ok);
    if (state.hasEnded) throw new Error(`Gitea ended as it started:\n${state.log}`);
    for (const name of ['owner', 'writer', 'outsider']) await addUser(name);
    await addUser('muster', MUSTER_SCOPES);
  } catch (error) {
    await stop();
    throw error;
  }

  const server = { url, host: `127.0.0.1:${port}`, tokens, api, addUser, stop };
  return {
    ...server,
    /** The value for `host` in the setting `forges`. */
    entryFor: (user) => ({ type: 'gitea', api_url: `${url}/api/v1`, token_command: `echo ${tokens[user]}` }),
    createRepository: (options) => createRepository(server, options),
  };
}

/** A private repository. Unless it is to be `empty`, its main has one commit. */
async function createRepository({ url, host, tokens, api }, { empty = false, organization = null } = {}) {
  const [owner, name] = [organization ?? 'owner', `repo-${randomUUID().slice(0, 8)}`];
  const call = (user, route, body) => api(user, route.replace(/ |$/, ` /repos/${owner}/${name}`), body);
  const settings = { name, private: true, auto_init: !empty, default_branch: 'main' };
  await api('owner', organization ? `POST /orgs/${owner}/repos` : 'POST /user/repos', settings);
  for (const [user, permission] of Object.entries(organization ? {} : ACCESS)) {
    await call('owner', `PUT /collaborators/${user}`, { permission });
  }
  const labels = {};
  const refAt = async (ref) => (await call('owner', `GET /git/refs/${ref}`).catch(() => []))[0]?.object.sha;
  const tip = (branch) => refAt(`heads/${branch}`);

  return {
    address: { host, owner, name },
    url: `${url}/${owner}/${name}.git`,
    /** With the user's token in it, so that git asks for nothing. */
    cloneUrl: (user = 'muster') => `http://${user}:${tokens[user]}@${host}/${owner}/${name}.git`,
    /** Such as `call('owner', 'GET /pulls/1')`. The path is within the repository. */
    call,
    tip,
    /** Adds a file, on a branch that starts from main if it is new. Gives the commit. */
    async commit(branch, path, content) {
      const where = (await tip(branch)) ? { branch } : { branch: 'main', new_branch: branch };
      return (await call('writer', `POST /contents/${path}`, { ...where, content: btoa(content) })).commit.sha;
    },
    deleteBranch: (branch) => call('writer', `DELETE /branches/${branch}`),
    /** Nobody may push to main after this. `more` takes Gitea's own names for other rules. */
    protect: ({ status = null, approvals = 0, ...more } = {}) =>
      call('owner', 'POST /branch_protections', {
        rule_name: 'main',
        enable_status_check: status !== null,
        status_check_contexts: status === null ? [] : [status],
        required_approvals: approvals,
        ...more,
      }),
    /** `state` is pending, success, failure or error. */
    status: (commit, context, state, { description = '', url: target_url = '' } = {}) =>
      call('writer', `POST /statuses/${commit}`, { context, state, description, target_url }),
    /** `verdict` is a key of VERDICTS, and each line is `{path, line, body}`. Gives the review's id. */
    async review(number, user, verdict, body, lines = []) {
      const comments = lines.map(({ line, ...rest }) => ({ ...rest, new_position: line }));
      return (await call(user, `POST /pulls/${number}/reviews`, { event: VERDICTS[verdict], body, comments })).id;
    },
    dismiss: (number, id) => call('owner', `POST /pulls/${number}/reviews/${id}/dismissals`, { message: '' }),
    comment: (number, user, body) => call(user, `POST /issues/${number}/comments`, { body }),
    /** `method` is merge, squash or rebase. Gitea refuses while it checks a push, so this waits for that to end. */
    async merge(number, method = 'merge') {
      let refusal;
      await until(async () => {
        if ((await call('writer', `GET /pulls/${number}`)).head.sha !== (await refAt(`pull/${number}/head`)))
          return false;
        refusal = await call('writer', `POST /pulls/${number}/merge`, { Do: method }).catch((error) => error);
        return !refusal?.message.includes('try again later');
      });
      if (refusal) throw refusal;
    },
    /** A pull request or an issue. */
    close: (number) => call('writer', `PATCH /issues/${number}`, { state: 'closed' }),
    /** Gives its number. */
    async issue(user, { title, body = '', label = null }) {
      const { number } = await call(user, 'POST /issues', { title, body });
      if (label === null) return number;
      labels[label] ??= await call('owner', 'POST /labels', { name: label, color: '#00aa00' });
      await call('owner', `POST /issues/${number}/labels`, { labels: [labels[label].id] });
      return number;
    },
    /** Oldest first. `state` is open, merged or closed. */
    async pulls() {
      const all = [];
      for (let page = 1, more = [null]; more.length > 0; page += 1) {
        more = await call('owner', `GET /pulls?state=all&sort=oldest&page=${page}`);
        all.push(...more);
      }
      return all
        .toSorted((a, b) => a.number - b.number)
        .map(({ number, title, body, head, merged, state, html_url }) => ({
          number,
          title,
          body,
          url: html_url,
          branch: head.label,
          head: head.sha,
          state: merged ? 'merged' : state,
        }));
    },
  };
}
