import { existsSync } from 'node:fs';
import { findOnPath, isOnPath, run } from './commands.mjs';
import { installFromCondaForge, prefixOf } from './conda-forge.mjs';

const OWN_COPY = `${prefixOf('gitea')}/bin/gitea`;

export const HOW_TO_GET_GITEA =
  'To run them, install Homebrew, or micromamba on Linux, and run `npm test` again. Or put a gitea on PATH.';

/** Its path, or null. */
export const findGitea = () => findOnPath('gitea') ?? (existsSync(OWN_COPY) ? OWN_COPY : null);

/** Debian and Ubuntu have no package of it, so the other tests must be able to run without it. */
export function ensureGitea() {
  if (findGitea()) return;
  // It depends on git alone, which the tests have already.
  if (!installFromCondaForge('gitea', ['gitea']) && isOnPath('brew')) run(['brew', 'install', 'gitea']);
  if (findGitea()) return;
  const outcome = process.env.CI ? 'fail, since CI is set' : 'be skipped';
  console.error(
    `Gitea is not installed, so the tests of pull requests that need it will ${outcome}. ${HOW_TO_GET_GITEA}`,
  );
}
