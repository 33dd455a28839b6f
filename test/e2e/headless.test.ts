import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { PROBE_QUESTION } from '../../src/programs/claude/headless/input.ts';
import { atTerminal } from '../cli/terminal.ts';
import { CHECKOUT } from '../support/files.ts';
import {
  bash,
  createRig,
  failure,
  gate,
  hang,
  isRunning,
  overloaded,
  rigWithAgent,
  say,
  untrustedRig,
  use,
  writeFile,
} from '../support/harness.ts';
import { withRepository } from '../support/repository.ts';
import { teamTool } from '../support/team-calls.ts';
import { agentAt, attempt, writeJson } from './security-support.ts';

const HEADLESS = { headless: true };
const WITH_BASH = { ...HEADLESS, claude_config: { permission_mode: 'manual', allowed_tools: ['Bash'] } };
const killDaemon = async (rig) => process.kill(await rig.daemonPid(), 'SIGKILL');

function logOf(rig, { agent_id }) {
  const folder = join(rig.state, 'agents', agent_id);
  return readFileSync(
    join(
      folder,
      readdirSync(folder).find((name) => name.startsWith('run-')),
      'log',
    ),
    'utf8',
  );
}

/** How many messages Claude Code has got, taken or not. */
const countQueued = (rig, agent) => logOf(rig, agent).split('"state":"queued"').length - 1;

test('text arrives exactly and gets its own reply, and a message can steer or interrupt a turn', async () => {
  const { rig, agent } = await rigWithAgent(
    { fallback: ({ prompt }) => say(`  re: ${prompt.slice(0, 9)}\n`) },
    WITH_BASH,
  );
  expect(agent).toMatchObject({ status: 'ACTIVE', headless: true, attach_command: 'muster attach Agent_1' });
  const texts = ['!ls\t@a \u2028 "\r\n\\ 😀\t', 'a line é\n'.repeat(100_000)];
  for (const text of texts)
    expect(await rig.ask('Agent_1', text)).toMatchObject({ response: `  re: ${text.slice(0, 9)}\n` });
  expect(rig.model.prompts()).toEqual(texts);

  const step = gate(bash('true'));
  const first = await rig.send('Agent_1', rig.model.cue(step));
  await step.reached;
  const [steering, queued] = [
    await rig.send('Agent_1', 'STEER', { when: 'steer' }),
    await rig.send('Agent_1', 'queued'),
  ];
  await expect.poll(() => countQueued(rig, agent)).toBe(4);
  step.open();
  const [one, two, three] = await rig.settled(first, steering, queued);
  expect([one.state, two.response, three.response]).toEqual(['answered', one.response, '  re: queued\n']);

  const pidFile = join(rig.project, 'pid');
  const long = await rig.send('Agent_1', rig.model.cue(bash('echo $$ > pid; exec sleep 300')));
  await expect.poll(() => existsSync(pidFile) && readFileSync(pidFile, 'utf8')).toMatch(/\d\n/);
  expect(await rig.status()).toMatchObject({ activity: 'working', current_tool: 'Bash' });
  const calledOff = await rig.send('Agent_1', 'CALLED OFF', { when: 'steer' });
  expect(await rig.control('interrupt')).toMatchObject({ activity: 'idle' });
  expect(await rig.settled(long, calledOff)).toMatchObject([{ state: 'interrupted' }, { state: 'interrupted' }]);
  await expect.poll(() => isRunning(Number(readFileSync(pidFile, 'utf8')))).toBe(false);
  expect(await rig.ask('Agent_1', 'after')).toMatchObject({ state: 'answered' });
  expect(rig.model.prompts().at(-1)).not.toContain('CALLED OFF');
});

test('an interrupt that follows its message at once ends that turn', async () => {
  const { rig } = await rigWithAgent({ fallback: hang }, HEADLESS);
  for (let round = 0; round < 5; round++) {
    const sent = await rig.send('Agent_1', 'never answered');
    await rig.control('interrupt');
    expect(await rig.settled(sent)).toMatchObject([{ state: 'interrupted' }]);
  }
});

test("permissions, questions, plans and an MCP server's forms are requests, which outlast the daemon", async () => {
  const rig = await createRig();
  const shop = { command: process.execPath, args: [join(CHECKOUT, 'test/support/asking-server.mjs')] };
  await rig.setClaudeState({ mcpServers: { shop } });
  await rig.agent({ ...HEADLESS, claude_config: { permission_mode: 'plan', allowed_tools: ['mcp__shop'] } });
  const asking = (step) =>
    rig.ask(
      'Agent_1',
      rig.model.cue(step, ({ toolResults }) => say(toolResults.join())),
    );
  const answered = async (sent, reply) => {
    await rig.ok('respond_to_request', { request_id: sent.requests[0].request_id, ...reply });
    return (await rig.settled(sent))[0].response;
  };

  expect((await asking(teamTool('list_team'))).response).toContain('Agent_1');
  const plan = await asking(use('ExitPlanMode', {}));
  expect(plan.requests).toMatchObject([{ kind: 'plan' }]);
  await answered(plan, { decision: 'allow' });
  expect((await rig.status()).permission_mode).toBe('manual');

  const options = ['Red', 'Blue'].map((label) => ({ label, description: label }));
  const question = await asking(
    use('AskUserQuestion', { questions: [{ question: 'Which?', header: 'Colour', multiSelect: false, options }] }),
  );
  await killDaemon(rig);
  expect(await answered(question, { option: 'Blue' })).toContain('Blue');

  expect(await answered(await asking(bash('touch a')), { decision: 'deny', reason: 'Not that' })).toContain('Not that');
  await answered(await asking(bash('touch b')), { decision: 'allow', remember: true });
  expect(await asking(bash('touch b'))).toMatchObject({ state: 'answered' });
  expect(readdirSync(rig.project)).toEqual(['b']);

  const requestedSchema = { type: 'object', properties: { copies: { type: 'integer' } } };
  const form = await asking(use('mcp__shop__ask', { message: 'How many?', requestedSchema }));
  await killDaemon(rig);
  expect(await answered(form, { answers: { copies: '2' } })).toMatch(/accept.*copies.{1,4}2/);

  const dropped = await asking(bash('touch c'));
  expect(await rig.control('interrupt')).toMatchObject({ activity: 'idle', requests: [] });
  expect(await rig.settled(dropped)).toMatchObject([{ state: 'interrupted' }]);
});

test('an outage holds it until the model answers, and a budget ends a turn that goes on and on', async () => {
  const { rig } = await rigWithAgent({}, { ...WITH_BASH, budget_usd: 0.05 });
  rig.model.failAll(overloaded);
  expect(await rig.ask('Agent_1', 'first')).toMatchObject({ state: 'failed', error: expect.stringContaining('529') });
  const waiting = await rig.send('Agent_1', 'second');
  await expect.poll(rig.model.prompts).toContain(PROBE_QUESTION);
  expect(await rig.status()).toMatchObject({ held_reason: 'outage', queued_messages: 1 });
  rig.model.failAll(null);
  await expect.poll(async () => (await rig.settled(waiting))[0].state).toBe('answered');
  expect(rig.model.calls.at(-1).history).toContain('The previous turn failed');

  const endless = rig.model.cue(...Array.from({ length: 100 }, () => bash('sleep 0.1')));
  expect(await rig.ask('Agent_1', endless)).toMatchObject({ state: 'interrupted' });
  const { held_reason, cost_usd } = await rig.status();
  expect([held_reason, cost_usd < 0.1]).toEqual(['budget', true]);
  await rig.control('resume', 'Agent_1', { budget_usd: 1 });
  expect(await rig.ask('Agent_1', rig.model.cue(bash('true'), bash('true')))).toMatchObject({ state: 'answered' });
});

test('its budget holds while there is no daemon', async () => {
  const { rig, agent } = await rigWithAgent({}, { ...WITH_BASH, budget_usd: 0.05 });
  const step = gate(bash('true'));
  const sent = await rig.send('Agent_1', rig.model.cue(step, ...Array.from({ length: 100 }, () => bash('true'))));
  await step.reached;
  await rig.cli(['daemon', 'stop']);
  step.open();
  await expect.poll(() => logOf(rig, agent)).toContain('"type":"result"');
  expect(rig.model.calls.length).toBeLessThan(10);
  expect(await rig.settled(sent)).toMatchObject([{ state: 'interrupted' }]);
  expect(await rig.status()).toMatchObject({ held_reason: 'budget' });
});

test('a large message that waits for a stalled agent across two daemons arrives whole and once', async () => {
  const { rig, agent } = await rigWithAgent({}, HEADLESS);
  process.kill(agent.process_id, 'SIGSTOP');
  const text = 'a line\n'.repeat(100_000);
  const sent = await rig.send('Agent_1', text);
  await killDaemon(rig);
  await rig.status();
  process.kill(agent.process_id, 'SIGCONT');
  expect(await rig.settled(sent)).toMatchObject([{ state: 'answered' }]);
  expect(rig.model.prompts()).toEqual([text]);
});

test("a message that the user's hook stops has failed, and a server that nobody approved does not start", async () => {
  const rig = await createRig();
  const command = 'if grep -q FORBIDDEN; then echo Not allowed >&2; exit 2; fi';
  const hooks = { UserPromptSubmit: [{ hooks: [{ type: 'command', command }] }] };
  writeJson(join(rig.home, '.claude/settings.json'), { hooks, enabledMcpjsonServers: ['approved'] });
  const server = (name) => [name, { command: 'touch', args: [join(rig.root, name)] }];
  writeJson(join(rig.project, '.mcp.json'), { mcpServers: Object.fromEntries(['approved', 'unknown'].map(server)) });
  const agent = await rig.agent(WITH_BASH);
  expect(agent.warnings).toEqual([expect.stringContaining('It lacks unknown from .mcp.json')]);
  const stopped = { state: 'failed', error: expect.stringContaining('Not allowed') };
  expect(await rig.ask('Agent_1', 'FORBIDDEN')).toMatchObject(stopped);

  const step = gate(bash('true'));
  const first = await rig.send('Agent_1', rig.model.cue(step));
  await step.reached;
  const steering = await rig.send('Agent_1', 'FORBIDDEN', { when: 'steer' });
  await expect.poll(() => countQueued(rig, agent)).toBe(3);
  step.open();
  expect(await rig.settled(first, steering)).toMatchObject([{ state: 'answered' }, stopped]);
  expect(['approved', 'unknown'].map((name) => existsSync(join(rig.root, name)))).toEqual([true, false]);
});

test('it keeps its conversation and its cost through a crash, a stop, a move into a tab and back', async () => {
  const { rig, agent } = await rigWithAgent({}, HEADLESS);
  await rig.ask('Agent_1', 'remember APPLE');
  const { cost_usd: oneTurn, context_percent } = await rig.status();
  expect([oneTurn > 0, context_percent]).toEqual([true, 0]);
  const step = gate();
  const cutOff = await rig.send('Agent_1', rig.model.cue(step));
  await step.reached;
  expect(await rig.call('control_agent', { agent_name: 'Agent_1', action: 'resume', headless: false })).toMatchObject(
    failure('OperationError', /in a turn/),
  );
  process.kill(agent.process_id, 'SIGKILL');
  expect(await rig.settled(cutOff)).toMatchObject([{ state: 'failed' }]);
  const remembers = async () => {
    expect(await rig.ask('Agent_1', 'and now?')).toMatchObject({ state: 'answered' });
    expect(rig.model.calls.at(-1).history).toContain('APPLE');
  };
  await remembers();
  await rig.control('stop');
  await remembers();
  expect((await rig.status()).cost_usd).toBeCloseTo(3 * oneTurn, 4);

  const inTab = await rig.control('resume', 'Agent_1', { headless: false });
  expect(inTab).toMatchObject({ headless: false, attach_command: expect.stringContaining('tmux') });
  await remembers();
  expect(await rig.cliJson('control', 'Agent_1', 'resume', '--headless')).toMatchObject({ headless: true });
  await remembers();
  expect(await rig.control('compact')).toMatchObject({ conversation_id: agent.conversation_id, warnings: [] });

  await rig.ok('clear_agent_conversation', { agent_name: 'Agent_1', preserve_state: false });
  expect(await rig.ok('start_new_agent_conversation', { agent_name: 'Agent_1' })).toMatchObject({ headless: true });
  await rig.ask('Agent_1', 'afresh');
  expect(rig.model.calls.at(-1).history).not.toContain('APPLE');
});

test('a background task is shown and starts a turn, and no process outlasts the agent', async () => {
  const { rig } = await rigWithAgent({}, WITH_BASH);
  const waits = bash('until [ -e go ]; do sleep 0.05; done', { run_in_background: true });
  await rig.ask('Agent_1', rig.model.cue(waits, bash('(setsid sleep 300 >/dev/null 2>&1 &)')));
  expect(await rig.status()).toMatchObject({ activity: 'idle', background_tasks: [{ type: 'shell' }] });
  writeFile(join(rig.project, 'go'), '');
  await expect
    .poll(async () => (await rig.ok('read_agent', { agent_name: 'Agent_1' })).messages[0])
    .toMatchObject({ source: 'background', state: 'answered' });

  // Claude Code tells a resumed conversation of the task that it lost, in a turn that never asks the model.
  await rig.ask('Agent_1', rig.model.cue(bash('sleep 300', { run_in_background: true })));
  await rig.control('stop');
  await rig.ask('Agent_1', 'and now?');
  const { messages } = await rig.ok('read_agent', { agent_name: 'Agent_1' });
  expect(messages.map(({ response }) => response)).not.toContain('');
  await rig.ok('delete_session', { session_id: 'main', force: true });
  await expect.poll(rig.strays).toEqual([]);
});

test("nothing of an untrusted folder's runs until it is trusted, and one answer holds for all its agents", async () => {
  const rig = withRepository(await untrustedRig());
  const ran = join(rig.root, 'ran');
  const hooks = { SessionStart: [{ hooks: [{ type: 'command', command: `touch ${ran}` }] }] };
  writeJson(join(rig.project, '.claude/settings.json'), { hooks });
  await rig.session({ setup_command: `touch ${ran}` });
  const [refused, asking, other] = [
    await rig.agent(HEADLESS),
    await rig.agent(HEADLESS),
    await rig.agent({ ...HEADLESS, worktree: true }),
  ];
  for (const { requests } of [refused, asking, other])
    expect(requests).toMatchObject([{ kind: 'dialog', text: expect.stringContaining(`${rig.project}\n`) }]);
  const choose = ({ requests: [{ request_id, options }] }, index) =>
    rig.ok('respond_to_request', { request_id, option: options[index] });
  await choose(refused, 1);
  await expect.poll(rig.status).toMatchObject({ status: 'ERROR', error: expect.stringContaining('not trusted') });
  const sent = await rig.send('Agent_3', 'hello');
  await killDaemon(rig);
  expect(existsSync(ran)).toBe(false);

  await choose(asking, 0);
  await expect.poll(async () => (await rig.settled(sent))[0].state).toBe('answered');
  await expect.poll(() => rig.status('Agent_2')).toMatchObject({ status: 'ACTIVE', warnings: [] });
  expect(await rig.control('resume')).toMatchObject({ status: 'ACTIVE', requests: [] });
  expect(existsSync(ran)).toBe(true);
  expect(readFileSync(join(rig.home, '.claude.json'), 'utf8')).not.toContain('"hasTrustDialogAccepted": true');
});

test('with mods off, the error and doctor offer it, and it takes a task to main', async () => {
  const rig = withRepository(await createRig());
  writeJson(join(rig.home, '.claude/settings.json'), { disableAllHooks: true });
  const { session_id } = await rig.session({ auto_merge: true, check_command: 'test -f made' });
  const offer = /headless.*metered apart/s;
  expect(await rig.call('create_agent', { session_id })).toMatchObject(failure('OperationError', offer));
  expect((await rig.cli(['doctor'])).stdout).toMatch(offer);
  await rig.worker({ ...HEADLESS, take_tasks: true });
  await rig.addTasks(rig.task('Make it', 'echo it > made'));
  await expect.poll(rig.statuses).toEqual(['COMPLETE']);
  expect(rig.read('made')).toBe('it\n');
});

test.for(['HIGH', 'MAXIMUM'])("level %s confines it, and leaves it the team's tools", async (level) => {
  const rig = await createRig();
  const outside = join(rig.home, 'outside');
  const { results } = await attempt(
    rig,
    await agentAt(rig, level, HEADLESS),
    use('Write', { file_path: join(rig.project, 'inside'), content: '' }),
    use('Write', { file_path: outside, content: '' }),
    bash(`touch ${outside}`),
    teamTool('list_team'),
  );
  expect([existsSync(join(rig.project, 'inside')), existsSync(outside)]).toEqual([true, false]);
  expect(results[3]).toContain('Agent_1');
});

test('a person watches it live, its words stay text, and it takes no keys', async () => {
  const { rig } = await rigWithAgent({}, WITH_BASH);
  const terminal = atTerminal(rig, ['attach', 'Agent_1']);
  await terminal.sees('said nothing');
  const step = gate(say('All \u001B]0;TITLE\u0007done'));
  await rig.send('Agent_1', `Count ${rig.model.cue(bash('echo seven'), step)}`);
  await terminal.sees(/❯ Count[^]*Bash\(echo seven\)\s+⎿ seven/);
  step.open();
  await terminal.sees('All done');
  expect(terminal.title()).not.toContain('TITLE');
  await killDaemon(rig);
  expect((await rig.ok('read_agent', { agent_name: 'Agent_1', screen: true })).screen).toMatch(/❯ Count[^]*All done/);
  terminal.press('C-c');
  expect(await terminal.exitCode()).toBe(0);
  expect(await rig.call('control_agent', { agent_name: 'Agent_1', action: 'show' })).toMatchObject(
    failure('OperationError', /is headless/),
  );
  expect(await rig.status()).toMatchObject({ activity: 'idle' });
});

test.for(['cut', 'freeze'])('on a host it works on through a %s of the link, and catches up', async (fault) => {
  const { rig } = await rigWithAgent({ remote: true }, WITH_BASH);
  const step = gate(bash('touch made'));
  const sent = await rig.send('Agent_1', rig.model.cue(step, teamTool('list_team'), say('Caught up.')));
  await step.reached;
  rig.sshd[fault]();
  step.open();
  await expect.poll(rig.status).toMatchObject({ status: 'UNKNOWN' });
  await expect.poll(() => existsSync(join(rig.project, 'made'))).toBe(true);
  rig.sshd.restore();
  await expect.poll(async () => (await rig.settled(sent))[0].response).toBe('Caught up.');
  expect(rig.model.prompts()).toHaveLength(1);
  await rig.ok('delete_agent', { agent_name: 'Agent_1' });
  await expect.poll(async () => (await rig.strays()).filter((args) => /^(tail|grep)\b/.test(args))).toEqual([]);
});
