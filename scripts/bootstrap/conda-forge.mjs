import { rmSync } from 'node:fs';
import { fileURLToPath } from 'node:url';
import { isOnPath, run } from './commands.mjs';

export const prefixOf = (name) => fileURLToPath(new URL(`../../.tools/${name}`, import.meta.url));

/** Installs these packages alone, in the checkout. False where there is no micromamba to try it with. */
export function installFromCondaForge(name, packages) {
  if (process.platform !== 'linux' || !isOnPath('micromamba')) return false;
  const prefix = prefixOf(name);
  const options = [
    '--yes',
    '--quiet',
    '--prefix',
    prefix,
    '--override-channels',
    '--channel',
    'conda-forge',
    '--no-deps',
  ];
  // micromamba refuses a folder that an interrupted install has left.
  rmSync(prefix, { recursive: true, force: true });
  if (!run(['micromamba', 'create', ...options, ...packages])) rmSync(prefix, { recursive: true, force: true });
  return true;
}
