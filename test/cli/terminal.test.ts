import { expect, test } from 'vitest';
import { sharedRig } from '../e2e/shared-rig.ts';
import { bash, gate, isRunning, say } from '../support/harness.ts';
import { MUSTER } from '../support/rig.ts';
import { atTerminal, complaint, printed } from './terminal.ts';

const ESC = '\u001b';
const SPINNER = /[⠀-⣿]/;

const rigWithAgent = sharedRig((rig) => rig.agent());

test('colour and the spinner show only at a terminal, and a reply cannot drive it', async () => {
  const rig = await rigWithAgent();
  const hostile = `one${ESC}]2;taken\u0007${ESC}[2J\u009b31m\rtwo\u202ethree`;
  const held = gate(say(hostile));
  const sending = atTerminal(rig, ['send', 'Agent_1', rig.model.cue(held), '--wait', '--timeout', '90']);
  await sending.sees(/[⠀-⣿] Waiting for the reply/);
  // Long enough for a spinner to show, if a pipe got one.
  expect(await printed(rig, 'wait', '--timeout', '0.6')).not.toContain(ESC);
  held.open();
  expect(await sending.exitCode()).toBe(0);
  expect(sending.screen()).toMatch(/^one␛\]2;taken.*␛\[2J.*␍two<U\+202E>three$/m);
  expect(sending.screen()).not.toMatch(SPINNER);
  expect(sending.title()).not.toContain('taken');

  for (const args of [['status'], ['wait'], ['read', 'Agent_1'], ['read', 'Agent_1', '--json']]) {
    const text = await printed(rig, ...args);
    expect(text).toContain('taken');
    expect(text.replaceAll('\n', '')).not.toMatch(/[\p{Cc}\p{Bidi_Control}]/u);
  }
  expect((await rig.cliJson('read', 'Agent_1')).messages[0].response).toBe(hostile);

  const [coloured, plain] = [atTerminal(rig, ['status']), atTerminal(rig, ['status'], { NO_COLOR: '1' })];
  expect([await coloured.exitCode(), await plain.exitCode()]).toEqual([0, 0]);
  expect(coloured.colours()).toContain(`${ESC}[32midle`);
  expect(plain.colours()).not.toContain(ESC);
});

test('status --watch follows the agents at a terminal, and gives the terminal back', async () => {
  const rig = await rigWithAgent();
  expect(await rig.cli(['status', '--watch'])).toMatchObject({
    code: 1,
    stderr: expect.stringContaining('needs a terminal'),
  });
  rig.tmux(
    'new-session',
    '-d',
    '-s',
    'shell',
    'sh',
    '-c',
    'trap : INT; echo before; "$@"; echo "left with $?"; cat',
    'sh',
    process.execPath,
    MUSTER,
    'status',
    '--watch',
  );
  const screen = () => rig.tmux('capture-pane', '-p', '-t', '=shell:');
  await expect.poll(screen).toMatch(/Agent_1 +idle/);
  const asked = await rig.ask('Agent_1', rig.model.cue(bash('touch x')));
  await expect.poll(screen).toMatch(/Agent_1 +needs input[^]*touch x[^]*muster respond/);
  expect(screen().match(/AGENT/g)).toHaveLength(1);
  rig.tmux('send-keys', '-t', '=shell:', 'C-c');
  await expect.poll(screen).toMatch(/^before\n.*left with 0/);
  await rig.allow(asked.requests[0]);
  await rig.settled(asked);
});

test('attach lets a person type to the agent, and Ctrl+\\ leaves it running', async () => {
  const rig = await rigWithAgent();
  const agent = await rig.status();
  const typed = `typed by hand ${rig.model.cue(say('Hello from the model'))}`;
  expect(await complaint(rig, 'attach', 'Agent_1')).toContain('muster read Agent_1 --screen');

  const terminal = atTerminal(rig, ['attach', 'agent_1']);
  await terminal.sees('❯');
  terminal.press('-l', typed);
  await terminal.sees(typed);
  terminal.press('Enter');
  await terminal.sees('Hello from the model');
  terminal.press('C-\\');
  expect(await terminal.exitCode()).toBe(0);
  expect(rig.model.prompts()).toEqual([typed]);
  expect(await isRunning(agent.process_id)).toBe(true);
});
