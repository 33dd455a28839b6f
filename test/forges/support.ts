import { once } from 'node:events';
import { createServer } from 'node:http';
import { tmpdir } from 'node:os';
import { onTestFinished } from 'vitest';
import { forgesOn } from '../../src/forges/forges.ts';
import { localHost } from '../../src/host/local-host.ts';
import { settingsSchema } from '../../src/settings/settings.ts';

/** A machine whose user has this environment, and which records what it runs. */
export function machineWith(env = {}) {
  const runs = [];
  const run = (argv, options) => (runs.push(argv), localHost.run(argv, options));
  return { runs, home: tmpdir(), host: { run }, login: async () => ({ env: { PATH: '/usr/bin:/bin', ...env } }) };
}

export function settingsWith(forges) {
  const settings = settingsSchema.parse({ forges });
  return { current: () => settings, lastGood: () => settings };
}

export const forgeAt = (address, entry, { machine = machineWith(), limits } = {}) =>
  forgesOn(machine, settingsWith({ [address.host]: entry }), limits)(address);

export const pullOrder = (branch, more = {}) => ({
  branch,
  base: 'main',
  title: `Add ${branch}`,
  body: 'Why.',
  ...more,
});

export const mergeOrder = (head, strategy = 'merge') => ({ head, strategy, title: 'Land it', body: 'Because.' });

export const failureOf = (promise) =>
  promise.then(
    (value) => Promise.reject(new Error(`It did not fail, but gave ${JSON.stringify(value)}`)),
    (error) => error,
  );

/** A server that is no forge, or a broken one. */
export async function serve(handler) {
  const requests = [];
  const server = createServer((request, response) => (requests.push(request), handler(request, response)));
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const stop = () => server.close().closeAllConnections();
  onTestFinished(stop);
  return { url: `http://127.0.0.1:${server.address().port}`, requests, stop };
}
