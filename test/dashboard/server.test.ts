import { once } from 'node:events';
import { existsSync, readFileSync, statSync } from 'node:fs';
import { createServer, request } from 'node:http';
import { join } from 'node:path';
import { text } from 'node:stream/consumers';
import { expect, onTestFinished, test } from 'vitest';
import { LIMITS } from '../../src/core/limits.ts';
import { createRig, writeFile } from '../support/harness.ts';

async function served(rig) {
  const { url } = await rig.cliJson('dashboard');
  const { port, hash } = new URL(url);
  const token = hash.replace('#token=', '');
  // fetch would not let a test choose the Host.
  const ask = async (path, headers = {}, body) => {
    const method = body === undefined ? 'GET' : 'POST';
    const [response] = await once(
      request({ host: '127.0.0.1', port, path, method, headers, agent: false }).end(body),
      'response',
    );
    return { status: response.statusCode, headers: response.headers, body: await text(response) };
  };
  return { url, port, token, ask, authorized: { authorization: `Bearer ${token}` } };
}

test('only its own page, with the token, is served', async () => {
  const rig = await createRig();
  const { port, token, ask, authorized } = await served(rig);
  const session = JSON.stringify({ root_path: rig.project });
  const statuses = (headers) =>
    Promise.all(
      [
        ask('/api/events', headers),
        ask('/api/terminal/Agent_1', headers),
        ask('/api/create_session', headers, session),
      ].map(async (reply) => (await reply).status),
    );

  for (const headers of [{}, { authorization: 'Bearer wrong' }])
    expect(await statuses(headers)).toEqual([401, 401, 401]);
  for (const foreign of [
    { host: `example.com:${port}` },
    { origin: 'https://example.com' },
    { origin: 'http://127.0.0.1:1' },
    { origin: 'null' },
  ]) {
    expect(await statuses({ ...authorized, ...foreign })).toEqual([403, 403, 403]);
    expect(await ask('/', foreign)).toMatchObject({ status: 403 });
  }
  expect((await rig.ok('get_session_status')).sessions).toEqual([]);

  const page = await ask('/');
  expect(page.headers['content-security-policy']).toMatch(/^default-src 'none'; script-src 'self';/);
  expect(page.body).not.toContain(token);
  expect(await ask('/daemon.js')).toMatchObject({ status: 404 });
  expect(await ask('/api/create_session', authorized, '{')).toMatchObject({ status: 400 });
  expect(await ask('/api/create_session', { ...authorized, 'content-length': LIMITS.bodyBytes + 1 }, '')).toMatchObject(
    { status: 413 },
  );
  expect(await rig.call('open_dashboard')).toMatchObject({ success: false, error_type: 'ValidationError' });

  const create = async () =>
    JSON.parse((await ask('/api/create_session', { ...authorized, 'muster-call-id': 'again' }, session)).body);
  const { session_id } = await create();
  expect(await create()).toMatchObject({ success: true, session_id });
  const { entries } = await rig.cliJson('audit');
  expect(entries.filter(({ operation }) => operation === 'create_session')).toMatchObject([
    { metadata: { caller: 'dashboard' } },
  ]);
  expect(JSON.stringify(entries)).not.toContain(token);
});

test('the address is private, and is given up on a stop or when its port is taken', async () => {
  const rig = await createRig();
  const saved = join(rig.state, 'dashboard.json');
  await rig.session();
  expect(existsSync(saved)).toBe(false);

  const bin = join(rig.root, 'bin');
  const opened = writeFile(join(rig.root, 'opened'), '');
  for (const name of ['open', 'xdg-open']) writeFile(join(bin, name), `#!/bin/sh\nprintf %s "$*" > ${opened}\n`, 0o755);
  const { stdout } = await rig.cli(['dashboard'], { env: { ...rig.env, PATH: `${bin}:${rig.env.PATH}` } });
  const first = await served(rig);
  const redirect = join(rig.state, 'dashboard.html');
  expect(stdout).toContain(first.url);
  await expect.poll(() => readFileSync(opened, 'utf8')).toBe(redirect);
  expect(readFileSync(redirect, 'utf8')).toContain(first.url);
  expect([saved, redirect].map((path) => statSync(path).mode & 0o777)).toEqual([0o600, 0o600]);

  await rig.cli(['daemon', 'stop']);
  expect([saved, redirect].filter((path) => existsSync(path))).toEqual([]);
  const second = await served(rig);
  expect(await second.ask('/api/events', first.authorized)).toMatchObject({ status: 401 });

  const pid = await rig.daemonPid();
  process.kill(pid, 'SIGKILL');

  const other = createServer();
  onTestFinished(() => void other.close());
  await expect.poll(() => once(other.listen(Number(second.port), '127.0.0.1'), 'listening')).toEqual([]);
  const third = await served(rig);
  expect(third.token).not.toBe(second.token);
  expect(await third.ask('/')).toMatchObject({ status: 200 });
});
