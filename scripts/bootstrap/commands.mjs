import { spawnSync } from 'node:child_process';
import { accessSync, constants, statSync } from 'node:fs';
import { delimiter, resolve } from 'node:path';

/** A failure that we expect, shown without a stack. */
export class SetUpError extends Error {
  name = 'SetUpError';
}

export const findOnPath = (program) =>
  (process.env.PATH ?? '')
    .split(delimiter)
    .map((folder) => resolve(folder, program))
    .find(isExecutable);

export const isOnPath = (program) => findOnPath(program) !== undefined;

function isExecutable(path) {
  try {
    accessSync(path, constants.X_OK);
    return statSync(path).isFile();
  } catch {
    return false;
  }
}

export const succeeds = ([program, ...args], options) => spawnSync(program, args, options).status === 0;

/** Shows the command and its output, and returns whether it succeeded. */
export function run(argv, options = {}) {
  console.error(`$ ${argv.join(' ')}`);
  return succeeds(argv, { stdio: 'inherit', ...options });
}

export function runOrFail(argv) {
  if (!isOnPath(argv[0])) throw new SetUpError(`${argv[0]} is not on PATH. Install it and try again.`);
  if (!run(argv)) throw new SetUpError(`\`${argv.join(' ')}\` failed. Fix what it reports above and try again.`);
}
