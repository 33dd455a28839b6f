import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { sharedRig } from '../e2e/shared-rig.ts';
import { bash, createRig, failure, gate, say, use, writeFile } from '../support/harness.ts';
import { complaint, printed } from './terminal.ts';

const rigWithAgent = sharedRig((rig) => rig.agent());

test('every tool has a command that says what happened and what comes next', async () => {
  const rig = await createRig();
  const muster = (...args) => printed(rig, ...args);
  expect(await muster('status')).toBe('There are no sessions.\nNext: muster session create <folder>\n');
  expect(await muster('session', 'create', '.', 'shop')).toContain(`✓ Session shop is in ${rig.project},`);
  expect(await muster('create', 'shop', '--permission-mode', 'manual', '--model', 'haiku')).toContain(
    '✓ Agent_1: idle',
  );

  const asked = await muster('send', 'Agent_1', rig.model.cue(bash('touch made'), say('Made it.')), '--wait');
  expect(asked).toContain('? Agent_1 wants to use Bash\n    command: touch made\n');
  expect(rig.model.calls[0].model).toContain('haiku');
  const [, head, row] = (await muster('status')).split('\n');
  expect(row.indexOf('needs input')).toBe(head.indexOf('STATE'));
  expect(row.indexOf('Bash touch made')).toBe(head.indexOf('LATEST'));
  expect(await complaint(rig, 'delete', 'Agent_1')).toMatch(/`muster wait`, or pass --force/);

  const [request] = /req_\w+/.exec(asked);
  const [message] = /msg_\w+/.exec(asked);
  expect(await muster('read', 'Agent_1', '--request-id', request)).toContain('command: touch made');
  expect(await muster('respond', request, 'allow')).toContain("✓ Answered Agent_1's permission request");
  expect(await muster('wait', '--message-ids', message)).toMatch(/^Agent_1 answered .*\n.*\n {2}Made it\.\n/);
  expect(existsSync(join(rig.project, 'made'))).toBe(true);
  expect(await muster('read', 'Agent_1')).toContain(`answered ${message}`);
  expect(await muster('read', 'Agent_1', message)).toBe('Made it.\n');
  expect(await muster('read', 'Agent_1', '--screen')).toContain('❯');

  expect(await muster('control', 'Agent_1', 'stop')).toBe('✓ Agent_1: stopped\n');
  expect(await complaint(rig, 'attach', 'Agent_1')).toContain('`muster control Agent_1 resume`');
  expect(await muster('clear', 'Agent_1')).toContain('cleared, with its state saved');
  expect(await complaint(rig, 'send', 'Agent_1', 'hello')).toContain('`muster new-conversation`');
  expect(await muster('new-conversation', 'Agent_1', '--no-restore-context')).toContain('without its earlier context');
  expect(await muster('delete', 'Agent_1')).toBe('✓ Deleted Agent_1\n');
  expect(await muster('session', 'delete', 'shop')).toContain(`${rig.project} is as they left it`);
});

test('tasks are added by their titles, and an agent that takes them is pointed to the board', async () => {
  const rig = await createRig();
  const { session_id } = await rig.session();
  expect(await printed(rig, 'create', 'main', '--take-tasks')).toContain(
    `Next: muster tasks add ${session_id} --tasks`,
  );
  const added = await printed(rig, 'tasks', 'add', session_id, '--tasks', 'Add search', '[bug] Fix the login');
  expect(added).toMatch(
    /TASK_1 +in progress .*Add search\nTASK_2 .*Fix the login\nAs added: 2 not started, with 2 ready to start\.\nNext: muster wait\n$/,
  );
  expect(await printed(rig, 'tasks', 'add', 'main', '--tasks', '[{"title": "Ship", "priority": "LOW"}]')).toMatch(
    /TASK_3 .*low .*Ship/,
  );
  expect(
    await printed(rig, 'tasks', 'add', 'main', '--tasks', '[ ] Paint', '["A1", "B1"]', '[{"title": "C1"}]'),
  ).toMatch(/\[ \] Paint\n.*A1\n.*B1\n.*C1\n/);
  expect(await complaint(rig, 'tasks', 'add', 'main', '--tasks', '[{"title": ')).toContain('not valid JSON');
  writeFile(join(rig.project, 'plan/TODO.md'), '- [ ] From the session folder\n');
  expect((await rig.cli(['tasks', 'add', 'main', 'plan'], { cwd: rig.root })).stdout).toContain(
    'From the session folder',
  );
  expect(await complaint(rig, 'session', 'list')).toContain('`muster status` lists the sessions');
});

test('--json prints what the tool returns, and a failure or a usage error exits with 1', async () => {
  const rig = await createRig();
  await rig.session();
  const overMcp = await rig.ok('get_session_status');
  expect(await rig.cliJson('status')).toEqual({ ...overMcp, execution_duration_ms: expect.any(Number) });

  for (const [args, error] of [
    [['send', 'Agent_9', 'hello'], /no agent Agent_9/],
    [['send', 'Agent_9'], /missing required argument 'message'/],
    [['send', 'Agent_9', '--wiat'], /unknown option '--wiat'.*Did you mean --wait/s],
    [['send', 'Agent_9', 'two', 'words'], /too many arguments/],
    [['control', 'Agent_9', 'dance'], /stop.*resume.*show/],
    [['session', 'create', 'read_agent'], /project\/read_agent/],
    [['stauts'], /Did you mean status/],
  ]) {
    const [text, json] = await Promise.all([complaint(rig, ...args), rig.cli([...args, '--json'])]);
    expect(text).toMatch(error);
    expect(json.code).toBe(1);
    expect(JSON.parse(json.stdout)).toMatchObject(failure('ValidationError', error));
  }
  expect(await complaint(rig, 'wait', '--timeout', 'soon')).toMatch(/^✗ --timeout must be/);
});

test('a message arrives as written, from standard input or starting with a dash', async () => {
  const rig = await rigWithAgent();
  const send = (args, input) => rig.cli(['send', '--no-prepend-adder', 'Agent_1', '--wait', ...args], { input });
  const piped = 'naïve $HOME `id`\n\tsecond line';
  await send(['-'], piped);
  await send(['- first\n- second', '--timeout', '45']);
  await send(['--force is broken']);
  await send(['--', '--help']);
  expect(rig.model.prompts()).toEqual([piped, '- first\n- second', '--force is broken', '--help']);

  expect(await send(['-'], Buffer.from([0x61, 0xe9]))).toMatchObject({
    code: 1,
    stderr: expect.stringMatching(/not UTF-8/),
  });
  expect(await send(['-'], '')).toMatchObject({ code: 1, stderr: expect.stringMatching(/empty/) });
});

// It comes last, since it leaves the agent with a very long conversation.
test('a long reply is printed whole, a slow one can be followed, and a failed one exits with 1', async () => {
  const rig = await rigWithAgent();
  const long = Array.from({ length: 30_000 }, (_, index) => `w${index}`.padEnd(10, '.')).join('');
  const reply = await printed(rig, 'send', 'Agent_1', rig.model.cue(say(long)), '--wait', '--timeout', '80');
  expect(reply === `${long}\n`).toBe(true);
  expect((await printed(rig, 'wait', 'Agent_1')).includes(long)).toBe(true);
  const [{ message_id }] = (await rig.cliJson('read', 'Agent_1')).messages;
  expect((await printed(rig, 'read', 'Agent_1', message_id)) === reply).toBe(true);

  const slow = gate(use('AskUserQuestion', { questions: [QUESTION] }));
  const sent = await printed(rig, 'send', 'Agent_1', rig.model.cue(slow), '--wait', '--timeout', '0.1');
  expect(sent).toMatch(/For the reply: muster wait --message-ids msg_/);
  expect(await printed(rig, 'wait', '--timeout', '0')).toContain('Time ran out, and the work goes on');
  slow.open();
  const [, request] = /Which one\?\n.*- Tea\n.*muster respond (\w+) --option/s.exec(await printed(rig, 'wait'));
  await printed(rig, 'respond', request, '--option', 'Tea');
  await expect.poll(rig.model.toolResults).toContain('Tea');

  const failed = await rig.cli(['send', 'Agent_1', rig.model.cue({ status: 400, message: 'Refused' }), '--wait']);
  expect(failed).toMatchObject({ code: 1, stdout: expect.stringMatching(/Agent_1 failed.*Refused/s) });
});

const QUESTION = {
  question: 'Which one?',
  header: 'Drink',
  multiSelect: false,
  options: ['Tea', 'Coffee'].map((label) => ({ label, description: label })),
};
