import { mkdtempSync, readFileSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join, resolve } from 'node:path';
import { run, runOrFail, SetUpError, succeeds } from './commands.mjs';

/** The only packages whose install scripts we run, each with the command that shows it works. */
const NATIVE_TOOLS = [
  { name: '@anthropic-ai/claude-code', command: 'claude' },
  { name: 'esbuild', command: 'esbuild' },
];
const VERSION_TIMEOUT_MS = 60_000;

export function ensureNpmPackages() {
  // A tool that stays broken in a matching tree lacks its binary, as when node_modules came from another platform.
  if (matchesLockfile() && repairTools().length === 0) return;
  // Without scripts, `prepare` does not build ahead of our own build, whatever the user's npm settings are.
  runOrFail(['npm', 'ci', '--include=dev', '--include=optional', '--ignore-scripts', '--no-audit', '--no-fund']);
  const [broken] = repairTools();
  if (broken) {
    throw new SetUpError(
      `${broken.name} is installed but does not run. To see why, run:\n  node_modules/.bin/${broken.command} --version`,
    );
  }
}

function matchesLockfile() {
  const locked = readJson('package-lock.json')?.packages;
  // npm writes this record last, so an interrupted install has none.
  const installed = readJson('node_modules/.package-lock.json')?.packages;
  if (!locked || !installed) return false;
  const isAsLocked = ([path, { version, integrity, optional }]) =>
    path in installed
      ? installed[path].integrity === integrity && readJson(join(path, 'package.json'))?.version === version
      : path === '' || optional;
  return Object.entries(locked).every(isAsLocked) && Object.keys(installed).every((path) => path in locked);
}

function readJson(path) {
  try {
    return JSON.parse(readFileSync(path, 'utf8'));
  } catch {
    return undefined;
  }
}

/** Returns the tools that are still broken afterwards. */
function repairTools() {
  const broken = NATIVE_TOOLS.filter(isBroken);
  if (broken.length > 0) run(['npm', 'rebuild', '--ignore-scripts=false', ...broken.map(({ name }) => name)]);
  return broken.filter(isBroken);
}

/** Runs the tool away from the user's own settings and credentials. */
function isBroken({ command }) {
  const home = mkdtempSync(join(tmpdir(), 'muster-set-up-'));
  try {
    const env = { HOME: home, TMPDIR: home, PATH: `${dirname(process.execPath)}:/usr/bin:/bin` };
    const options = { cwd: home, env, stdio: 'ignore', timeout: VERSION_TIMEOUT_MS };
    return !succeeds([resolve('node_modules/.bin', command), '--version'], options);
  } finally {
    rmSync(home, { recursive: true, force: true });
  }
}
