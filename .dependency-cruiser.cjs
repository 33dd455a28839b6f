/** From the front ends down. A folder may import only from its own line and those below it. Type imports count. */
const LAYERS = [
  ['cli'],
  ['mcp'],
  ['daemon'],
  ['doctor'],
  ['client'],
  ['operations'],
  ['engine'],
  ['programs', 'places', 'landing', 'forges', 'tabs', 'task-files', 'store'],
  ['git'],
  ['host'],
  ['ports'],
  ['settings'],
  ['core'],
];
const ADAPTERS = ['programs', 'places', 'landing', 'forges', 'tabs', 'task-files'];

const folders = (names) => `^src/(${names.join('|')})/`;
const forbid = (name, from, to) => ({ name, severity: 'error', from, to });

module.exports = {
  forbidden: [
    ...LAYERS.slice(1).map((layer, index) =>
      forbid(
        `${layer.join('-')}-imports-only-downwards`,
        { path: folders(layer) },
        { path: folders(LAYERS.slice(0, index + 1).flat()) },
      ),
    ),
    forbid('no-cycles', {}, { circular: true }),
    forbid(
      'front-ends-go-through-the-daemon',
      { path: folders(['cli', 'mcp', 'client']) },
      { path: [folders(['store', 'engine', 'daemon']), '^src/host/tmux'] },
    ),
    forbid(
      'the-engine-and-operations-use-only-ports',
      { path: folders(['operations', 'engine']) },
      {
        path: [
          folders([...ADAPTERS, 'git', 'host']),
          '^(node:)?(fs|net|http|child_process|timers)(/|$)|@modelcontextprotocol|commander',
        ],
      },
    ),
    forbid(
      'adapters-stand-apart',
      { path: folders([...ADAPTERS, 'store']) },
      { path: folders([...ADAPTERS, 'store']), pathNot: '^src/$1/' },
    ),
    forbid(
      'only-the-store-knows-sqlite',
      { pathNot: folders(['store']) },
      { path: 'node_modules/libsql|^src/store/database' },
    ),
    forbid('core-and-ports-are-pure', { path: folders(['core', 'ports']) }, { dependencyTypes: ['core'] }),
    forbid(
      'the-page-takes-only-types-and-pure-rules',
      { path: '^web/' },
      { path: '^(src|bridge)/', pathNot: folders(['core']), dependencyTypesNot: ['type-only'] },
    ),
    forbid('the-page-has-no-node', { path: '^web/' }, { dependencyTypes: ['core'] }),
    forbid('nothing-imports-the-page', { pathNot: '^web/' }, { path: '^web/' }),
    forbid('bridge-stands-alone', { path: '^bridge/' }, { pathNot: '^bridge/|^claude-code$' }),
    forbid(
      'only-its-adapter-knows-the-bridge',
      { path: '^src/', pathNot: '^src/programs/claude/' },
      { path: '^bridge/' },
    ),
    forbid('the-adapter-knows-only-the-wire', { path: '^src/' }, { path: '^bridge/', pathNot: '^bridge/wire' }),
  ],
  options: {
    doNotFollow: 'node_modules',
    exclude: '^bridge/\\.types',
    tsPreCompilationDeps: true,
    enhancedResolveOptions: { exportsFields: ['exports'], conditionNames: ['import', 'node', 'default'] },
  },
};
