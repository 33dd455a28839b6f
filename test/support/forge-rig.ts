import { join } from 'node:path';
import { createRig, writeFile } from './harness.ts';
import { withRepository } from './repository.ts';

/** A checkout whose main is on a real Gitea. Git gets its password from a helper, as a user's would. */
export async function rigWithForge(server, options = {}) {
  const forge = await server.createRepository({ empty: true });
  const forges = { [server.host]: server.entryFor('muster') };
  const rig = withRepository(await createRig({ ...options, settings: { forges } }));
  const credentials = writeFile(
    join(rig.root, 'credentials'),
    `http://muster:${server.tokens.muster}@${server.host}\n`,
  );
  rig.git(rig.project, 'config', 'credential.helper', `store --file ${credentials}`);
  rig.git(rig.project, 'remote', 'add', 'origin', forge.url);
  rig.git(rig.project, 'push', '-u', 'origin', 'main');
  return { rig, forge, server, credentials };
}
