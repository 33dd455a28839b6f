import { cpSync, existsSync, mkdirSync, mkdtempSync, readdirSync, rmSync, symlinkSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { expect, onTestFinished } from 'vitest';
import { localHost } from '../../src/host/local-host.ts';
import { findMarked } from '../../src/host/processes.ts';
import { CHECKOUT, CLAUDE, TMUX } from './rig.ts';

/** With an empty cache, a git install first downloads the build's tools. */
export const INSTALL_MS = 300_000;

async function run(command, cwd, env) {
  const { code, stdout, stderr } = await localHost.run(command, { cwd, env, timeoutMs: INSTALL_MS });
  expect(code, `${command.join(' ')}\n${stdout}${stderr}`).toBe(0);
  return stdout;
}

/** npm keeps its configuration, which says where its registry and its cache are. */
export const npm = (cwd, ...args) =>
  run(['npm', ...args, '--prefer-offline', '--no-audit', '--no-fund'], cwd, process.env);

export const git = (cwd, ...args) =>
  run(['git', '-c', 'user.name=Test', '-c', 'user.email=test@example.com', ...args], cwd, { PATH: process.env.PATH });

/** Packing builds, and other tests are running the checkout's dist/, so this works on a copy. */
export async function copyWorkingTree() {
  const root = mkdtempSync(join(tmpdir(), 'muster-package-'));
  onTestFinished(() => rmSync(root, { recursive: true, force: true }));
  const source = join(root, 'source');
  const listing = ['git', 'ls-files', '-z', '--cached', '--others', '--exclude-standard', '--exclude=node_modules'];
  for (const file of (await run(listing, CHECKOUT, process.env)).split('\0')) {
    if (file && existsSync(join(CHECKOUT, file))) cpSync(join(CHECKOUT, file), join(source, file), { recursive: true });
  }
  return { root, source };
}

/** What the demo prints. It must succeed without a complaint, and leave no file or process. */
export async function demoOf(muster, root) {
  const folders = ['home', 'project', 'temp'].map((name) => join(root, name));
  const [home, project, temp] = folders;
  const bin = join(root, 'path');
  for (const folder of [...folders, bin]) mkdirSync(folder);
  symlinkSync(CLAUDE, join(bin, 'claude'));
  const PATH = [bin, dirname(process.execPath), dirname(TMUX), '/usr/bin', '/bin'].join(':');
  const env = { HOME: home, PATH, TMPDIR: temp, XDG_RUNTIME_DIR: temp };
  const { code, stdout, stderr } = await localHost.run([muster, 'demo'], { cwd: project, env, timeoutMs: INSTALL_MS });
  expect({ code, stderr }, stdout).toEqual({ code: 0, stderr: '' });
  expect(stdout).toContain(`the real Claude Code (${join(bin, 'claude')})`);
  const [, stage] = /demo, in (\S+)\/project/.exec(stdout);
  expect(await findMarked(localHost, 'MUSTER_THROWAWAY', stage)).toEqual([]);
  expect(existsSync(stage)).toBe(false);
  expect(folders.flatMap((folder) => readdirSync(folder))).toEqual([]);
  return stdout;
}
