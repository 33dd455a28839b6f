import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, onTestFinished } from 'vitest';
import { writeFile } from './files.ts';
import { startSshd } from './sshd.ts';

/** Adds to the rig's config.json as it is now. */
export function reconfigure(rig, more) {
  const path = join(rig.state, 'config.json');
  writeFile(path, JSON.stringify({ ...JSON.parse(readFileSync(path, 'utf8')), ...more }));
}

/** Gives a rig whose sessions are on this machine the host "box". */
export async function addHost(rig) {
  const sshd = await startSshd(rig);
  onTestFinished(() => sshd.cut());
  reconfigure(rig, { hosts: { box: sshd.entry() } });
  return sshd;
}

/** A worker there, once it runs. A host's Claude Code asks about a new clone, and is told to trust it. */
export async function startedOn(rig, host, more = {}) {
  const { agent_name, requests } = await rig.worker({ host, ...more });
  for (const { request_id, options } of requests)
    await rig.ok('respond_to_request', { request_id, option: options.find((option) => option.startsWith('Yes')) });
  await expect.poll(() => rig.status(agent_name), { timeout: 60_000 }).toMatchObject({ status: 'ACTIVE' });
  return rig.status(agent_name);
}
