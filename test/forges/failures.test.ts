import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { inspect } from 'node:util';
import { describe, expect, onTestFinished, test, vi } from 'vitest';
import { checkInput } from '../../src/core/checked-input.ts';
import { BrokenSettings, RateLimited } from '../../src/core/passing-errors.ts';
import { forgesOn, serverFor } from '../../src/forges/forges.ts';
import { settingsSchema } from '../../src/settings/settings.ts';
import { failureOf, forgeAt, machineWith, serve, settingsWith } from './support.ts';

const TOKEN = 'tok_0123456789abcdef';
const ADDRESS = { host: 'git.example.com', owner: 'acme', name: 'shop' };
const WRITABLE = { private: true, permissions: { push: true } };

const entryAt = (url, more = {}) => ({ type: 'github', api_url: url, token_command: `echo ${TOKEN}`, ...more });
const json =
  (status, body, headers = {}) =>
  (_, response) =>
    response.writeHead(status, { 'content-type': 'application/json', ...headers }).end(JSON.stringify(body));
const page = (status) => (_, response) =>
  response.writeHead(status, { 'content-type': 'text/html' }).end('<h1>Hello</h1>');

function folder() {
  const path = mkdtempSync(join(tmpdir(), 'muster-token-'));
  onTestFinished(() => rmSync(path, { recursive: true }));
  return path;
}

async function secretFailureOf(promise) {
  const error = await failureOf(promise);
  expect(inspect(error, { depth: null, showHidden: true })).not.toContain(TOKEN);
  return error;
}

describe('the setting', () => {
  const entry = entryAt('https://git.example.com/api/v3');

  test('a host with its port comes before the bare host, in any case', () => {
    const forges = { 'Git.Example.com': entry, 'git.example.com:8443': { ...entry, type: 'gitea' } };
    expect(serverFor('GIT.example.com:8443', { forges })).toMatchObject({ type: 'gitea' });
    expect(serverFor('git.example.com:9', { forges })).toMatchObject({ type: 'github' });
    expect(serverFor('constructor', { forges })).toBeNull();
  });

  test.each(['github.com', 'ssh.github.com'])('%s needs no entry, but can have one', (host) => {
    expect(serverFor(host, { forges: {} })).toMatchObject({
      api_url: 'https://api.github.com',
      token_command: ['gh', 'auth', 'token', '--hostname', 'github.com'],
    });
    expect(serverFor(host, { forges: { 'github.com': entry } })).toMatchObject(entry);
  });

  test('an unknown host is told the known ones, or that the file is broken', async () => {
    const settings = settingsWith({ 'code.example.com': entry });
    const forge = forgesOn(machineWith(), settings)(ADDRESS);
    await expect(forge.verify()).rejects.toThrow('no forge at git.example.com, only at github.com, code.example.com.');
    settings.current = () => {
      throw new BrokenSettings('It is broken.');
    };
    await expect(forge.verify()).rejects.toThrow(BrokenSettings);
  });

  test('a changed entry applies from the next call', async () => {
    const [old, next] = [await serve(json(404, {})), await serve(json(200, WRITABLE))];
    const settings = settingsWith({ [ADDRESS.host]: entryAt(old.url) });
    const forge = forgesOn(machineWith(), settings)(ADDRESS);
    await expect(forge.verify()).rejects.toThrow('does not exist');
    Object.assign(settings, settingsWith({ [ADDRESS.host]: entryAt(`${next.url}/`) }));
    expect(await forge.verify()).toContain('may write');
    expect(next.requests[0].url).toBe('/repos/acme/shop');
  });

  test.each([
    [{ api_url: `https://me:${TOKEN}@git.example.com` }, 'api_url: give an http or https URL'],
    [{ api_url: 'git.example.com' }, 'api_url: give an http or https URL'],
    [{ token_command: [] }, 'token_command'],
    [{ token_command: ['echo', TOKEN, 1] }, 'token_command: give a command'],
    [{ token: TOKEN }, 'Unknown key'],
    [{ type: 'gitlab' }, 'one of github, gitea'],
  ])('%j is refused', async (wrong, message) => {
    const check = async () => checkInput(settingsSchema, { forges: { [ADDRESS.host]: { ...entry, ...wrong } } });
    expect((await secretFailureOf(check())).message).toContain(message);
  });
});

describe('the token', () => {
  test.each([
    [`echo ${TOKEN}; echo ${TOKEN} >&2; exit 3`, 'failed with exit code 3'],
    [`echo "Your token: ${TOKEN}"`, 'printed something other than one token'],
    ['true', 'printed nothing'],
    [['no-such-program-here'], 'names a program that is not installed'],
    [`echo ${TOKEN}; sleep 60`, 'did not finish'],
  ])('%j gives none, and nothing is sent', async (token_command, message) => {
    const { url, requests } = await serve(json(200, WRITABLE));
    const limits = { requestMs: 30_000, tokenMs: message === 'did not finish' ? 100 : 30_000 };
    const error = await secretFailureOf(forgeAt(ADDRESS, entryAt(url, { token_command }), { limits }).verify());
    expect(error.message).toContain(
      `There is no token for git.example.com: forges["git.example.com"].token_command in config.json ${message}`,
    );
    expect(requests).toEqual([]);
  });

  test('without a login to gh, github.com says how to get one', async () => {
    const machine = { ...machineWith(), host: { run: async () => ({ code: 1, stdout: '', timedOut: false }) } };
    const forge = forgesOn(machine, settingsWith({}))({ ...ADDRESS, host: 'github.com' });
    await expect(forge.verify()).rejects.toThrow(/no token for github.com: .*gh auth login/);
  });

  test("it is asked for once, in the user's environment, and is in no process's arguments", async () => {
    const { url, requests } = await serve(json(200, WRITABLE));
    const machine = machineWith({ PREFIX: 'my_' });
    const forge = forgeAt(ADDRESS, entryAt(url, { token_command: `echo "$PREFIX"${TOKEN} # a note` }), { machine });
    await Promise.all([forge.verify(), forge.verify()]);
    expect(machine.runs).toEqual([['/bin/sh']]);
    expect(new Set(requests.map(({ headers }) => headers.authorization))).toEqual(new Set([`token my_${TOKEN}`]));
  });

  test('one that is rejected is asked for again', async () => {
    const file = join(folder(), 'token');
    let valid = 'first-token';
    const { url } = await serve((request, response) =>
      (request.headers.authorization === `token ${valid}` ? json(200, WRITABLE) : json(401, {}))(request, response),
    );
    const forge = forgeAt(ADDRESS, entryAt(url, { token_command: ['cat', file] }));
    writeFileSync(file, valid);
    await forge.verify();
    writeFileSync(file, (valid = 'second-token'));
    expect(await forge.verify()).toContain('may write');
    valid = 'third-token';
    await expect(forge.verify()).rejects.toThrow(/rejected the token.*Make a new token/);
    writeFileSync(file, valid);
    expect(await forge.verify()).toContain('may write');
  });

  test('it follows a redirect within the forge, and none to another origin', async () => {
    const elsewhere = await serve(json(200, WRITABLE));
    let location = '/repositories/7';
    const { url } = await serve((request, response) =>
      (request.url.startsWith('/repos/') ? json(301, {}, { location }) : json(200, WRITABLE))(request, response),
    );
    const forge = forgeAt(ADDRESS, entryAt(url));
    expect(await forge.verify()).toContain('may write');
    location = `${elsewhere.url}/repositories/7`;
    await expect(forge.verify()).rejects.toThrow(`redirects to ${elsewhere.url}`);
    expect(elsewhere.requests).toEqual([]);
  });
});

describe('a forge that does not serve', () => {
  const cutShort = (_, response) =>
    response
      .writeHead(200, { 'content-type': 'application/json', 'content-length': 99 })
      .write('{', () => response.destroy());

  test.each([
    [
      'no repository',
      json(404, { message: 'Not Found' }),
      /acme\/shop on git.example.com does not exist, or the token may not see it/,
    ],
    [
      'a refusal that echoes the token',
      json(403, { message: `Not for ${TOKEN}` }),
      /not allowed .*\(Not for \[token]\).*scope repo/,
    ],
    ['another refusal', json(400, { message: 'Bad', errors: [{ message: TOKEN }] }), /with 400 \(Bad: \[token]\)/],
    ['an archive', json(200, { ...WRITABLE, archived: true }), /is archived/],
    ['too few scopes', json(200, WRITABLE, { 'x-oauth-scopes': 'gist, public_repo' }), /scopes \(gist, public_repo\)/],
    ['an error of its own', json(500, { message: TOKEN }), /is failing: .* answered 500/],
    ["a proxy's error", page(502), /is failing: .* answered 502/],
    ['a web page', page(200), /answered 200 with a web page.*api_url.*\/api\/v3/],
    ["a proxy's login page", page(401), /answered 401 with a web page/],
    ['another API', json(200, { permissions: TOKEN }), /cannot read \(permissions: /],
    ['a reply that breaks off', cutShort, /cannot be reached/],
    ['a redirect to itself', json(307, {}, { location: '/again' }), /redirects without end/],
  ])('%s', async (_name, handler, message) => {
    const { url } = await serve(handler);
    expect((await secretFailureOf(forgeAt(ADDRESS, entryAt(url)).verify())).message).toMatch(message);
  });

  test('one that is down', async () => {
    const { url, stop } = await serve(() => {});
    stop();
    const error = await secretFailureOf(forgeAt(ADDRESS, entryAt(url)).verify());
    expect(error.message).toMatch(/cannot be reached \(.*ECONNREFUSED.*may be down/);
  });

  test.each([
    ['before its headers', () => {}],
    ['within its body', (_, response) => response.writeHead(200).write('{')],
  ])('one that hangs %s', async (_name, handler) => {
    const { url } = await serve(handler);
    const forge = forgeAt(ADDRESS, entryAt(url), { limits: { requestMs: 100, tokenMs: 30_000 } });
    expect(await secretFailureOf(forge.verify())).toMatchObject({
      type: 'TimeoutError',
      message: expect.stringContaining('did not answer'),
    });
  });
});

describe('a rate limit', () => {
  const NOW = Date.parse('2030-01-01T12:00:00Z');
  /** The forge's clock is an hour behind. */
  const usedUp = {
    date: 'Tue, 01 Jan 2030 11:00:00 GMT',
    'x-ratelimit-remaining': '0',
    'x-ratelimit-reset': (NOW - 3_000_000) / 1000,
  };
  const SECONDARY = json(403, { message: 'You have exceeded a secondary rate limit.' });

  async function limitedBy(first) {
    vi.useFakeTimers({ toFake: ['Date'], now: NOW });
    onTestFinished(() => vi.useRealTimers());
    const state = { handler: first };
    const { url, requests } = await serve((request, response) => state.handler(request, response));
    const forges = forgesOn(machineWith(), settingsWith({ [ADDRESS.host]: entryAt(url) }));
    return { state, requests, forge: forges(ADDRESS), sibling: forges({ ...ADDRESS, name: 'other' }) };
  }

  test.each([
    ['the hourly one', json(403, { message: 'API rate limit exceeded' }, usedUp), 600, 'used up'],
    ['the last request that it allows', json(200, WRITABLE, usedUp), 600, 'used up'],
    ['a secondary one with a time', json(403, {}, { 'retry-after': '30' }), 30, 'secondary'],
    ['a secondary one without', SECONDARY, 60, 'secondary'],
    ["a proxy's", page(429), 60, 'too many requests'],
  ])('%s stops all requests to that forge until it is over', async (_name, handler, seconds, words) => {
    const { state, requests, forge, sibling } = await limitedBy(handler);
    const error = await failureOf(forge.verify());
    expect(error).toBeInstanceOf(RateLimited);
    expect(error).toMatchObject({ until: NOW + seconds * 1000, message: expect.stringContaining(words) });
    state.handler = json(200, WRITABLE);
    vi.setSystemTime(error.until - 1);
    await expect(sibling.readPull(1)).rejects.toMatchObject({ until: error.until });
    expect(requests).toHaveLength(1);
    vi.setSystemTime(error.until);
    expect(await forge.verify()).toContain('may write');
  });

  test('one that goes on is given longer each time', async () => {
    const { forge } = await limitedBy(SECONDARY);
    for (const seconds of [60, 120, 240]) {
      const { until } = await failureOf(forge.verify());
      expect(until - Date.now()).toBe(seconds * 1000);
      vi.setSystemTime(until);
    }
  });
});
