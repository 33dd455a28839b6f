import { existsSync, readFileSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { bash, failure, gate, isRunning, say, use, writeFile } from '../support/harness.ts';
import { addMod } from '../support/mods.ts';
import { reusedRig, withAgent } from './shared-rig.ts';

const reuse = reusedRig();
const WITH_SHELL = { claude_config: { permission_mode: 'manual', allowed_tools: ['Bash'] } };
const control = (rig, action, more = {}) => rig.call('control_agent', { agent_name: 'Agent_1', action, ...more });
const shellAgent = (rig) => rig.agent(WITH_SHELL);
const shared = () => reuse(shellAgent);
const latest = async (rig, count) => (await rig.ok('read_agent', { agent_name: 'Agent_1' })).messages.slice(0, count);
const sees = (rig, text) =>
  expect.poll(async () => (await rig.ok('read_agent', { agent_name: 'Agent_1', screen: true })).screen).toMatch(text);

async function runningCommand(rig) {
  rmSync(join(rig.project, 'command.pid'), { force: true });
  writeFile(join(rig.project, 'long.sh'), 'echo $$ > command.pid; exec sleep 600');
  const sent = await rig.send('Agent_1', rig.model.cue(bash('sh long.sh')));
  const pid = () => Number(readFileSync(join(rig.project, 'command.pid'), 'utf8'));
  await expect.poll(() => isRunning(pid())).toBe(true);
  return { sent, pid: pid() };
}

test('an interrupt ends the turn and its command, and the queue goes on', async () => {
  const rig = await shared();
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
  const rig = await shared();
  const sent = await rig.ask(
    'Agent_1',
    rig.model.cue(use('Write', { file_path: join(rig.project, 'never'), content: '' })),
  );
  expect(sent.requests).toHaveLength(1);
  expect(await rig.control('interrupt')).toMatchObject({ activity: 'idle', requests: [] });
  expect(await rig.settled(sent)).toMatchObject([{ state: 'interrupted' }]);
});

test('a steered message joins the running turn and shares its outcome, or gets the next turn if it comes too late', async () => {
  const rig = await shared();
  const turn = ({ history }) => say(history.includes('TURN LEFT') ? 'turned' : 'ok');
  const first = await rig.send('Agent_1', rig.model.cue(bash('until [ -e finish ]; do sleep 0.05; done'), turn));
  const queued = await rig.send('Agent_1', 'queued');
  const steered = await rig.send('Agent_1', `TURN LEFT ${rig.model.cue(turn, turn)}`, { when: 'steer' });
  await sees(rig, /TURN LEFT/);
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

test('an interrupt also ends a steered message that had not yet joined the turn', async () => {
  const rig = await shared();
  const { sent, pid } = await runningCommand(rig);
  const steered = await rig.send('Agent_1', rig.model.cue(gate()), { when: 'steer' });
  expect(await rig.ask('Agent_1', 'urgent', { when: 'interrupt' })).toMatchObject({ state: 'answered' });
  expect(await rig.settled(sent, steered)).toMatchObject([{ state: 'interrupted' }, { state: 'interrupted' }]);
  await expect.poll(() => isRunning(pid)).toBe(false);
});

test('an interrupt ends a subagent in the background, and news of that starts no turn', async () => {
  const rig = await shared();
  const endless = gate();
  const sent = await rig.ask(
    'Agent_1',
    rig.model.cue(use('Agent', { description: 'errand', prompt: rig.model.cue(endless), run_in_background: true })),
  );
  await endless.reached;
  expect(await rig.status()).toMatchObject({ activity: 'working', background_tasks: [{ type: 'subagent' }] });
  expect(await rig.control('interrupt')).toMatchObject({ background_tasks: [] });
  await rig.ask('Agent_1', 'next');
  expect(await latest(rig, 2)).toMatchObject([
    { source: 'caller', text: 'next' },
    { source: 'caller', message_id: sent.message_id },
  ]);
});

test('status shows the tool in use and for how long, the memory of the whole tree, context use and cost', async () => {
  const rig = await shared();
  const costBefore = (await rig.status()).cost_usd ?? 0;
  const hog = `'${process.execPath}' -e 'globalThis.kept = Buffer.alloc(1e9, 1); setTimeout(() => {}, 6e5)'`;
  await rig.send('Agent_1', rig.model.cue({ ...bash(hog), inputTokens: 100_000 }));
  await expect.poll(rig.status).toMatchObject({
    current_tool: 'Bash',
    current_tool_detail: expect.stringContaining(process.execPath),
    current_tool_seconds: expect.toSatisfy((seconds) => seconds >= 1),
    memory_mb: expect.toSatisfy((megabytes) => megabytes > 1000),
    context_percent: expect.toSatisfy((percent) => percent >= 10),
    cost_usd: expect.toSatisfy((usd) => usd > costBefore + 0.1),
  });
  await rig.control('interrupt');
});

test('resume with a claude_config restarts the same conversation with those options, and compact shortens it', async () => {
  const { rig, agent } = await withAgent(await reuse());
  expect(await control(rig, 'compact')).toMatchObject(failure('OperationError', /compact failed/));
  await rig.ask('Agent_1', 'remember PELICAN');
  await rig.control('resume', 'Agent_1', { claude_config: { model: 'haiku', permission_mode: 'acceptEdits' } });
  const write = use('Write', { file_path: join(rig.project, 'unasked'), content: '' });
  expect(await rig.ask('Agent_1', rig.model.cue(write))).toMatchObject({ state: 'answered' });
  expect(rig.model.calls.at(-1)).toMatchObject({
    history: expect.stringContaining('PELICAN'),
    model: expect.stringContaining('haiku'),
  });
  expect([await isRunning(agent.process_id), (await rig.status()).conversation_id]).toEqual([
    false,
    agent.conversation_id,
  ]);

  expect(await rig.control('compact')).toMatchObject({ activity: 'idle' });
  expect(await rig.ask('Agent_1', 'after')).toMatchObject({ state: 'answered' });
  const { history, system } = rig.model.calls.at(-1);
  expect([history.includes('PELICAN'), system.includes('You are Agent_1')]).toEqual([false, true]);
  expect((await rig.ok('read_agent', { agent_name: 'Agent_1' })).messages.map(({ source }) => source)).toEqual(
    Array(3).fill('caller'),
  );
});

/** Holds up one step of Claude Code's, which the latest prompt with "hold:" in it names. */
const holdingMod = (joining) => `let held, release;
  export function register(on) {
    on('prompt.submit', { text: /hold:|late/ }, ($, event, next) => {
      held = /hold:(\\w+)/.exec(event.text)?.[1] ?? held;
      return held === 'submit' && /late/.test(event.text) ? $.clock.sleep(3500).then(() => next(event)) : next(event);
    });
    on('session.append', { door: 'delivery' }, async ($, event, next) => {
      if (held !== 'append') return next(event);
      const stored = await next(event);
      await Promise.all([new Promise((resolve) => (release = resolve)), $.process.run(['touch', '${joining}'])]);
      return stored;
    });
    on('turn.abort', ($, event, next) => {
      if (held === 'abort') return next(event).then((done) => $.clock.sleep(1000).then(() => done));
      if (held !== 'append') return next(event);
      return Promise.all([next(event), $.clock.sleep(200).then(release)]).then(([done]) => done);
    });
  }`;

function agentWithMod(rig) {
  addMod(rig, holdingMod(join(rig.root, 'joining')));
  return rig.agent();
}

test.each([
  ['before the abort has returned', 'abort'],
  ['seconds later', 'submit'],
])("an interrupt ends a steered message's own turn that starts %s", async (_, held) => {
  const rig = await reuse(agentWithMod);
  const step = gate();
  const sent = await rig.send('Agent_1', `hold:${held} ${rig.model.cue(step)}`);
  await step.reached;
  const steered = await rig.send('Agent_1', `late ${rig.model.cue(gate())}`, { when: 'steer' });
  expect(await rig.ask('Agent_1', 'urgent', { when: 'interrupt' })).toMatchObject({ state: 'answered' });
  expect(await rig.settled(sent, steered)).toMatchObject([{ state: 'interrupted' }, { state: 'interrupted' }]);
});

test('a steered message that an interrupt meets as it joins the turn does not run afterwards', async () => {
  const rig = await reuse(agentWithMod);
  const step = gate(use('Glob', { pattern: '*' }));
  const first = await rig.send('Agent_1', `hold:append ${rig.model.cue(step, gate())}`);
  await step.reached;
  await rig.send('Agent_1', `steered ${rig.model.cue(gate())}`, { when: 'steer' });
  await sees(rig, /steered/);
  step.open();
  await expect.poll(() => existsSync(join(rig.root, 'joining'))).toBe(true);
  expect(await rig.ask('Agent_1', 'urgent', { when: 'interrupt' })).toMatchObject({ state: 'answered' });
  const messages = await latest(rig, 3);
  expect(messages[2].message_id).toBe(first.message_id);
  expect(messages).toMatchObject(
    ['answered', 'interrupted', 'interrupted'].map((state) => ({ source: 'caller', state })),
  );
});
