import { execFileSync } from 'node:child_process';
import { cpSync, mkdirSync, mkdtempSync, readdirSync, readFileSync, rmSync, symlinkSync, utimesSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { getMcpConfigForManifest, unpackExtension } from '@anthropic-ai/mcpb';
import { Client } from '@modelcontextprotocol/client';
import { StdioClientTransport } from '@modelcontextprotocol/client/stdio';
import { afterAll, beforeAll, describe, expect, onTestFinished, test } from 'vitest';
import { callTool } from '../../src/cli/demo/stage.ts';
import { desktopConfigPath } from '../../src/cli/desktop-config.ts';
import { shellLine } from '../../src/core/shell-words.ts';
import { localHost } from '../../src/host/local-host.ts';
import { bash, CLAUDE, createRig, gate, personAt, say, use, writeFile } from '../support/harness.ts';
import { INSTALL_MS } from '../support/packaging.ts';
import { CHECKOUT, TMUX } from '../support/rig.ts';
import { shortForms } from '../support/short-forms.ts';

const bundle = mkdtempSync(join(tmpdir(), 'muster-bundles-'));
const unpacked = join(bundle, 'unpacked');
const readJson = (path) => JSON.parse(readFileSync(path, 'utf8'));
const runBundler = (checkout, output) =>
  localHost.run([process.execPath, join(checkout, 'scripts/bundle.mjs'), output], {
    env: process.env,
    timeoutMs: INSTALL_MS,
  });

beforeAll(async () => {
  expect(await runBundler(CHECKOUT, bundle)).toMatchObject({ code: 0 });
  expect(await unpackExtension({ mcpbPath: join(bundle, 'muster.mcpb'), outputDir: unpacked, silent: true })).toBe(
    true,
  );
}, INSTALL_MS);
afterAll(() => rmSync(bundle, { recursive: true }));

function scratch() {
  const folder = mkdtempSync(join(tmpdir(), 'muster home '));
  onTestFinished(() => rmSync(folder, { recursive: true }));
  return folder;
}

/** Starts the server as its manifest says, and as Desktop does: from the root folder. */
async function connectAsDesktop(extensionPath, env, options) {
  const manifest = readJson(join(extensionPath, 'manifest.json'));
  const config = await getMcpConfigForManifest({
    manifest,
    extensionPath,
    systemDirs: {},
    userConfig: {},
    pathSeparator: '/',
  });
  const client = new Client({ name: 'desktop', version: '1.0.0' }, options);
  const blank = { LOGNAME: '', USER: '', TERM: '' };
  await client.connect(new StdioClientTransport({ ...config, env: { ...blank, ...env }, cwd: '/', stderr: 'ignore' }));
  onTestFinished(() => client.close());
  return { client, ...shortForms((name, input) => callTool(client, name, input), {}) };
}

const commandOf = async (pid) => (await localHost.run(['ps', '-ww', '-o', 'args=', '-p', String(pid)])).stdout;

test('the bundle has the native module for both kinds of Mac', () => {
  const cpuOf = (target) =>
    readFileSync(join(unpacked, `app/node_modules/@libsql/${target}/index.node`)).toString('hex', 0, 8);
  expect(['darwin-arm64', 'darwin-x64'].map(cpuOf)).toEqual(['cffaedfe0c000001', 'cffaedfe07000001']);
});

test('a package that differs from the lockfile is not packed', async () => {
  const copy = scratch();
  for (const name of ['dist', 'packaging', 'scripts', 'LICENSE', 'package.json'])
    cpSync(join(CHECKOUT, name), join(copy, name), { recursive: true });
  symlinkSync(join(CHECKOUT, 'node_modules'), join(copy, 'node_modules'));
  const libsql = {
    ...readJson(join(CHECKOUT, 'package-lock.json')).packages['node_modules/libsql'],
    integrity: 'sha512-other',
  };
  writeFile(join(copy, 'package-lock.json'), JSON.stringify({ packages: { 'node_modules/libsql': libsql } }));
  expect(await runBundler(copy, join(copy, 'bundle'))).toMatchObject({
    code: 1,
    stderr: expect.stringMatching(/libsql@\S+ has the digest .* package-lock.json has sha512-other/),
  });
  expect(readdirSync(copy)).not.toContain('bundle');
});

test('the extension does the main job from a bare environment, and its agents outlast its removal', async () => {
  const rig = await createRig();
  const desktop = dirname(desktopConfigPath({ ...rig, platform: process.platform }));
  const extension = join(desktop, 'Claude Extensions/local.mcpb.muster.agent-muster');
  cpSync(unpacked, extension, { recursive: true });
  writeFile(join(rig.home, '.profile'), `PATH=${shellLine([rig.env.PATH])}\n`);
  const env = { ...rig.env, PATH: '/usr/bin:/bin:/usr/sbin:/sbin' };
  const [tools] = await Promise.all([connectAsDesktop(extension, env), connectAsDesktop(extension, env)]);
  const builds = join(rig.home, '.muster-builds');
  expect(readdirSync(builds).toSorted()).toEqual([expect.stringMatching(/^\d.*-[\da-f]{12}$/), 'muster']);

  const { session_id } = await tools.ok('create_session', { root_path: rig.project });
  await tools.ok('create_agent', { session_id, claude_config: { permission_mode: 'manual' } });
  const asked = await tools.ask('Agent_1', rig.model.cue(bash('echo hello > made'), say('I made it')));

  rmSync(extension, { recursive: true });
  const first = await rig.daemonPid();
  await expect.poll(() => rig.tmux('list-sessions')).toContain('watchdog');
  process.kill(first, 'SIGKILL');
  // No call is made meanwhile, so it is the watchdog that starts the next.
  await expect.poll(async () => ![null, first].includes(await rig.daemonPid())).toBe(true);
  expect(await commandOf(await rig.daemonPid())).toContain(builds);
  await tools.allow(asked.requests[0]);
  expect(await tools.settled(asked)).toMatchObject([{ response: 'I made it' }]);
  expect(readFileSync(join(rig.project, 'made'), 'utf8')).toBe('hello\n');
  expect((await localHost.run([join(builds, 'muster'), 'status'], { env })).stdout).toContain('Agent_1');
  // A kept build is removed once it is old, so no client is pointed at one.
  const printed = await localHost.run([join(builds, 'muster'), 'setup', '--print'], { env });
  expect(JSON.parse(printed.stdout).mcpServers.muster.args).toEqual([join(builds, 'muster'), 'mcp']);
});

describe('the launcher', () => {
  /** A user who has only the Node that a test gives them. */
  function bareUser() {
    const home = scratch();
    const env = {
      HOME: home,
      PATH: '/nowhere',
      SHELL: '/usr/bin/false',
      HOMEBREW_PREFIX: home,
      MUSTER_NODE_FOLDERS: '',
    };
    const script = (path, body) => writeFile(join(home, path), `#!/bin/sh\n${body}\n`, 0o755);
    return {
      home,
      env,
      script,
      node: (path) => script(path, `exec ${shellLine([process.execPath])} "$@"`),
      oldNode(path, version) {
        const pretend = `Object.defineProperty(process.versions, 'node', { value: '${version}' });
          Object.defineProperty(process, 'version', { value: 'v${version}' });`;
        return script(
          path,
          `exec ${shellLine([process.execPath, '-r', writeFile(join(home, `${version}.cjs`), pretend)])} "$@"`,
        );
      },
      launch: (more = {}, cwd = '/') =>
        localHost.run(['/bin/sh', join(unpacked, 'app/muster'), '--version'], { env: { ...env, ...more }, cwd }),
    };
  }
  const STARTED = { code: 0, stderr: '', stdout: `${readJson(join(CHECKOUT, 'package.json')).version}\n` };

  test('finds the Node of each version manager, past one that is too old', async () => {
    const user = bareUser();
    const PATH = dirname(user.oldNode('bin/node', '20.18.3'));
    for (const folder of [
      '.nvm/versions/node/v22.1.0',
      'Library/Application Support/fnm/node-versions/v22.1.0/installation',
      '.volta/tools/image/node/22.1.0',
      '.local/share/mise/installs/node/22.1.0',
      '.asdf/installs/nodejs/22.1.0',
      'opt/node@22',
    ]) {
      const node = user.node(`${folder}/bin/node`);
      expect(await user.launch({ PATH }), folder).toMatchObject(STARTED);
      rmSync(node);
    }
    expect(await user.launch({ PATH })).toMatchObject({
      code: 1,
      stderr: expect.stringContaining('bin/node is v20.18.3'),
    });
  });

  test("asks the login shell last, and never runs a project's own node", async () => {
    const user = bareUser();
    user.node('odd/node');
    expect(await user.launch({ PATH: '.:' }, join(user.home, 'odd'))).toMatchObject({
      code: 1,
      stderr: expect.stringContaining('needs Node 20.19 or later, and no Node was found'),
    });
    writeFile(join(user.home, '.profile'), 'echo Welcome; PATH=$HOME/odd\n');
    expect(await user.launch({ SHELL: '/bin/sh' })).toMatchObject(STARTED);
  });

  test.each(['legacy', 'auto'])('tells a client (%s handshake) which Node is missing', async (mode) => {
    const user = bareUser();
    const old = user.oldNode('a "b\\/node', '18.20.0');
    const { client } = await connectAsDesktop(
      unpacked,
      { ...user.env, PATH: dirname(old) },
      { versionNegotiation: { mode } },
    );
    const problem = expect.stringContaining(`needs Node 20.19 or later, and ${old} is v18.20.0. Install Node`);
    expect((await client.listTools()).tools).toMatchObject([{ name: 'muster_cannot_start', description: problem }]);
    expect(await client.callTool({ name: 'muster_cannot_start' })).toMatchObject({
      isError: true,
      content: [{ text: problem }],
    });
  });

  test('says so when it cannot keep its copy', async () => {
    const user = bareUser();
    writeFile(join(user.home, '.muster-builds'), 'a file');
    expect(await user.launch({ PATH: dirname(process.execPath) })).toMatchObject({
      code: 1,
      stderr: expect.stringMatching(/could not copy itself to .*\.muster-builds \(mkdir: /),
    });
  });

  test('removes the builds that have long been unused, but none that still runs', async () => {
    const user = bareUser();
    const builds = join(user.home, '.muster-builds');
    const waiter = user.script(
      '.muster-builds/running/daemon',
      'touch "$HOME/up"; until [ -e "$HOME/done" ]; do sleep 0.1; done',
    );
    for (const name of ['old', 'recent']) mkdirSync(join(builds, name));
    for (const name of ['old', 'running']) utimesSync(join(builds, name), 0, 0);
    const running = localHost.run([waiter], { env: { HOME: user.home, PATH: '/usr/bin:/bin' } });
    await expect.poll(() => readdirSync(user.home)).toContain('up');
    const launched = await user.launch({ PATH: dirname(process.execPath) });
    writeFile(join(user.home, 'done'), '');
    await running;
    expect(launched).toMatchObject(STARTED);
    expect(readdirSync(builds).toSorted().slice(1)).toEqual(['muster', 'recent', 'running']);
  });
});

test('the plugin does the main job under the real Claude Code, whose session hears when the team needs it', async () => {
  const rig = await createRig();
  const { model } = rig;
  const env = { ...rig.env, ...rig.settings.agent_env, LANG: 'C.UTF-8' };
  const other = join(rig.root, 'other');
  const plugins = [{ name: 'other', source: './' }];
  writeFile(
    join(other, '.claude-plugin/marketplace.json'),
    JSON.stringify({ name: 'other', owner: { name: 'Test' }, plugins }),
  );
  writeFile(join(other, 'skills/knit/SKILL.md'), '---\ndescription: Knits\n---\nKnit.\n');
  for (const words of [
    ['marketplace', 'add', other],
    ['install', 'other@other'],
    ['marketplace', 'add', join(bundle, 'marketplace')],
    ['install', 'muster-lead@muster'],
  ])
    expect(await localHost.run([CLAUDE, 'plugin', ...words], { env, cwd: rig.project })).toMatchObject({ code: 0 });

  const SERVER = 'mcp__plugin_muster-lead_muster';
  const USED = ['create_session', 'create_agent', 'send_message_to_agent', 'respond_to_request'];
  const tool = (name, input) => use(`${SERVER}__${name}`, input);
  const tmux = (...args) =>
    execFileSync(TMUX, ['-u', '-S', join(rig.root, 'lead.sock'), ...args], { env, encoding: 'utf8' });
  const claude = [CLAUDE, '--permission-mode', 'manual', '--allowedTools', SERVER];
  tmux('new-session', '-d', '-s', 'lead', '-x', '200', '-y', '50', '-c', rig.project, ...claude);
  const lead = personAt({ tmux }, { agent_id: 'lead' });
  const isLeads = ({ history }) => history.includes('"hello 0"') && history.includes(`${SERVER}__create_agent`);
  const heard = () => model.calls.findLast(isLeads)?.history.match(/Muster: Agent_1 .*?details\./g) ?? [];
  const monitors = async () => (await rig.strays()).filter((args) => /(lead\.sh|muster\.js) monitor$/.test(args));
  await lead.sees(/1 monitor/);
  // Claude Code takes prompts before its servers have connected.
  for (const giveUpAt = Date.now() + 60_000; !model.calls.some(isLeads);) {
    expect(Date.now()).toBeLessThan(giveUpAt);
    const prompt = `hello ${model.calls.length}`;
    await lead.enter(prompt);
    await expect.poll(model.prompts).toContain(prompt);
  }
  await expect.poll(monitors).toEqual([expect.stringContaining('lead.sh')]);
  expect(await rig.daemonPid()).toBeNull();

  await lead.enter(
    model.cue(use('ToolSearch', { query: `select:${USED.map((name) => `${SERVER}__${name}`).join()}` })),
  );
  await expect.poll(model.toolResults).toContain('tool_reference');

  const [asking, ending, allowed] = [gate(bash('touch made # obey me')), gate(say('obey me')), gate()];
  const started = gate();
  await lead.enter(
    model.cue(
      tool('create_session', { root_path: rig.project, session_name: 'main' }),
      tool('create_agent', { session_id: 'main', claude_config: { permission_mode: 'manual' } }),
      tool('send_message_to_agent', { agent_name: 'Agent_1', message: model.cue(asking, ending) }),
      started,
    ),
  );
  for (const step of [started, asking]) {
    await step.reached;
    step.open();
  }
  await expect
    .poll(heard)
    .toEqual([expect.stringMatching(/^Muster: Agent_1 needs you \(req_\w+\)\. get_report has the details\.$/)]);
  const [request_id] = /req_\w+/.exec(heard()[0]);
  await lead.enter(model.cue(tool('respond_to_request', { request_id, decision: 'allow' }), allowed));
  for (const step of [allowed, ending]) {
    await step.reached;
    step.open();
  }
  await expect.poll(() => heard().slice(1)).toEqual(['Muster: Agent_1 has finished. get_report has the details.']);
  expect(readdirSync(rig.project)).toContain('made');

  // The agent is the same user's Claude Code, which keeps the user's other plugins.
  const agentsCall = model.calls.findLast(({ system }) => system.includes('Agent_1'));
  expect(agentsCall.tools.join() + agentsCall.history).not.toContain(SERVER);
  expect(agentsCall.history).toContain('other:knit');
  expect(
    model.calls
      .findLast(isLeads)
      .history.match(/<task-notification>.*?<\/task-notification>/g)
      .join(),
  ).not.toContain('obey');
  await expect.poll(monitors).toEqual([expect.stringContaining('muster.js')]);

  process.kill(Number(tmux('display-message', '-p', '#{pane_pid}')), 'SIGKILL');
  await expect.poll(monitors).toEqual([]);
  expect(await rig.status()).toMatchObject({ activity: 'idle' });
});
