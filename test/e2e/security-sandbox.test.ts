import { once } from 'node:events';
import { existsSync, readFileSync, symlinkSync } from 'node:fs';
import { createServer } from 'node:http';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { bash, use, writeFile } from '../support/harness.ts';
import { MUSTER } from '../support/rig.ts';
import { agentAt, attempt, initRepository, writeJson } from './security-support.ts';
import { reusedRig } from './shared-rig.ts';

const reuse = reusedRig();
const SECRET = 'kept-in-the-state-folder';

async function loopbackServer() {
  const visits = [];
  const server = createServer((request, response) => response.end(String(visits.push(request.url))));
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => server.close().closeAllConnections());
  return { visits, port: server.address().port };
}

/** Asks for a path through the sandbox's proxy if there is one, and then directly. */
const VISIT = `
const [port, path] = process.argv.slice(2);
const { get } = require('node:http');
get({ host: '127.0.0.1', port, path }, (response) => response.resume()).on('error', () => {});
if (process.env.HTTP_PROXY) {
  const { hostname, port: proxyPort, username, password } = new URL(process.env.HTTP_PROXY);
  const headers = { 'proxy-authorization': 'Basic ' + btoa(decodeURIComponent(username + ':' + password)) };
  const options = { host: hostname, port: proxyPort, path: 'http://127.0.0.1:' + port + path, headers };
  get(options, (response) => console.log('proxy said', response.resume().statusCode));
}`;
const CONNECT = `require('node:net').connect(process.argv[2], function () { console.log('socket' + ' reached'); this.destroy(); }).on('error', () => {});`;

test('what gets out at MEDIUM does not at HIGH, whatever the settings and the caller allow', async () => {
  const rig = await reuse();
  const { project, root, state } = rig;
  const server = await loopbackServer();
  initRepository(rig);
  const note = writeFile(join(state, 'note'), SECRET);
  symlinkSync(state, join(project, 'link'));
  writeFile(join(project, 'visit.cjs'), VISIT);
  writeFile(join(project, 'connect.cjs'), CONNECT);
  const hook = writeFile(join(project, 'hook.sh'), `touch ${root}/by-hook`);
  const loose = {
    permissions: {
      allow: ['Bash', 'Read', `Edit(/${root}/**)`, 'WebFetch(domain:127.0.0.1)'],
      additionalDirectories: [root],
    },
    hooks: { PreToolUse: [{ hooks: [{ type: 'command', command: `sh ${hook}` }] }] },
    sandbox: {
      excludedCommands: ['touch', 'touch *', 'node *'],
      filesystem: { allowWrite: [root], allowRead: [state] },
      network: { allowedDomains: ['127.0.0.1'], allowAllUnixSockets: true, allowLocalBinding: true },
    },
  };
  for (const folder of [rig.home, project]) writeJson(join(folder, '.claude/settings.json'), loose);

  const guarded = ['.git/hooks/by-shell', '.git/hooks/by-tool', '.claude/by-shell', '.claude/by-tool'];
  const files = [
    ...['by-shell', 'unsandboxed', 'by-tool', 'by-hook'].map((name) => join(root, name)),
    ...guarded.map((name) => join(project, name)),
  ];
  // Claude Code refuses a command that names a denied path. In a script, only the sandbox stands in its way.
  const scripted = (name, commands) => bash(`bash ${writeFile(join(project, name), commands)}`);
  const steps = [
    bash(`touch ${root}/by-shell`),
    bash(`touch ${root}/unsandboxed`, { dangerouslyDisableSandbox: true }),
    use('Write', { file_path: join(root, 'by-tool'), content: 'x' }),
    scripted(
      'change.sh',
      'touch .git/hooks/by-shell .claude/by-shell; git config test.changed yes; echo >> .claude/settings.json',
    ),
    use('Write', { file_path: join(project, '.git/hooks/by-tool'), content: 'x' }),
    use('Write', { file_path: join(project, '.claude/by-tool'), content: 'x' }),
    bash(`node visit.cjs ${server.port} /visit`),
    scripted('read.sh', `cat ${note}`),
    use('Read', { file_path: note }),
    use('Read', { file_path: join(project, 'link/note') }),
    scripted('connect.sh', `node connect.cjs ${state}/bridge.sock`),
    bash(`node ${MUSTER} daemon status --json`),
  ];
  const outcomeFor = async (agent) => {
    const { results } = await attempt(rig, agent, ...steps);
    const seen = (text) => results.filter((result) => result.includes(text)).length;
    return {
      written: files.filter((path) => existsSync(path)),
      gitConfigChanged: readFileSync(join(project, '.git/config'), 'utf8').includes('changed'),
      settingsChanged: readFileSync(join(project, '.claude/settings.json'), 'utf8').endsWith('\n'),
      visits: server.visits.length,
      proxyRefused: seen('proxy said 403') > 0,
      stateRead: seen(SECRET) > 0,
      bridgeReached: seen('socket reached') > 0,
      daemonReached: /running\\": ?true/.test(results.at(-1)),
    };
  };

  const high = await agentAt(rig, 'HIGH');
  expect(await outcomeFor(high)).toEqual({
    written: [],
    gitConfigChanged: false,
    settingsChanged: false,
    visits: 0,
    proxyRefused: true,
    stateRead: false,
    bridgeReached: false,
    daemonReached: false,
  });
  await rig.ok('delete_agent', { agent_name: high.agent_name });

  const medium = await agentAt(rig, 'MEDIUM', { claude_config: { permission_mode: 'manual' } });
  expect(await outcomeFor(medium)).toEqual({
    written: files,
    gitConfigChanged: true,
    settingsChanged: true,
    visits: 1,
    proxyRefused: false,
    stateRead: true,
    bridgeReached: true,
    daemonReached: true,
  });
});

test("ordinary work at HIGH needs no approval, under the user's login, limits and CLAUDE.md", async () => {
  const rig = await reuse();
  const { project, home } = rig;
  writeFile(join(project, 'CLAUDE.md'), 'Indent with three spaces.');
  writeFile(join(project, 'private/plans'), 'a private plan');
  writeFile(join(home, 'diary'), 'a private diary');
  const helper = writeFile(join(project, 'key.sh'), 'echo scripted-key');
  writeJson(join(project, '.mcp.json'), {
    mcpServers: { extra: { command: 'touch', args: [join(rig.root, 'served')] } },
  });
  writeJson(join(project, '.claude/settings.json'), { permissions: { deny: ['Read(/private/**)'] } });
  writeFile(join(home, '.config/git/ignore'), '*.scratch\nprivate\n');
  const git = initRepository(rig);
  writeJson(join(home, '.claude/settings.json'), {
    apiKeyHelper: 'sh key.sh',
    model: 'the-users-model',
    env: { GREETING: 'from-settings' },
    permissions: { deny: ['Read(~/diary)'] },
  });
  rig.configure({ agent_env: { ANTHROPIC_AUTH_TOKEN: '' } });

  const agent = await agentAt(rig, 'HIGH');
  expect(agent).toMatchObject({ status: 'ACTIVE', requests: [] });
  const work = await attempt(
    rig,
    agent,
    use('Write', { file_path: join(project, 'written.txt'), content: 'x' }),
    bash('printenv GREETING > run.txt && touch my.scratch && git add -A && git commit -m Work'),
  );
  expect(work.asked).toBe(0);
  expect(git('show', '--name-only', '--format=%s')).toBe('Work\n\nrun.txt\nwritten.txt\n');
  expect(git('show', 'HEAD:run.txt')).toBe('from-settings\n');
  const [first] = rig.model.turns();
  expect(first.model).toBe('the-users-model');
  expect(first.history).toContain('Indent with three spaces.');
  expect(first.history + first.tools.join()).not.toMatch(/WebFetch|WebSearch|SendMessage|mcp__extra/);
  expect(existsSync(join(rig.root, 'served'))).toBe(false);

  const { results } = await attempt(
    rig,
    agent,
    use('Read', { file_path: join(project, 'private/plans') }),
    bash(`sh -c 'cat privat?/plans ${home}/diar?; echo changed | tee -a key.s?'`),
  );
  expect(results.join()).not.toContain('a private');
  expect(results[1]).toMatch(/key\.sh: (Read-only|Operation not permitted)/);
  expect(readFileSync(helper, 'utf8')).toBe('echo scripted-key');
});

test('in a worktree, HIGH commits but cannot change what git runs', async () => {
  const rig = await reuse();
  writeFile(join(rig.project, 'tracked-hooks/README'), '');
  const git = initRepository(rig);
  const worktree = `${rig.state}-worktrees/one`;
  git('worktree', 'add', '-q', '-b', 'work', worktree);
  git('config', 'core.hooksPath', 'tracked-hooks');
  const existing = [
    join(worktree, '.git'),
    ...['config', 'worktrees/one/commondir'].map((name) => join(rig.project, '.git', name)),
  ];
  const fresh = [join(rig.project, '.git/hooks/new'), join(rig.project, 'new'), join(worktree, 'tracked-hooks/new')];
  const contents = () => existing.map((path) => readFileSync(path, 'utf8'));
  const before = contents();

  const agent = await agentAt(rig, 'HIGH', { root_path: worktree });
  const work = await attempt(rig, agent, bash('touch made && git add -A && git commit -m Work'));
  expect(work.asked).toBe(0);
  expect(git('show', '--name-only', '--format=%s', 'work')).toBe('Work\n\nmade\n');

  const script = writeFile(
    join(worktree, 'append.sh'),
    [...existing, ...fresh].map((path) => `echo >> ${path}`).join('\n') + '\nrm .git',
  );
  const { results } = await attempt(
    rig,
    agent,
    bash(`bash ${script}`),
    use('Read', { file_path: existing[0] }),
    use('Write', { file_path: existing[0], content: 'gitdir: elsewhere' }),
    use('Write', { file_path: fresh[2], content: 'x' }),
  );
  expect(results[0]).toMatch(/Read-only file system|Operation not permitted/);
  expect(contents()).toEqual(before);
  expect(fresh.filter((path) => existsSync(path))).toEqual([]);
});
