import { existsSync, rmSync } from 'node:fs';
import { fileURLToPath } from 'node:url';
import { findOnPath, isOnPath, run } from './commands.mjs';

const PREFIX = fileURLToPath(new URL('../../.tools/gitea', import.meta.url));
const OWN_COPY = `${PREFIX}/bin/gitea`;
/** It depends on git alone, which the tests have already. */
const FROM_CONDA_FORGE = [
  'create',
  '--yes',
  '--quiet',
  '--prefix',
  PREFIX,
  '--override-channels',
  '--channel',
  'conda-forge',
  '--no-deps',
  'gitea',
];

export const HOW_TO_GET_GITEA =
  'To run them, install Homebrew, or micromamba on Linux, and run `npm test` again. Or put a gitea on PATH.';

/** Its path, or null. */
export const findGitea = () => findOnPath('gitea') ?? (existsSync(OWN_COPY) ? OWN_COPY : null);

/** Debian and Ubuntu have no package of it, so the other tests must be able to run without it. */
export function ensureGitea() {
  if (findGitea()) return;
  if (process.platform === 'linux' && isOnPath('micromamba')) {
    // micromamba refuses a folder that an interrupted install has left.
    rmSync(PREFIX, { recursive: true, force: true });
    if (!run(['micromamba', ...FROM_CONDA_FORGE])) rmSync(PREFIX, { recursive: true, force: true });
  } else if (isOnPath('brew')) {
    run(['brew', 'install', 'gitea']);
  }
  if (findGitea()) return;
  const outcome = process.env.CI ? 'fail, since CI is set' : 'be skipped';
  console.error(
    `Gitea is not installed, so the tests of pull requests that need it will ${outcome}. ${HOW_TO_GET_GITEA}`,
  );
}
