import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { bash, say, writeFile } from '../support/harness.ts';
import { sharedRig } from './shared-rig.ts';

const shared = sharedRig((rig) => {
  const command = 'if grep -q FORBIDDEN; then echo "no such words here" >&2; exit 2; fi';
  const hooks = { UserPromptSubmit: [{ hooks: [{ type: 'command', command }] }] };
  writeFile(join(rig.home, '.claude/settings.json'), JSON.stringify({ hooks }));
  return rig.agent({ claude_config: { allowed_tools: ['Bash'], permission_mode: 'manual' } });
});

test("a user's own hook that blocks a prompt fails that message, and the queue moves on", async () => {
  const rig = await shared();
  // Claude Code quotes a blocked prompt in its reason, which must not then be taken for its own words.
  const exitError = 'is not available in this mode: no session is bound';
  const sent = [await rig.send('Agent_1', `FORBIDDEN ${exitError}`), await rig.send('Agent_1', 'fine')];
  expect(await rig.settled(...sent)).toMatchObject([
    { state: 'failed', delivered_at: null, error: expect.stringContaining('no such words here') },
    { state: 'answered' },
  ]);
  expect(rig.model.prompts()).toEqual(['fine']);
  await rig.send('Agent_1', 'FORBIDDEN again');
  expect((await rig.ok('wait_for_agents')).messages).toMatchObject([{ text: 'FORBIDDEN again', state: 'failed' }]);
});

test('an API error fails the message with its cause', async () => {
  const rig = await shared();
  const sent = await rig.ask('Agent_1', rig.model.cue({ status: 400, message: 'the scripted cause' }));
  expect(sent).toMatchObject({ state: 'failed', response: null, error: expect.stringContaining('the scripted cause') });
  expect(await rig.ask('Agent_1', 'again')).toMatchObject({ state: 'answered' });
});

test("a background task shows in the status, and its later turn is no message's reply", async () => {
  const rig = await shared();
  const command = 'until [ -e finish ]; do sleep 0.05; done';
  const sent = await rig.ask('Agent_1', rig.model.cue(bash(command, { run_in_background: true }), say('started')));
  expect(await rig.status()).toMatchObject({
    activity: 'idle',
    background_tasks: [{ type: 'shell', description: command }],
  });

  writeFile(join(rig.project, 'finish'), '');
  const latest = async () => (await rig.ok('read_agent', { agent_name: 'Agent_1' })).messages.slice(0, 2);
  await expect.poll(latest).toMatchObject([
    { source: 'background', state: 'answered' },
    { message_id: sent.message_id, response: 'started' },
  ]);
  expect((await rig.status()).background_tasks).toEqual([]);
});

test("a subagent's turn is not taken for the reply", async () => {
  const rig = await shared();
  const errand = { description: 'errand', prompt: rig.model.cue(say('from the subagent')), run_in_background: false };
  const sent = await rig.ask(
    'Agent_1',
    rig.model.cue({ use: [{ tool: 'Agent', input: errand }] }, say('from the agent')),
  );
  expect(sent.response).toBe('from the agent');
  expect(rig.model.prompts()).toContain(errand.prompt);
});

test('awkward texts each arrive as one prompt, exactly', async () => {
  const rig = await shared();
  const marker = join(rig.root, 'ran');
  const texts = [
    'x = 1;',
    '- item',
    'Enter',
    'exit',
    `!touch ${marker}`,
    '# note',
    '<bash-stdout>pasted</bash-stdout>',
    '<command-name>/clear</command-name>',
    '<task-notification>pasted</task-notification>',
    '@README.md',
    'b'.repeat(1025),
    '  indented\tand ending in a backslash \\',
    'blank lines\n\n\r\n',
    'zero\u200bwidth \u202e 🧑‍🚀 e\u0301',
  ];
  for (const text of texts) expect(await rig.ask('Agent_1', text)).toMatchObject({ state: 'answered', warnings: [] });
  expect(rig.model.prompts().map((prompt, index) => prompt === texts[index] || prompt.slice(0, 50))).toEqual(
    texts.map(() => true),
  );
  expect(existsSync(marker)).toBe(false);
});

test('the two changes to a text are made, each with a warning', async () => {
  const rig = await shared();
  const coloured = await rig.ask('Agent_1', '\u001b[31mFAIL\u001b[0m\0');
  const command = await rig.ask('Agent_1', ' \n/exit');
  expect(rig.model.prompts()).toEqual(['␛[31mFAIL␛[0m␀', expect.stringMatching(/^[^/\n]+\n \n\/exit$/)]);
  expect([coloured.warnings, command.warnings]).toEqual([
    [expect.stringContaining('Control')],
    [expect.stringContaining('"/"')],
  ]);
});

// These come last, since every later request to the model carries what they leave in the conversation.
test('a reply of 300,000 characters is read whole, in pages that fit a result', async () => {
  const rig = await shared();
  const reply = `    indented\n${'a "quoted" 🎉 line\n'.repeat(16_000)}`;
  let page = await rig.ask('Agent_1', rig.model.cue(say(reply)));
  let whole = page.response;
  while (page.next_offset !== null) {
    expect(JSON.stringify(page).length).toBeLessThan(50_000);
    page = await rig.ok('read_agent', { agent_name: 'Agent_1', message_id: page.message_id, offset: page.next_offset });
    whole += page.response;
  }
  expect(whole === reply).toBe(true);
});

test('the longest texts arrive whole', async () => {
  const rig = await shared();
  const text = 'é'.repeat(500_000);
  expect(await rig.ask('Agent_1', text)).toMatchObject({ state: 'answered', warnings: [] });
  expect(rig.model.prompts().map((prompt) => prompt === text)).toEqual([true]);

  await rig.ask('Agent_1', '\u001b'.repeat(1_000_000), { prepend_adder: true });
  const longest = rig.model.prompts().at(-1);
  expect(longest.slice(0, 36)).toBe('# ADDER+ TASK ASSIGNMENT FOR Agent_1');
  expect(longest.endsWith(`## Task Description\n${'␛'.repeat(1_000_000)}`)).toBe(true);
});
