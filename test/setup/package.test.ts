import { cpSync, existsSync, mkdirSync, mkdtempSync, readdirSync, rmSync, symlinkSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { expect, onTestFinished, test } from 'vitest';
import { localHost } from '../../src/host/local-host.ts';
import { CHECKOUT, CLAUDE, TMUX } from '../support/rig.ts';

/** With an empty cache, a git install first downloads the build's tools. */
const INSTALL_MS = 300_000;

async function run(command, cwd, env) {
  const { code, stdout, stderr } = await localHost.run(command, { cwd, env, timeoutMs: INSTALL_MS });
  expect(code, `${command.join(' ')}\n${stdout}${stderr}`).toBe(0);
  return stdout;
}

/** npm keeps its configuration, which says where its registry and its cache are. */
const npm = (cwd, ...args) => run(['npm', ...args, '--prefer-offline', '--no-audit', '--no-fund'], cwd, process.env);

const git = (cwd, ...args) =>
  run(['git', '-c', 'user.name=Test', '-c', 'user.email=test@example.com', ...args], cwd, { PATH: process.env.PATH });

/** Packing builds, and other tests are running the checkout's dist/, so this works on a copy. */
async function copyWorkingTree() {
  const root = mkdtempSync(join(tmpdir(), 'muster-package-'));
  onTestFinished(() => rmSync(root, { recursive: true, force: true }));
  const source = join(root, 'source');
  const listing = ['git', 'ls-files', '-z', '--cached', '--others', '--exclude-standard', '--exclude=node_modules'];
  for (const file of (await run(listing, CHECKOUT, process.env)).split('\0')) {
    if (file && existsSync(join(CHECKOUT, file))) cpSync(join(CHECKOUT, file), join(source, file), { recursive: true });
  }
  return { root, source };
}

async function demoOf(muster, root) {
  const [home, bin] = [join(root, 'home'), join(root, 'path')];
  for (const folder of [home, bin]) mkdirSync(folder);
  symlinkSync(CLAUDE, join(bin, 'claude'));
  const PATH = [bin, dirname(process.execPath), dirname(TMUX), '/usr/bin', '/bin'].join(':');
  const output = await run([muster, 'demo'], home, { HOME: home, PATH });
  expect(output).toContain(`the real Claude Code (${join(bin, 'claude')})`);
  expect(readdirSync(home)).toEqual([]);
  return output;
}

test('installed globally from npm pack, it runs the demo', { timeout: INSTALL_MS }, async () => {
  const { root, source } = await copyWorkingTree();
  symlinkSync(join(CHECKOUT, 'node_modules'), join(source, 'node_modules'));
  await npm(source, 'pack', '--pack-destination', root);
  rmSync(source, { recursive: true });
  const tarball = readdirSync(root).find((name) => name.endsWith('.tgz'));
  await npm(root, 'install', '--global', '--prefix', join(root, 'global'), join(root, tarball));
  expect(await demoOf(join(root, 'global/bin/muster'), root)).toContain('Nothing was left behind');
});

test('installed globally from a git URL, it builds itself and runs the demo', { timeout: INSTALL_MS }, async () => {
  const { root, source } = await copyWorkingTree();
  await git(source, 'init');
  await git(source, 'add', '--all');
  await git(source, 'commit', '--message', 'The working tree');
  await npm(root, 'install', '--global', '--prefix', join(root, 'global'), `git+${pathToFileURL(source).href}`);
  rmSync(source, { recursive: true });
  expect(await demoOf(join(root, 'global/bin/muster'), root)).toContain('Nothing was left behind');
});
