import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { searchFolders } from './login-environment.ts';

/** Where a package manager keeps each version of Node, and its link to the current one: Homebrew, then snap. */
const VERSIONED: [RegExp, string][] = [
  [/\/Cellar\/([^/]+)\/[^/]+(?=\/bin\/node$)/, '/opt/$1'],
  [/\/snap\/node\/\d+(?=\/bin\/node$)/, '/snap/node/current'],
];

/** The path of this Node that outlasts an upgrade. `process.execPath` has its links resolved, so it does not. */
export function lastingPathOf(node: string): string {
  return (
    VERSIONED.map(([versioned, link]) => node.replace(versioned, link)).find(
      (path) => path !== node && existsSync(path),
    ) ?? node
  );
}

/** The Node to start Muster with. If the one that runs us has been removed since, it is the one on the PATH. */
export function nodeProgram(): string {
  const others = searchFolders({ PATH: process.env.PATH ?? '' }).map((folder) => join(folder, 'node'));
  return [lastingPathOf(process.execPath), ...others].find((path) => existsSync(path)) ?? process.execPath;
}
