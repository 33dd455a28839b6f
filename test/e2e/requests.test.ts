import { randomUUID } from 'node:crypto';
import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { bash, failure, say, use, writeFile } from '../support/harness.ts';
import { reusedRig } from './shared-rig.ts';

const reuse = reusedRig();
const plainAgent = (rig) => rig.agent();
const shared = () => reuse(plainAgent);

test('a permission is allowed or denied once, and only with an answer that fits', async () => {
  const rig = await shared();
  const sent = await rig.ask('Agent_1', rig.model.cue(bash('touch one'), bash('touch two'), say('done')));
  const [first] = sent.requests;
  expect(sent).toMatchObject({ state: 'delivered', timed_out: false });
  expect(first).toMatchObject({
    kind: 'permission',
    agent_name: 'Agent_1',
    summary: 'Bash: touch one',
    tool_name: 'Bash',
    tool_input: { command: 'touch one' },
  });
  expect(await rig.call('respond_to_request', { request_id: first.request_id, option: 'Yes' })).toMatchObject(
    failure('ValidationError', /decision/),
  );

  const answers = await Promise.all(
    [1, 2].map(() => rig.call('respond_to_request', { request_id: first.request_id, decision: 'ALLOW' })),
  );
  expect(answers.filter(({ success }) => !success)).toMatchObject([failure('OperationError', /already settled/)]);

  const [second] = (await rig.ok('wait_for_agents')).agents[0].requests;
  await rig.ok('respond_to_request', { request_id: second.request_id, decision: 'deny', reason: 'one is enough' });
  expect(await rig.settled(sent)).toMatchObject([{ response: 'done' }]);
  expect(['one', 'two'].map((name) => existsSync(join(rig.project, name)))).toEqual([true, false]);
  expect(rig.model.toolResults()).toContain('one is enough');
});

test('several requests are open at once, and are answered in any order', async () => {
  const rig = await shared();
  const reads = ['a', 'b'].map((name) => ({
    tool: 'Read',
    input: { file_path: writeFile(join(rig.root, 'outside', name), `content of ${name}`) },
  }));
  const sent = await rig.ask('Agent_1', rig.model.cue({ use: reads }, say('read')));
  await expect.poll(async () => (await rig.status()).requests).toHaveLength(2);
  const { requests } = await rig.status();
  const about = (name) => requests.find(({ tool_input }) => tool_input.file_path.endsWith(name));
  await rig.allow(about('/b'));
  expect((await rig.status()).requests).toEqual([about('/a')]);
  await rig.ok('respond_to_request', { request_id: about('/a').request_id, decision: 'deny' });
  await rig.settled(sent);
  expect(rig.model.toolResults()).toContain('content of b');
  expect(rig.model.toolResults()).not.toContain('content of a');
});

test('a question is data, and its answers reach the model', async () => {
  const rig = await shared();
  const options = ['Postgres', 'SQLite'].map((label) => ({ label, description: `Use ${label}` }));
  const questions = [
    { question: 'Which database?', header: 'Database', options, multiSelect: false },
    { question: 'Which to test on?', header: 'Tests', options, multiSelect: true },
  ];
  const sent = await rig.ask('Agent_1', rig.model.cue(use('AskUserQuestion', { questions })));
  expect(sent.requests).toMatchObject([{ kind: 'question', questions }]);
  const answer = (answers) => rig.call('respond_to_request', { request_id: sent.requests[0].request_id, answers });
  expect(await answer({ 'Which database?': 'SQLite' })).toMatchObject(
    failure('ValidationError', /Which to test on\?" has no answer/),
  );
  expect(await answer({ 'which database?': 'sqlite', Tests: ['Postgres', 'SQLite'] })).toMatchObject({ success: true });
  await rig.settled(sent);
  expect(rig.model.toolResults().replaceAll('\\"', '')).toContain(
    'Which database?=SQLite, Which to test on?=Postgres, SQLite',
  );
});

test('with approvals "person", the command line counts as the user and an MCP client does not', async () => {
  const rig = await shared();
  rig.configure({ approvals: 'person' });
  const sent = await rig.ask('Agent_1', rig.model.cue(bash('touch approved')));
  const [{ request_id }] = sent.requests;
  expect(await rig.call('respond_to_request', { request_id, decision: 'allow' })).toMatchObject(
    failure('SecurityError', /approvals is "person"/),
  );
  expect(await rig.cliJson('respond', request_id, '--decision', 'allow')).toMatchObject({ success: true });
  await rig.settled(sent);
  expect(existsSync(join(rig.project, 'approved'))).toBe(true);
  rig.configure({});
});

test('what is remembered is not asked again, outlasts a stop, saves no setting, and goes with new allowed_tools', async () => {
  const rig = await shared();
  const run = (...steps) => rig.ask('Agent_1', rig.model.cue(...steps));
  const allowAsked = async (step, more) => {
    const sent = await run(step);
    expect(sent.requests).toHaveLength(1);
    await rig.allow(sent.requests[0], more);
    await rig.settled(sent);
  };
  const expectUnasked = async (...steps) =>
    expect(await run(...steps)).toMatchObject({ state: 'answered', requests: [] });
  const odd = (file) => bash(String.raw`sh -c 'echo "(a\) *" > ${file}'`);
  const commands = [bash('touch again'), bash('mkdir -p made && git init -q made'), odd('odd')];
  const read = use('Read', { file_path: writeFile(join(rig.root, 'outside/a'), 'a') });
  const write = () => use('Write', { file_path: join(rig.project, randomUUID()), content: 'new' });

  for (const command of commands) await allowAsked(command, { remember: true });
  await expectUnasked(...commands);
  await allowAsked(read, { remember: true });
  await rig.control('stop');
  await expectUnasked(...commands, read);
  await allowAsked(odd('other'));

  // A remembered edit also spares commands such as touch, so it comes after those.
  await allowAsked(write, { remember: true });
  await rig.control('stop');
  await expectUnasked(write);
  expect([existsSync(join(rig.project, '.claude')), existsSync(join(rig.home, '.claude/settings.json'))]).toEqual([
    false,
    false,
  ]);

  await rig.control('resume', 'Agent_1', { claude_config: { allowed_tools: [] } });
  for (const step of [read, commands[0], write]) await allowAsked(step);
});

// Every later request to the model would carry what this leaves in the conversation.
test('a long request is cut in the status and read whole in pages', async () => {
  const rig = await shared();
  const input = { file_path: join(rig.project, 'big.txt'), content: 'a "line"\n'.repeat(12_000) };
  const [request] = (await rig.ask('Agent_1', rig.model.cue(use('Write', input)))).requests;
  expect(request).toMatchObject({ next_offset: 0, tool_input: { file_path: input.file_path } });
  expect(JSON.stringify(request).length).toBeLessThan(5000);
  let json = '';
  for (let offset = 0; offset !== null;) {
    const page = await rig.ok('read_agent', { agent_name: 'Agent_1', request_id: request.request_id, offset });
    expect(JSON.stringify(page).length).toBeLessThan(50_000);
    json += page.request_json;
    offset = page.next_offset;
  }
  expect(JSON.parse(json).tool_input).toEqual(input);
  await rig.allow(request);
  await rig.ok('wait_for_agents');
  expect(readFileSync(input.file_path, 'utf8')).toBe(input.content);
});

test("a plan is data, and can be sent back or approved; the user's own permission hook decides before anyone is asked", async () => {
  const rig = await reuse();
  const decision = JSON.stringify({
    hookSpecificOutput: { hookEventName: 'PermissionRequest', decision: { behavior: 'deny', message: 'house rule' } },
  });
  const hooks = {
    PermissionRequest: [{ matcher: 'Bash', hooks: [{ type: 'command', command: `echo '${decision}'` }] }],
  };
  writeFile(join(rig.home, '.claude/settings.json'), JSON.stringify({ hooks }));
  await rig.agent({ claude_config: { permission_mode: 'plan' } });
  // Claude Code names the plan's file only after the turn's first tool call.
  const writePlan = ({ history }) =>
    use('Write', { file_path: join(rig.home, /\.claude\/plans\/[\w-]+\.md/.exec(history)[0]), content: '1. Do it' });
  const sent = await rig.ask(
    'Agent_1',
    rig.model.cue(bash('ls'), writePlan, use('ExitPlanMode', {}), use('ExitPlanMode', {}), say('approved')),
  );
  expect(sent.requests).toMatchObject([{ kind: 'plan', plan: '1. Do it' }]);
  await rig.ok('respond_to_request', {
    request_id: sent.requests[0].request_id,
    decision: 'deny',
    reason: 'add a test',
  });
  await rig.allow((await rig.ok('wait_for_agents')).agents[0].requests[0]);
  expect(await rig.settled(sent)).toMatchObject([{ response: 'approved' }]);
  expect(rig.model.toolResults()).toMatch(/add a test[^]*approved your plan/);

  const ruled = await rig.send('Agent_1', rig.model.cue(bash('git init -q never')));
  await expect.poll(() => rig.settled(ruled)).toMatchObject([{ state: 'answered' }]);
  expect(rig.model.toolResults()).toContain('house rule');
  expect((await rig.status()).requests).toEqual([]);
});
