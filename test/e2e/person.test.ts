import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { bash, failure, gate, say, writeFile } from '../support/harness.ts';
import { sharedRig } from './shared-rig.ts';

const echo = ({ prompt }) => say(`re: ${prompt}`);
let reply, earlier;
const shared = sharedRig((rig) => rig.agent(), { fallback: (call) => reply(call) });
const allMessages = async (rig) => (await rig.ok('read_agent', { agent_name: 'Agent_1' })).messages;
/** Those of the running test. */
const messagesOf = async (rig) => (await allMessages(rig)).filter(({ message_id }) => !earlier.has(message_id));

async function sharedTab(fallback = echo) {
  reply = fallback;
  const rig = await shared();
  earlier = new Set((await allMessages(rig)).map(({ message_id }) => message_id));
  const agent = await rig.status();
  return { rig, agent, person: rig.person(agent) };
}

test('in a turn the person adds to it, answers its requests, and pauses it with Esc', async () => {
  const tab = await sharedTab(() => say('both done'));
  await typeIntoTurn(tab);
  await answerRequests(tab);
  await pauseAndGoOn(tab);
});

/** What the person types into a running turn is recorded with that turn. */
async function typeIntoTurn({ rig, person }) {
  const step = gate(bash('true'));
  const sent = await rig.send('Agent_1', rig.model.cue(step));
  await person.enter('and this too');
  await person.sees(/queued|↑/i);
  step.open();
  await rig.settled(sent);
  expect(await messagesOf(rig)).toMatchObject([
    { source: 'person', text: 'and this too', response: 'both done' },
    { source: 'caller', response: 'both done' },
  ]);
}

/** A request that the person answers in the tab leaves the status, and a late answer is refused. */
async function answerRequests({ rig, person }) {
  const allowed = await rig.ask(
    'Agent_1',
    rig.model.cue(bash('touch began; until [ -e finish ]; do sleep 0.05; done'), say('done')),
  );
  await person.sees('Do you want to proceed?');
  // Claude Code ignores keys for a moment after a dialog appears.
  await expect
    .poll(() => existsSync(join(rig.project, 'began')) || person.press('Enter'), { interval: 500 })
    .toBe(true);
  await expect.poll(rig.status).toMatchObject({ activity: 'working', requests: [], current_tool: 'Bash' });
  const late = await rig.call('respond_to_request', { request_id: allowed.requests[0].request_id, decision: 'deny' });
  expect(late).toMatchObject(failure('OperationError', /in the agent's tab/));
  writeFile(join(rig.project, 'finish'), '');
  expect(await rig.settled(allowed)).toMatchObject([{ response: 'done' }]);

  const refused = await rig.ask('Agent_1', rig.model.cue(bash('touch never')));
  await person.sees('Do you want to proceed?');
  person.press('Escape');
  await expect.poll(rig.status).toMatchObject({ activity: 'idle', requests: [], current_tool: null });
  expect(await rig.settled(refused)).toMatchObject([{ state: 'interrupted' }]);
  expect(person.screen()).not.toMatch(/hook|muster-team:/);
}

/** Esc pauses the agent and holds its queue until the person types. */
async function pauseAndGoOn({ rig, person }) {
  const endless = gate();
  const cut = await rig.send('Agent_1', rig.model.cue(endless));
  const held = await rig.send('Agent_1', 'held back');
  await endless.reached;
  person.press('Escape');
  await expect
    .poll(rig.status)
    .toMatchObject({ activity: 'paused', queued_messages: 1, warnings: [expect.stringContaining('Esc')] });
  expect(await rig.settled(cut, held)).toMatchObject([{ state: 'interrupted' }, { state: 'queued' }]);
  expect(rig.model.prompts()).not.toContain('held back');

  await person.enter('go on');
  await expect.poll(() => rig.settled(held)).toMatchObject([{ state: 'answered' }]);
  expect(rig.model.calls.at(-1).history).toMatch(/go on.*held back/);
}

test('a message waits while /config is open, and when the person submits at the same moment each reply goes with its own prompt', async () => {
  const { rig, person } = await sharedTab();
  await person.enter('/config');
  await expect.poll(rig.status).toMatchObject({ activity: 'needs_input', requests: [] });
  const waiting = await rig.ask('Agent_1', 'after the dialog');
  expect(waiting).toMatchObject({ state: 'queued', warnings: [expect.stringContaining('dialog open')] });

  // The first Esc only leaves the dialog's search box.
  await expect
    .poll(async () => (await rig.status()).activity !== 'needs_input' || person.press('Escape'), { interval: 1000 })
    .toBe(true);
  await expect.poll(() => rig.settled(waiting)).toMatchObject([{ state: 'answered' }]);
  expect(rig.model.prompts()).toEqual(['after the dialog']);

  for (let round = 0; round < 12; round++) {
    // Every third round the two texts are the same.
    const [typed, sent] = round % 3 ? [`typed ${round}`, `sent ${round}`] : [`same ${round}`, `same ${round}`];
    await person.type(typed);
    const asking = rig.ask('Agent_1', sent);
    setTimeout(() => person.press('Enter'), round * 3);
    await asking;
    await expect
      .poll(async () =>
        (await messagesOf(rig)).filter(({ text, state }) => text.endsWith(` ${round}`) && state === 'answered'),
      )
      .toHaveLength(2);

    const pair = (await messagesOf(rig)).slice(0, 2).toSorted((a, b) => a.source.localeCompare(b.source));
    expect(pair).toMatchObject([
      { source: 'caller', text: sent },
      { source: 'person', text: typed },
    ]);
    // Claude Code may take both into one turn, whose one reply they then share.
    const shareTurn = pair[0].ended_at === pair[1].ended_at;
    if (!shareTurn) expect(pair.map(({ response }) => response)).toEqual([`re: ${sent}`, `re: ${typed}`]);
    else expect([`re: ${sent}`, `re: ${typed}`]).toContain(pair[0].response);
  }
});

test("a typed command is the person's, Ctrl+Z suspends nothing, and after /clear and /exit a message resumes the new conversation", async () => {
  const { rig, agent, person } = await sharedTab(() => say('ok'));
  rig.tmux('new-session', '-d', '-s', 'tab', 'env', '-u', 'TMUX', 'sh', '-c', agent.attach_command);
  await expect.poll(() => rig.tmux('list-clients')).toContain(agent.agent_id);
  rig.tmux('send-keys', '-t', '=tab:', 'C-z', '/init');
  await person.sees(/❯\s\/init/);
  person.press('Enter');
  await expect.poll(() => messagesOf(rig)).toMatchObject([{ source: 'person', text: '/init', state: 'answered' }]);

  await rig.ask('Agent_1', 'remember PELICAN');
  await person.enter('/clear');
  await expect.poll(async () => (await rig.status()).conversation_id).not.toBe(agent.conversation_id);
  await rig.ask('Agent_1', 'remember OTTER');
  const { conversation_id } = await rig.status();
  await person.enter('/exit');
  await expect
    .poll(rig.status)
    .toMatchObject({ status: 'STOPPED', process_id: null, attach_command: null, error: null });

  expect(await rig.ask('Agent_1', 'wake up')).toMatchObject({ state: 'answered' });
  expect(await rig.status()).toMatchObject({ status: 'ACTIVE', conversation_id });
  const { history, system } = rig.model.calls.at(-1);
  expect([history.includes('OTTER'), history.includes('PELICAN'), system.includes('You are Agent_1')]).toEqual([
    true,
    false,
    true,
  ]);
});

// This comes last, since it leaves the draft there.
test('a message arrives while the person has a draft and scrolls, and the draft stays and keeps the agent from parking', async () => {
  const { rig, person } = await sharedTab();
  await expect.poll(() => rig.tmux('list-clients')).toBe('');
  await person.type('half a senten');
  person.scroll();
  expect((await rig.ask('Agent_1', 'meanwhile')).response).toBe('re: meanwhile');
  expect(rig.model.prompts()).toEqual(['meanwhile']);
  expect((await rig.ok('read_agent', { agent_name: 'Agent_1', screen: true })).screen).toMatch(/❯\shalf a senten\n/);

  await rig.agent();
  rig.configure({ park_after_minutes: 0.01 });
  await expect.poll(() => rig.status('Agent_2')).toMatchObject({ status: 'STOPPED', attach_command: null });
  expect(await rig.status()).toMatchObject({ status: 'ACTIVE' });
});
