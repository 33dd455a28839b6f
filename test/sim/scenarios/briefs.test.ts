import { expect, test } from 'vitest';
import { gate } from '../rig.ts';
import { COMPLETE, onFeedback, teamRig, teamTool, write } from '../teamwork.ts';

const TASK = { session_id: 'main', task_id: 'TASK_1' };
const ANSWER = { ...TASK, status: 'IN_PROGRESS', note: 'Use rye' };
const ASK = teamTool('block_task', { reason: 'Which flour?' });

test('a brief has the goal, the check, the set-up and the summaries of what it builds on', async () => {
  const rig = teamRig();
  await rig.session({ goal: 'Open by Monday', setup_command: 'npm ci', check_command: 'npm test', auto_merge: true });
  await rig.worker({ take_tasks: true });
  await rig.addTasks(rig.task('Dough', write('a')), rig.task('Loaf', write('b'), { depends_on: ['Dough'] }));
  await rig.ok('wait_for_agents');
  expect(rig.model.prompts()[1]).toMatch(
    /block_task[^]*Open by Monday[^]*`npm test`[^]*`npm ci`[^]*TASK_1 \(Dough\): Done\./,
  );
});

test.each(['its agent', 'another, if that one is gone'])(
  'the answer to a blocked task reaches %s, with the work in place and after the task in hand',
  async (who) => {
    const other = gate(write('other'));
    const rig = teamRig({ fallback: onFeedback({ 'Use rye': [write('b'), COMPLETE], ': Loaf': [write('a'), ASK] }) });
    await rig.session({ auto_merge: true });
    await rig.worker({ take_tasks: true });
    await rig.addTasks({ title: 'Loaf' }, rig.task('Other', other));
    await rig.wait(other.reached);
    if (who !== 'its agent') {
      await rig.ok('update_task', { session_id: 'main', task_id: 'TASK_2', status: 'CANCELLED' });
      await rig.ok('delete_agent', { agent_name: 'Agent_1', force: true });
      await rig.worker({ take_tasks: true });
    }
    expect(await rig.ok('update_task', ANSWER)).toMatchObject({ status: 'IN_PROGRESS', warnings: [] });
    other.open();
    await rig.ok('wait_for_agents');
    expect(rig.model.prompts().at(-1)).toMatch(/Which flour\?[^]*Use rye/);
    expect([rig.landedFiles().slice(-2), [...rig.repository.branches.keys()]]).toEqual([['a', 'b'], []]);
  },
);

test('the answer finds the work of an agent that was deleted while it still had it', async () => {
  const rig = teamRig({ fallback: onFeedback({ 'Use rye': [write('b'), COMPLETE], ': Loaf': [write('a'), ASK] }) });
  await rig.session({ auto_merge: true });
  await rig.worker({ take_tasks: true });
  await rig.addTasks({ title: 'Loaf' });
  await rig.ok('wait_for_agents');
  await rig.ok('delete_agent', { agent_name: 'Agent_1', force: true });
  await rig.worker({ take_tasks: true });
  await rig.ok('update_task', ANSWER);
  await rig.ok('wait_for_agents');
  expect(rig.landedFiles()).toEqual(['a', 'b']);
});

test('a note reaches an agent in mid-task before it can hand in, and is in the brief of a task that has not begun', async () => {
  const step = gate(COMPLETE);
  const rig = teamRig({ fallback: onFeedback({ 'Use ': [COMPLETE], ': Loaf': [step] }) });
  await rig.agent({ take_tasks: true });
  await rig.addTasks({ title: 'Loaf' }, { title: 'Cake' });
  await rig.wait(step.reached);
  await rig.ok('update_task', { ...TASK, note: 'Use rye' });
  await rig.ok('update_task', { ...TASK, task_id: 'TASK_2', note: 'Use eggs' });
  step.open();
  await rig.ok('wait_for_agents');
  expect(rig.model.prompts().slice(1)).toEqual([
    expect.stringContaining('Use rye'),
    expect.stringMatching(/Cake[^]*Use eggs/),
  ]);
});

test.each(['interrupt', 'stop'])(
  'after %s in mid-task the status says why nothing moves, and a resume goes on',
  async (action) => {
    const step = gate();
    const rig = teamRig({ fallback: onFeedback({ 'You were working': [COMPLETE], ': Loaf': [step] }) });
    await rig.agent({ take_tasks: true });
    await rig.addTasks({ title: 'Loaf' });
    await rig.wait(step.reached);
    await rig.control(action);
    await rig.pass(60_000);
    const why = expect.stringMatching(/does not go on with TASK_1, since it/);
    expect([(await rig.status()).warnings, (await rig.ok('get_report')).needs_you[0].what]).toEqual([[why], why]);
    await rig.control('resume');
    await rig.ok('wait_for_agents');
    expect(await rig.statuses()).toEqual(['COMPLETE']);
  },
);

test('with fresh_context each task has a conversation of its own, in the same tab, and no message is lost', async () => {
  const rig = teamRig();
  const seen = [];
  const look =
    (file) =>
    ({ claude }) =>
      seen.push(claude.conversationId) && write(file);
  await rig.session({ auto_merge: true });
  const agent = await rig.worker({ take_tasks: true, fresh_context: true });
  await rig.addTasks(rig.task('Dough', look('a')), rig.task('Loaf', look('b')));
  await rig.shows({ status: 'CONVERSATION_STARTING' });
  expect((await rig.ask('Agent_1', 'meanwhile')).state).toBe('answered');
  await rig.ok('wait_for_agents');
  expect([new Set(seen).size, seen[0], rig.landedFiles()]).toEqual([2, agent.conversation_id, ['a', 'b']]);
  expect((await rig.status()).iterm_tab_id).toBe(agent.iterm_tab_id);
});

test('a hand-over has the task in hand and the state of git, and no file of finished work', async () => {
  const step = gate();
  const rig = teamRig();
  await rig.session({ auto_merge: true });
  const agent = await rig.worker({ take_tasks: true });
  await rig.addTasks(rig.task('Dough', write('finished')), {
    title: 'Loaf',
    description: rig.model.cue(write('begun'), step),
  });
  await rig.wait(step.reached);
  for (const tool of ['clear_agent_conversation', 'start_new_agent_conversation'])
    await rig.ok(tool, { agent_name: 'Agent_1' });
  const handOver = rig.claude(agent).launch.systemPrompt.split('## Hand-over')[1];
  expect(handOver).toMatch(/Your task is TASK_2: Loaf[^]*> Changed: begun[^]*- begun/);
  expect(handOver).not.toMatch(/- finished|Dough/);
});

test('an answer that no agent will act on says so, and so does the report', async () => {
  const rig = teamRig({ fallback: onFeedback({ ': Loaf': [ASK] }) });
  await rig.agent({ take_tasks: true });
  await rig.addTasks(
    { title: 'Loaf' },
    { title: 'Cake', depends_on: ['Loaf'] },
    { title: 'Icing', depends_on: ['Cake'] },
  );
  expect((await rig.ok('wait_for_agents')).agents[0].warnings).toEqual([expect.stringContaining('Which flour?')]);
  await rig.control('stop');
  await rig.ok('update_task', { ...TASK, task_id: 'TASK_2', status: 'CANCELLED' });
  expect((await rig.ok('update_task', { ...TASK, note: 'Use rye' })).warnings).toEqual([
    expect.stringContaining('still BLOCKED'),
  ]);
  const stopped = expect.stringContaining('TASK_1 waits for Agent_1, which is STOPPED');
  expect((await rig.ok('update_task', ANSWER)).warnings).toEqual([stopped]);
  expect((await rig.ok('get_report')).needs_you.map(({ what }) => what)).toEqual([
    stopped,
    expect.stringContaining('TASK_3 waits for TASK_2, which is cancelled'),
  ]);
});

test("a note that came before the status reaches the task's agent, its reviewer and its repair", async () => {
  const steps = {
    'Give your verdict': [teamTool('submit_review', { verdict: 'approve' })],
    'Use rye': [write('a'), COMPLETE],
    ': Loaf': [ASK],
  };
  const rig = teamRig({ fallback: onFeedback(steps) });
  await rig.worker({ take_tasks: true });
  await rig.worker({ take_reviews: true });
  await rig.addTasks({ title: 'Loaf' });
  await rig.ok('wait_for_agents');
  for (const change of [{ note: 'Use rye' }, { status: 'IN_PROGRESS' }])
    await rig.ok('update_task', { ...TASK, ...change });
  await rig.ok('wait_for_agents');
  expect((await rig.ok('update_task', { ...TASK, note: 'Stop' })).warnings).toEqual([
    expect.stringContaining('request_changes'),
  ]);
  for (const tool of ['clear_agent_conversation', 'start_new_agent_conversation'])
    await rig.ok(tool, { agent_name: 'Agent_1' });
  await rig.ok('request_changes', { ...TASK, comments: 'More' });
  await rig.ok('wait_for_agents');
  expect(rig.model.prompts().map((prompt) => prompt.includes('Use rye'))).toEqual([false, true, true, true, true]);
});

test('a task is not handed in before its agent has had the new description, and a note that followed it', async () => {
  const step = gate(COMPLETE);
  const rig = teamRig({ fallback: onFeedback({ 'Use rye': [COMPLETE], ': Loaf': [step] }) });
  await rig.agent({ take_tasks: true });
  await rig.addTasks({ title: 'Loaf' });
  await rig.wait(step.reached);
  for (const change of [{ description: 'Make it round' }, { note: 'Use rye' }])
    await rig.ok('update_task', { ...TASK, ...change });
  step.open();
  await rig.ok('wait_for_agents');
  expect([rig.model.prompts().slice(1), await rig.statuses()]).toEqual([
    [expect.stringMatching(/Use rye[^]*Make it round$/)],
    ['COMPLETE'],
  ]);
});
