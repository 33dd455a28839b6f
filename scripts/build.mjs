// Bundles the product into dist/. Bundled, a command starts several times faster than from node_modules.
import { chmodSync, existsSync, mkdirSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { build } from 'esbuild';

process.chdir(fileURLToPath(new URL('..', import.meta.url)));
const readJson = (path) => JSON.parse(readFileSync(path, 'utf8'));
const { version, dependencies } = readJson('package.json');

const common = { bundle: true, format: 'esm', metafile: true, legalComments: 'none', logLevel: 'warning' };
const forNode = {
  ...common,
  platform: 'node',
  target: 'node20.19',
  // jsonc-parser's main file loads its parts in a way that cannot be bundled.
  mainFields: ['module', 'main'],
  banner: {
    js: "import { createRequire as requireAt } from 'node:module'; const require = requireAt(import.meta.url);",
  },
  external: Object.keys(dependencies),
  define: { MUSTER_BUILD: JSON.stringify({ version, builtAt: Date.now() }) },
};

// The Markdown parser's build for browsers decodes entities with innerHTML, which the page's policy forbids.
const forPage = { ...common, target: 'es2023', minify: true, conditions: ['worker'] };

/** A chat's frame may load nothing, so its page is one file. */
async function buildChatView() {
  const result = await build({
    ...forPage,
    entryPoints: ['web/chat.tsx', 'web/style.css'],
    outdir: 'dist',
    write: false,
  });
  const [script, style] = ['.js', '.css'].map((end) => result.outputFiles.find(({ path }) => path.endsWith(end)).text);
  // With a script tag after it, this would make the HTML parser miss the script's end.
  const safe = script.replaceAll('<!--', String.raw`<\x21--`);
  const head =
    '<meta charset="utf-8"><meta name="viewport" content="width=device-width, initial-scale=1"><title>Muster</title>';
  writeFileSync(
    'dist/view.html',
    `<!doctype html><html lang="en" class="chat"><head>${head}<style>${style}</style></head><body><script type="module">${safe}</script></body></html>`,
  );
  return result;
}

/** Works out the operations' descriptors now, so that no front end has to. */
const precomputedDescriptors = {
  name: 'precomputed-descriptors',
  setup(bundler) {
    bundler.onLoad({ filter: /operations\/descriptors\.ts$/ }, async ({ path }) => {
      const outfile = join(process.cwd(), 'dist/descriptors.tmp.mjs');
      await build({ ...forNode, entryPoints: [path], outfile });
      const { DESCRIPTORS } = await import(outfile);
      rmSync(outfile);
      return { contents: `export const DESCRIPTORS = ${JSON.stringify(DESCRIPTORS)};` };
    });
  },
};

function licenceNotices(results) {
  const inputs = results.flatMap(({ metafile }) => Object.keys(metafile.inputs));
  const folders = new Set(inputs.flatMap((path) => /^.*node_modules\/(@[^/]+\/)?[^/]+/.exec(path)?.[0] ?? []));
  return [...folders]
    .toSorted((a, b) => a.localeCompare(b))
    .map((folder) => {
      const manifest = readJson(join(folder, 'package.json'));
      const file = readdirSync(folder).find((name) => /^licen[cs]e/i.test(name));
      return `${manifest.name} ${manifest.version}\n\n${file ? readFileSync(join(folder, file), 'utf8') : manifest.license}`;
    });
}

if (existsSync('dist')) rmSync('dist', { recursive: true });
mkdirSync('dist');
const results = await Promise.all([
  build({
    ...forNode,
    entryPoints: { muster: 'src/cli/main.ts' },
    outdir: 'dist',
    splitting: true,
    plugins: [precomputedDescriptors],
  }),
  build({
    ...forNode,
    entryPoints: { daemon: 'src/daemon/main.ts', 'task-parser': 'src/task-files/worker.ts' },
    outdir: 'dist',
    // The dashboard's server is a chunk of its own, read only when it is asked for.
    splitting: true,
    chunkNames: 'daemon-[name]-[hash]',
  }),
  build({
    ...forPage,
    entryPoints: ['web/main.tsx', 'web/style.css', 'web/index.html', 'web/icon.svg'],
    loader: { '.html': 'copy', '.svg': 'copy' },
    outdir: 'dist/web',
    splitting: true,
  }),
  buildChatView(),
  build({
    ...common,
    entryPoints: { bridge: 'bridge/register.ts' },
    outdir: 'dist',
    platform: 'neutral',
    target: 'es2023',
  }),
]);
chmodSync('dist/muster.js', 0o755);
writeFileSync('dist/THIRD-PARTY-LICENSES.txt', licenceNotices(results).join(`\n${'-'.repeat(80)}\n\n`));
