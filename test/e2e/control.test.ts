import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { bash, createRig, failure, gate, isRunning, rigWithAgent, say, use, writeFile } from '../support/harness.ts';
import { addMod } from '../support/mods.ts';

const WITH_SHELL = { claude_config: { permission_mode: 'manual', allowed_tools: ['Bash'] } };
const control = (rig, action, more = {}) => rig.call('control_agent', { agent_name: 'Agent_1', action, ...more });

async function runningCommand(rig) {
  writeFile(join(rig.project, 'long.sh'), 'echo $$ > command.pid; exec sleep 600');
  const sent = await rig.send('Agent_1', rig.model.cue(bash('sh long.sh')));
  const pid = () => Number(readFileSync(join(rig.project, 'command.pid'), 'utf8'));
  await expect.poll(() => isRunning(pid())).toBe(true);
  return { sent, pid: pid() };
}

test('an interrupt ends the turn and its command, and the queue goes on', async () => {
  const { rig } = await rigWithAgent({}, WITH_SHELL);
  expect(await rig.control('interrupt')).toMatchObject({ activity: 'idle' });
  const { sent, pid } = await runningCommand(rig);
  const next = await rig.send('Agent_1', 'next');
  await rig.control('interrupt');
  expect(await rig.settled(sent, next)).toMatchObject([{ state: 'interrupted' }, { state: 'answered' }]);
  await expect.poll(() => isRunning(pid)).toBe(false);
  await rig.ask('Agent_1', 'last');
  expect(rig.model.prompts().slice(1)).toEqual(['next', 'last']);
  expect(await rig.status()).toMatchObject({ activity: 'idle', background_tasks: [], current_tool: null });
});

test('an interrupt also dismisses an open request', async () => {
  const { rig } = await rigWithAgent();
  const sent = await rig.ask('Agent_1', rig.model.cue(bash('touch never')));
  expect(await rig.control('interrupt')).toMatchObject({ activity: 'idle', requests: [] });
  expect(await rig.settled(sent)).toMatchObject([{ state: 'interrupted' }]);
});

test('a message that interrupts jumps the queue', async () => {
  const { rig } = await rigWithAgent({}, WITH_SHELL);
  const { sent, pid } = await runningCommand(rig);
  const queued = await rig.send('Agent_1', 'queued');
  expect(await rig.ask('Agent_1', 'urgent', { when: 'interrupt' })).toMatchObject({ state: 'answered' });
  expect(await rig.settled(sent, queued)).toMatchObject([{ state: 'interrupted' }, { state: 'answered' }]);
  expect(rig.model.prompts().slice(1)).toEqual(['urgent', 'queued']);
  await expect.poll(() => isRunning(pid)).toBe(false);
});

test('a steered message joins the running turn and shares its outcome, or gets the next turn if it comes too late', async () => {
  const { rig, person } = await rigWithAgent(
    { fallback: ({ history }) => say(history.includes('TURN LEFT') ? 'turned' : 'ok') },
    WITH_SHELL,
  );
  const first = await rig.send('Agent_1', rig.model.cue(bash('until [ -e finish ]; do sleep 0.05; done')));
  const queued = await rig.send('Agent_1', 'queued');
  const steered = await rig.send('Agent_1', 'TURN LEFT', { when: 'steer' });
  await person.sees(/1 shell command|until/);
  writeFile(join(rig.project, 'finish'), '');
  const [ended, joined] = await rig.settled(first, steered, queued);
  expect(joined).toMatchObject({ state: 'answered', response: 'turned', ended_at: ended.ended_at });
  expect(rig.model.calls.at(-1).history.match(/TURN LEFT/g)).toHaveLength(1);

  const last = gate(say('already finished'));
  const sent = [
    await rig.send('Agent_1', rig.model.cue(last)),
    await rig.send('Agent_1', rig.model.cue(say('own turn')), { when: 'steer' }),
  ];
  last.open();
  expect(await rig.settled(...sent)).toMatchObject([{ response: 'already finished' }, { response: 'own turn' }]);
});

test('cancel_queued empties the queue and leaves the turn alone; compact wants an idle agent', async () => {
  const { rig } = await rigWithAgent();
  expect(await control(rig, 'compact')).toMatchObject(failure('OperationError', /compact failed/));
  const step = gate(say('the PELICAN is done'));
  const sent = [
    await rig.send('Agent_1', rig.model.cue(step)),
    await rig.send('Agent_1', 'one'),
    await rig.send('Agent_1', 'two'),
  ];
  expect(await rig.control('cancel_queued')).toMatchObject({
    cancelled_messages: 2,
    queued_messages: 0,
    activity: 'working',
  });
  expect(await control(rig, 'compact')).toMatchObject(failure('OperationError', /only when idle/));
  step.open();
  expect((await rig.settled(...sent)).map(({ state }) => state)).toEqual(['answered', 'cancelled', 'cancelled']);

  await rig.ask('Agent_1', 'a second exchange');
  expect(await rig.control('compact')).toMatchObject({ activity: 'idle' });
  expect(await rig.ask('Agent_1', 'after')).toMatchObject({ state: 'answered' });
  const { history, system } = rig.model.calls.at(-1);
  expect([history.includes('PELICAN'), system.includes('You are Agent_1')]).toEqual([false, true]);
  expect((await rig.ok('read_agent', { agent_name: 'Agent_1' })).messages.map(({ source }) => source)).toEqual(
    Array(5).fill('caller'),
  );
});

test('resume with a claude_config restarts the same conversation with those options', async () => {
  const { rig, agent } = await rigWithAgent();
  await rig.ask('Agent_1', 'remember PELICAN');
  expect(await control(rig, 'stop', { budget_usd: 1 })).toMatchObject(
    failure('ValidationError', /go with the action resume/),
  );
  expect(await control(rig, 'resume', { claude_config: { permission_mode: 'bypassPermissions' } })).toMatchObject(
    failure('SecurityError', /LOW/),
  );
  expect(await rig.control('resume')).toMatchObject({ process_id: agent.process_id });

  await rig.control('resume', 'Agent_1', { claude_config: { model: 'haiku', permission_mode: 'acceptEdits' } });
  const write = use('Write', { file_path: join(rig.project, 'unasked'), content: '' });
  expect(await rig.ask('Agent_1', rig.model.cue(write))).toMatchObject({ state: 'answered' });
  expect(rig.model.calls.at(-1)).toMatchObject({
    history: expect.stringContaining('PELICAN'),
    model: expect.stringContaining('haiku'),
  });
});

test('idle agents park when asked, but not one with a draft or a background task', async () => {
  const rig = await createRig();
  const [drafting] = await Promise.all([
    rig.agent({ agent_name: 'Agent_1' }),
    rig.agent({ agent_name: 'Agent_2', ...WITH_SHELL }),
  ]);
  await rig.person(drafting).type('my draft');
  await rig.ask('Agent_2', rig.model.cue(bash('sleep 600', { run_in_background: true })));
  await rig.agent();
  await rig.ask('Agent_3', 'remember PELICAN');
  rig.configure({ park_after_minutes: 0.02 });
  await expect.poll(() => rig.status('Agent_3')).toMatchObject({ status: 'STOPPED', attach_command: null });
  expect((await rig.agents()).map(({ status }) => status)).toEqual(['ACTIVE', 'ACTIVE', 'STOPPED']);

  expect(await rig.ask('Agent_3', 'awake?')).toMatchObject({ state: 'answered' });
  expect(rig.model.calls.at(-1).history).toContain('PELICAN');
});

test('where only the person approves, a caller cannot lift a restriction by resuming', async () => {
  const { rig } = await rigWithAgent(
    { settings: { approvals: 'person' } },
    { claude_config: { disallowed_tools: ['Bash'] } },
  );
  expect(await control(rig, 'resume', { claude_config: { disallowed_tools: [] } })).toMatchObject(
    failure('SecurityError', /lift a restriction/),
  );
  expect(await control(rig, 'resume', { claude_config: { disallowed_tools: ['Bash', 'Write'] } })).toMatchObject({
    success: true,
  });
});

test('an interrupt also ends a steered message that had not yet joined the turn', async () => {
  const { rig } = await rigWithAgent({}, WITH_SHELL);
  const { sent } = await runningCommand(rig);
  const steered = await rig.send('Agent_1', rig.model.cue(gate()), { when: 'steer' });
  expect(await rig.ask('Agent_1', 'urgent', { when: 'interrupt' })).toMatchObject({ state: 'answered' });
  expect(await rig.settled(sent, steered)).toMatchObject([{ state: 'interrupted' }, { state: 'interrupted' }]);
});

test.each([
  [
    'before the abort has returned',
    `on('turn.abort', ($, event, next) => next(event).then((done) => $.clock.sleep(1000).then(() => done)))`,
  ],
  [
    'seconds later',
    `on('prompt.submit', { text: /late/ }, ($, event, next) => $.clock.sleep(3500).then(() => next(event)))`,
  ],
])("an interrupt ends a steered message's own turn that starts %s", async (_, hook) => {
  const rig = await createRig();
  addMod(rig, `export function register(on) { ${hook}; }`);
  await rig.agent();
  const step = gate();
  const sent = await rig.send('Agent_1', rig.model.cue(step));
  await step.reached;
  const steered = await rig.send('Agent_1', `late ${rig.model.cue(gate())}`, { when: 'steer' });
  expect(await rig.ask('Agent_1', 'urgent', { when: 'interrupt' })).toMatchObject({ state: 'answered' });
  expect(await rig.settled(sent, steered)).toMatchObject([{ state: 'interrupted' }, { state: 'interrupted' }]);
});

test('a steered message that an interrupt meets as it joins the turn does not run afterwards', async () => {
  const rig = await createRig();
  const joining = join(rig.root, 'joining');
  addMod(
    rig,
    `let release;
    export function register(on) {
      on('session.append', { door: 'delivery' }, async ($, event, next) => {
        const stored = await next(event);
        await Promise.all([new Promise((resolve) => (release = resolve)), $.process.run(['touch', '${joining}'])]);
        return stored;
      });
      on('turn.abort', ($, event, next) => Promise.all([next(event), $.clock.sleep(200).then(release)]).then(([done]) => done));
    }`,
  );
  const person = rig.person(await rig.agent());
  const step = gate(use('Glob', { pattern: '*' }));
  await rig.send('Agent_1', rig.model.cue(step, gate()));
  await step.reached;
  await rig.send('Agent_1', `steered ${rig.model.cue(gate())}`, { when: 'steer' });
  await person.sees(/steered/);
  step.open();
  await expect.poll(() => existsSync(joining)).toBe(true);
  expect(await rig.ask('Agent_1', 'urgent', { when: 'interrupt' })).toMatchObject({ state: 'answered' });
  expect((await rig.ok('read_agent', { agent_name: 'Agent_1' })).messages).toMatchObject(
    ['answered', 'interrupted', 'interrupted'].map((state) => ({ source: 'caller', state })),
  );
});

test('an interrupt ends a subagent in the background, and news of that starts no turn', async () => {
  const { rig } = await rigWithAgent();
  const endless = gate();
  await rig.ask(
    'Agent_1',
    rig.model.cue(use('Agent', { description: 'errand', prompt: rig.model.cue(endless), run_in_background: true })),
  );
  await endless.reached;
  expect(await rig.status()).toMatchObject({ activity: 'working', background_tasks: [{ type: 'subagent' }] });
  expect(await rig.control('interrupt')).toMatchObject({ background_tasks: [] });
  await rig.ask('Agent_1', 'next');
  expect((await rig.ok('read_agent', { agent_name: 'Agent_1' })).messages.map(({ source }) => source)).toEqual([
    'caller',
    'caller',
  ]);
});
