// Packs dist/ as a Desktop extension and as a Claude Code plugin, into bundle/ or the folder given.
import { execFileSync } from 'node:child_process';
import { createHash } from 'node:crypto';
import { cpSync, mkdirSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join, resolve } from 'node:path';
import { fileURLToPath } from 'node:url';
import { getAllFiles, packExtension } from '@anthropic-ai/mcpb';

const checkout = fileURLToPath(new URL('..', import.meta.url));
const output = resolve(process.argv[2] ?? join(checkout, 'bundle'));
process.chdir(checkout);

/** The optional packages are native modules, each for one system. These go in. */
const NATIVE = /\/(darwin-(arm64|x64)|linux-(arm64|x64)-gnu)$/;

const readJson = (path) => JSON.parse(readFileSync(path, 'utf8'));
const writeJson = (path, value) => writeFileSync(path, `${JSON.stringify(value, null, 2)}\n`);
const setVersion = (path, version) => writeJson(path, { ...readJson(path), version });
const { name, version, engines } = readJson('package.json');

/** node_modules has only this machine's native module, so each comes from the registry, as the lockfile pins it. */
function addDependencies(app, downloads) {
  const wanted = Object.entries(readJson('package-lock.json').packages)
    .filter(([path, { dev, optional }]) => path && !dev && (!optional || NATIVE.test(path)))
    .map(([path, entry]) => ({ ...entry, path, spec: `${path.split('node_modules/').at(-1)}@${entry.version}` }));
  const pack = [
    'pack',
    '--json',
    '--prefer-offline',
    '--pack-destination',
    downloads,
    ...wanted.map(({ spec }) => spec),
  ];
  const packed = JSON.parse(execFileSync('npm', pack, { encoding: 'utf8' }));
  for (const { path, spec, integrity } of wanted) {
    const tarball = join(downloads, packed.find(({ id }) => id === spec).filename);
    const actual = `sha512-${createHash('sha512').update(readFileSync(tarball)).digest('base64')}`;
    if (actual !== integrity)
      throw new Error(`${spec} has the digest ${actual}, but package-lock.json has ${integrity}.`);
    mkdirSync(join(app, path), { recursive: true });
    execFileSync('tar', ['-xzf', tarball, '-C', join(app, path), '--strip-components=1', '--no-same-owner']);
  }
}

/** The launcher, with all that it runs. Returns the build's name, which changes with any of its files. */
function assembleApp(app, downloads) {
  cpSync('packaging/app', app, { recursive: true });
  cpSync('dist', join(app, 'dist'), { recursive: true });
  cpSync('LICENSE', join(app, 'LICENSE'));
  writeJson(join(app, 'package.json'), { name, version, type: 'module' });
  addDependencies(app, downloads);
  const digest = createHash('sha256');
  for (const [path, content] of Object.entries(getAllFiles(app))) digest.update(path).update(content);
  const build = `${version}-${digest.digest('hex').slice(0, 12)}`;
  writeFileSync(join(app, 'build.sh'), `build=${build}\nleast_node=${engines.node.replace('>=', '')}\n`);
  return build;
}

const scratch = mkdtempSync(join(tmpdir(), 'muster-bundle-'));
try {
  const extension = join(scratch, 'extension');
  const build = assembleApp(join(extension, 'app'), scratch);
  cpSync('packaging/extension', extension, { recursive: true });
  setVersion(join(extension, 'manifest.json'), version);
  const mcpb = join(output, 'muster.mcpb');
  if (!(await packExtension({ extensionPath: extension, outputPath: mcpb, silent: true })))
    throw new Error('The extension could not be packed. Try `npx mcpb validate` on its manifest.');

  const marketplace = join(output, 'marketplace');
  const plugin = join(marketplace, 'muster-lead');
  rmSync(marketplace, { recursive: true, force: true });
  cpSync('packaging/marketplace', marketplace, { recursive: true });
  cpSync(join(extension, 'app'), join(plugin, 'app'), { recursive: true });
  // Claude Code updates a plugin only when its version differs.
  setVersion(join(plugin, '.claude-plugin/plugin.json'), build);
  console.log(`For Claude Desktop, open ${mcpb}\nFor Claude Code, add the marketplace ${marketplace}`);
} finally {
  rmSync(scratch, { recursive: true, force: true });
}
