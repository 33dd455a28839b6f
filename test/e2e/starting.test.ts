import { execFileSync } from 'node:child_process';
import { existsSync, mkdirSync, mkdtempSync, readdirSync, readFileSync, rmSync, statSync, symlinkSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { bash, CLAUDE, createRig, failure, isRunning, writeFile } from '../support/harness.ts';
import { TMUX } from '../support/rig.ts';

const WITH_SHELL = { claude_config: { permission_mode: 'manual', allowed_tools: ['Bash'] } };

/** As Claude Desktop starts a server: a bare PATH, and no word of where Claude Code is. */
async function bareRig(rcFile = '') {
  const rig = await createRig({
    settings: { claude_command: undefined },
    env: { PATH: '/usr/bin:/bin', SHELL: '/bin/bash' },
  });
  // The machine's own /etc/profile could put another Claude Code on the PATH.
  writeFile(join(rig.home, '.bash_profile'), `PATH=/usr/bin:/bin\n${rcFile}`);
  return rig;
}

function install(folder) {
  mkdirSync(folder, { recursive: true });
  symlinkSync(CLAUDE, join(folder, 'claude'));
}

async function agentEnvironment(rig) {
  await rig.ask('Agent_1', rig.model.cue(bash('env -0 > env.txt')));
  const entries = readFileSync(join(rig.project, 'env.txt'), 'utf8').split('\0');
  return Object.fromEntries(entries.map((entry) => entry.split(/=(.*)/s, 2)));
}

const commandOf = ({ process_id }) =>
  execFileSync('ps', ['-ww', '-o', 'args=', '-p', `${process_id}`], { encoding: 'utf8' });

test('a Claude Code that is absent gives the places tried; one in ~/.local/bin is found, and has the environment of an rc file that prints, sleeps and reads a key', async () => {
  const rig = await bareRig(
    'echo "PATH=/nowhere Welcome"; sleep 1; read -n 1 key; [ -z "$MUSTER_READING_ENVIRONMENT" ] || read -n 1 key </dev/tty\n' +
      'export PATH="$HOME/tools:$PATH" TWO_LINES="one\ntwo" HTTPS_PROXY=http://127.0.0.1:9 NO_PROXY=127.0.0.1',
  );
  rig.configure({ claude_command: 'claude-under-another-name' });
  await rig.session();
  expect(await rig.call('create_agent', { session_id: 'main' })).toMatchObject(
    failure('OperationError', /\/usr\/bin.*\.local\/bin.*\.nvm.*claude_command/),
  );
  expect(await rig.agents()).toEqual([]);

  rig.configure({ claude_command: undefined });
  install(join(rig.home, '.local/bin'));
  const agent = await rig.agent(WITH_SHELL);
  expect([agent.status, commandOf(agent)]).toEqual(['ACTIVE', expect.stringContaining(join(rig.home, '.local/bin'))]);
  expect(await agentEnvironment(rig)).toMatchObject({
    PATH: expect.stringContaining(`${rig.home}/tools:`),
    TWO_LINES: 'one\ntwo',
    HTTPS_PROXY: 'http://127.0.0.1:9',
  });
});

test('Claude Code is found under nvm, and an rc file that never ends is given up, with a warning', async () => {
  const rig = await bareRig('case $- in *i*) sleep 600;; esac');
  const folder = join(rig.home, '.nvm/versions/node/v22.1.0/bin');
  install(folder);
  const agent = await rig.agent();
  expect(agent).toMatchObject({ status: 'ACTIVE', warnings: [expect.stringContaining('/bin/bash')] });
  expect(commandOf(agent)).toContain(folder);
});

test("the user's tmux config has no effect, and their server is untouched", async () => {
  const rig = await createRig();
  const theirs = (...args) =>
    execFileSync(TMUX, ['-S', join(rig.root, 'theirs.sock'), ...args], { env: rig.env, encoding: 'utf8' });
  theirs('new-session', '-d', '-s', 'work', 'cat');
  writeFile(
    join(rig.home, '.tmux.conf'),
    'set -g base-index 1\nset -g pane-base-index 1\nset -g destroy-unattached on\n',
  );
  const inside = await rig.connect({
    TMUX: `${join(rig.root, 'theirs.sock')},1,0`,
    CLAUDECODE: '1',
    CLAUDE_CODE_CHILD_SESSION: '1',
  });
  await inside.ok('get_session_status');
  const agent = await rig.agent(WITH_SHELL);
  expect(await agentEnvironment(rig)).not.toHaveProperty('TMUX');

  await rig.control('stop');
  expect(await isRunning(agent.process_id)).toBe(false);
  await rig.ask('Agent_1', 'still there?');
  expect(rig.model.calls.at(-1).history).toContain('env.txt');
  const { process_id } = await rig.status();
  await rig.ok('delete_session', { session_id: 'main' });
  expect([await isRunning(process_id), existsSync(join(rig.project, 'env.txt'))]).toEqual([false, true]);
  expect(theirs('list-sessions', '-F', '#{session_name}')).toBe('work\n');
});

test('an API key brings a warning, and its value is in no result, file or process argument', async () => {
  const key = 'sk-ant-api03-made-up-for-this-test-0123456789';
  const rig = await createRig({ env: { ANTHROPIC_API_KEY: key } });
  const agent = await rig.agent();
  expect(agent.warnings).toEqual([expect.stringMatching(/ANTHROPIC_API_KEY.*billed/)]);
  expect(agent.requests[0].text).toContain('Do you want to use this API key?');
  const files = readdirSync(rig.state, { recursive: true }).map((name) => join(rig.state, name));
  const everything = [
    JSON.stringify([agent, await rig.ok('read_agent', { agent_name: 'Agent_1', screen: true })]),
    execFileSync('ps', ['-A', '-ww', '-o', 'args'], { encoding: 'utf8' }),
    ...files
      .filter((path) => statSync(path, { throwIfNoEntry: false })?.isFile())
      .map((path) => readFileSync(path, 'latin1')),
  ];
  expect(everything.filter((text) => text.includes(key.slice(-15)))).toEqual([]);
});

/** A Claude Code that prints an error and exits is quoted, and leaves nothing behind. */
async function failToStart(rig) {
  rig.configure({
    claude_command: writeFile(join(rig.root, 'broken'), '#!/bin/sh\necho "libfoo.so is missing" >&2\nexit 3\n', 0o755),
  });
  await rig.session();
  expect(await rig.call('create_agent', { session_id: 'main', agent_name: 'Agent_1' })).toMatchObject({
    ...failure('OperationError', /code 3[^]*libfoo.so is missing/),
    agent_name: 'Agent_1',
  });
  expect(readdirSync(join(rig.state, 'agents'))).toEqual([]);
  await expect.poll(rig.hasTmuxServer).toBe(false);
}

test("a failed start leaves its name free; the role, the user's own prompt and Claude Code's options all apply, in a folder with an awkward name", async () => {
  const rig = await createRig({ projectName: `it's "a" $(touch ran) #{x} é;` });
  await failToStart(rig);
  rig.configure({ adder_prompt_file: '~/method.md' });
  writeFile(join(rig.home, 'method.md'), '\ufeffMy method for [Agent_Name].\r\nBe [Agent_Name].');
  const claude_config = { model: 'haiku', permission_mode: 'acceptEdits', disallowed_tools: ['WebFetch'] };
  const agent = await rig.agent({
    agent_name: 'Agent_1',
    specialization: '$(parsers)',
    system_prompt_suffix: "Don't `guess`.",
    claude_config,
  });
  expect(agent).toMatchObject({
    status: 'ACTIVE',
    working_directory: rig.project,
    specialization: '$(parsers)',
    memory_mb: expect.any(Number),
  });
  expect(rig.model.calls).toEqual([]);
  await rig.ask('Agent_1', 'hello');
  const [{ system, model, tools }] = rig.model.calls;
  expect(system).toMatch(/My method for Agent_1\.\nBe Agent_1\.[^]*\$\(parsers\)[^]*Don't `guess`\./);
  expect([model, tools.includes('WebFetch'), tools.includes('Bash')]).toEqual([
    expect.stringContaining('haiku'),
    false,
    true,
  ]);
  expect([readdirSync(rig.project), existsSync(join(dirname(rig.project), 'ran'))]).toEqual([[], false]);
});

test('a launch that tmux refuses leaves no file with the environment in it', async () => {
  const folder = mkdtempSync('/tmp/muster-tmux-');
  onTestFinished(() => rmSync(folder, { recursive: true }));
  writeFile(
    join(folder, 'tmux'),
    `#!/bin/sh\ncase "$*" in *new-session*) echo "out of ptys" >&2; exit 1;; esac\nexec '${TMUX}' "$@"\n`,
    0o755,
  );
  const rig = await createRig({ path: [folder] });
  await rig.session();
  expect(await rig.call('create_agent', { session_id: 'main' })).toMatchObject(
    failure('OperationError', /out of ptys/),
  );
  expect(readdirSync(join(rig.state, 'agents'))).toEqual([]);
});
