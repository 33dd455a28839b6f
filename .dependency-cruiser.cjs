/** From the front ends down. A folder may import only from its own line and those below it. */
const LAYERS = [
  ['cli'],
  ['mcp'],
  ['daemon'],
  ['client'],
  ['operations'],
  ['team'],
  ['programs'],
  ['store', 'tabs', 'git', 'task-files'],
  ['host', 'settings'],
  ['core'],
];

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
    forbid('no-cycles', {}, { circular: true, viaOnly: { dependencyTypesNot: ['type-only'] } }),
    forbid(
      'front-ends-go-through-the-daemon',
      { path: folders(['cli', 'mcp', 'client']) },
      { path: [folders(['store', 'team', 'daemon']), '^src/host/tmux'] },
    ),
    forbid(
      'operations-know-no-transport',
      { path: folders(['operations', 'team']) },
      { path: '^(node:)?(net|http|child_process)$|@modelcontextprotocol|commander' },
    ),
    forbid('programs-know-no-store', { path: folders(['programs']) }, { path: folders(['store']) }),
    forbid(
      'only-the-store-knows-sqlite',
      { pathNot: folders(['store']) },
      { path: 'node_modules/libsql|^src/store/database' },
    ),
    forbid('core-is-pure', { path: folders(['core']) }, { dependencyTypes: ['core'] }),
    forbid(
      'the-page-takes-only-types-and-pure-rules',
      { path: '^web/' },
      { path: '^(src|bridge)/', pathNot: folders(['core']), dependencyTypesNot: ['type-only'] },
    ),
    forbid('the-page-has-no-node', { path: '^web/' }, { dependencyTypes: ['core'] }),
    forbid('nothing-imports-the-page', { pathNot: '^web/' }, { path: '^web/' }),
    forbid('bridge-stands-alone', { path: '^bridge/' }, { pathNot: '^bridge/|^claude-code$' }),
    forbid('daemon-knows-only-the-wire', { path: '^src/' }, { path: '^bridge/', pathNot: '^bridge/wire' }),
  ],
  options: {
    doNotFollow: 'node_modules',
    exclude: '^bridge/\\.types',
    tsPreCompilationDeps: true,
    enhancedResolveOptions: { exportsFields: ['exports'], conditionNames: ['import', 'node', 'default'] },
  },
};
