import { mkdirSync, renameSync, rmSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { localHost } from '../../src/host/local-host.ts';
import { Machine } from '../../src/host/machine.ts';

export const CHECKOUT = fileURLToPath(new URL('../..', import.meta.url));
export const MUSTER = join(CHECKOUT, 'dist/muster.js');
export const CLAUDE = join(CHECKOUT, 'node_modules/.bin/claude');
export const TMUX = await new Machine(localHost, '/', { PATH: process.env.PATH }).findProgram('tmux');

export function writeFile(path, content, mode = 0o644) {
  mkdirSync(dirname(path), { recursive: true });
  writeFileSync(path, content, { mode });
  return path;
}

/** For a folder that a running program writes in. `rm -r` alone fails if a file appears before it has finished. */
export function removeAtOnce(folder) {
  const moved = `${folder}-removed`;
  renameSync(folder, moved);
  rmSync(moved, { recursive: true });
}
