import { expect, test } from 'vitest';
import { operationError } from '../../../src/core/errors.ts';
import { failure, gate, say } from '../rig.ts';
import { COMPLETE, onFeedback, teamRig, teamTool, write } from '../teamwork.ts';

const AUTHOR = { agent_name: 'Agent_1' };
const REVIEWER = { agent_name: 'Agent_2' };
const APPROVE = teamTool('submit_review', { verdict: 'approve' });
const REFUSE = teamTool('submit_review', {
  verdict: 'request_changes',
  comments: 'Too raw',
  lines: [{ path: 'a', line: 3, comment: 'Here' }],
});

/** Agent_1 has handed in TASK_1, which writes `a`. */
async function handedIn(session, scripts, options = {}) {
  const rig = teamRig({ fallback: onFeedback(scripts), ...options });
  await rig.session(session);
  await rig.worker({ take_tasks: true, take_reviews: true });
  await rig.addTasks({ title: 'Bake' });
  await rig.ok('wait_for_agents');
  const reviewer = () => rig.worker({ take_reviews: true });
  return { ...rig, reviewer, submission: async () => (await rig.tasks())[0].submission };
}

const BAKE = { 'This task is yours': [write('a', 'raw'), write('.claude/settings.json', 'hooks'), COMPLETE] };
const GUARDED = { auto_merge: true, require_review: true };

test("nothing lands until another agent approves that revision, and none of the reviewer's edits does", async () => {
  const seen = [];
  const look = ({ claude }) => {
    seen.push(['a', '.claude/settings.json'].map((file) => rig.readIn(claude.launch.workingDirectory, file)));
    return write('scribble');
  };
  const rig = await handedIn(GUARDED, {
    ...BAKE,
    'In the last round': [look, APPROVE],
    'Review ': [look, REFUSE],
    'asks for changes': [write('a', 'baked'), COMPLETE],
  });
  expect([await rig.submission(), (await rig.status()).warnings]).toMatchObject([
    { state: 'in_review', reviewer: null },
    [expect.stringMatching(/TASK_1 awaits review\. /)],
  ]);
  const reviewer = await rig.reviewer();
  expect(await rig.ok('wait_for_agents', { agent_names: ['Agent_1'] })).toMatchObject({ timed_out: false });
  expect(await rig.submission()).toMatchObject({ state: 'landed', reviews: [{ by: 'Agent_2', verdict: 'approve' }] });
  expect([seen, rig.landedFiles()]).toEqual([
    [
      ['raw', undefined],
      ['baked', undefined],
    ],
    ['a', '.claude/settings.json'],
  ]);
  expect(rig.model.prompts()[2]).toMatch(/Agent_2, another agent[^]*> Too raw\n\nOn a:3:\n> Here/);
  expect(rig.claude(reviewer).launch.systemPrompt).toContain('## Reviewing');
  await rig.ok('wait_for_agents');
  expect(await rig.ok('merge_work', REVIEWER)).toMatchObject({ nothing_to_merge: true });
});

test('three requests for changes block the task, and the user is told', async () => {
  const rig = await handedIn(GUARDED, { ...BAKE, 'Review ': [REFUSE], 'asks for changes': [COMPLETE] });
  await rig.reviewer();
  await rig.ok('wait_for_agents');
  await rig.pass(5000);
  expect((await rig.tasks())[0]).toMatchObject({
    status: 'BLOCKED',
    note: expect.stringMatching(/3 rounds.*Agent_2 said: Too raw/),
  });
  expect([JSON.stringify(rig.world.desktop.notices), rig.landedFiles()]).toEqual([
    expect.stringContaining('TASK_1 is blocked'),
    [],
  ]);
});

test('a reviewer that gives no verdict is reminded, and then the review goes to another', async () => {
  const rig = await handedIn(GUARDED, {
    ...BAKE,
    'Review ': [({ claude }) => (claude.launch.name === 'Agent_2' ? say('Hm') : APPROVE)],
  });
  await rig.reviewer();
  await rig.ok('wait_for_agents');
  expect([rig.model.turns().length, await rig.submission()]).toMatchObject([
    4,
    { state: 'in_review', error: expect.stringContaining('Agent_2 gave no verdict') },
  ]);
  await rig.reviewer();
  await rig.ok('wait_for_agents');
  expect(await rig.statuses()).toEqual(['COMPLETE']);
});

test.each([
  ['stopped', (rig) => rig.control('stop', 'Agent_2')],
  ['deleted', (rig) => rig.ok('delete_agent', { ...REVIEWER, force: true })],
])("a review goes to another if its reviewer is %s, and the reviewer's checkout is nobody's work", async (_, end) => {
  const stuck = gate();
  const rig = await handedIn(GUARDED, {
    ...BAKE,
    'Review ': [({ claude }) => (claude.launch.name === 'Agent_2' ? stuck() : APPROVE)],
  });
  await rig.reviewer();
  await rig.wait(stuck.reached);
  expect([(await rig.status('Agent_2')).reviewing, await rig.call('merge_work', REVIEWER)]).toMatchObject([
    'TASK_1',
    failure('OperationError', /for a review/),
  ]);
  await end(rig);
  await rig.reviewer();
  await rig.ok('wait_for_agents');
  expect([await rig.statuses(), rig.repository.branches.size]).toEqual([['COMPLETE'], 0]);
});

test('a verdict on a revision that its author has changed meanwhile counts for nothing', async () => {
  const slow = gate(APPROVE);
  let reviews = 0;
  const rig = await handedIn(
    { require_review: true },
    { ...BAKE, 'Review ': [() => (++reviews === 1 ? slow() : say('Reading'))] },
  );
  await rig.reviewer();
  await rig.wait(slow.reached);
  await rig.ask('Agent_1', rig.model.cue(write('a', 'burnt')));
  await rig.ok('wait_for_agents', { agent_names: ['Agent_1'], timeout_seconds: 2 });
  slow.open();
  await rig.ok('wait_for_agents');
  expect([rig.model.toolResults(), await rig.submission()]).toMatchObject([
    expect.stringContaining('no review to give'),
    { reviews: [] },
  ]);
});

test('without auto_merge an approval waits for merge_work, and with approvals "person" a model cannot do without one', async () => {
  const rig = await handedIn({ require_review: true }, { ...BAKE, 'Review ': [APPROVE] });
  rig.world.configure({ approvals: 'person' });
  expect(await rig.call('merge_work', AUTHOR)).toMatchObject(failure('SecurityError', /no reviewer has approved/));
  await rig.cli.ok('create_agent', { session_id: 'main', worktree: true, take_reviews: true });
  await rig.ok('wait_for_agents');
  expect([(await rig.status()).warnings[0], rig.landedFiles()]).toEqual([
    expect.stringContaining('TASK_1 is approved'),
    [],
  ]);
  expect(await rig.ok('merge_work', AUTHOR)).toMatchObject({ state: 'merged' });
});

test("a caller's requests for changes reach the author with their lines, and are not bounded", async () => {
  const rig = await handedIn({}, { ...BAKE, 'needs changes': [COMPLETE] });
  const lines = [{ path: 'a', line: 1, comment: 'Two\nlines' }];
  for (let round = 0; round < 4; round++) {
    const sent = await rig.ok('request_changes', { session_id: 'main', task_id: 'TASK_1', lines });
    expect(sent.submission).toMatchObject({ state: 'returned', reviews: [{ by: 'caller', lines }] });
    await rig.ok('wait_for_agents');
  }
  expect([await rig.statuses(), rig.model.prompts().at(-1)]).toEqual([
    ['REVIEW'],
    expect.stringContaining('On a:1:\n> Two\n> lines'),
  ]);
  await rig.ok('merge_work', AUTHOR);
  const [loose] = await rig.settled(await rig.ok('request_changes', { ...AUTHOR, comments: 'One more thing' }));
  expect([loose.state, rig.model.prompts().at(-1)]).toEqual(['answered', expect.stringContaining('> One more thing')]);
});

test.each([
  ['request_changes', AUTHOR, /Say what has to change/],
  ['merge_work', {}, /either agent_name, or session_id and task_id/],
  ['review_work', { ...AUTHOR, task_id: 'TASK_1' }, /either agent_name/],
  ['merge_work', { ...AUTHOR, cancel: true, repair: true }, /not both/],
  ['create_agent', { session_id: 'main', take_reviews: true }, /goes with worktree/],
  ['create_session', { root_path: '/home/project', setup_inputs: ['lock'] }, /goes with setup_command/],
])('%s refuses %j', async (tool, input, error) => {
  const rig = await handedIn({}, BAKE);
  expect(await rig.call(tool, input)).toMatchObject(failure('ValidationError', error));
});

const TASK = { session_id: 'main', task_id: 'TASK_1' };

test('a reviewer that is stopped and resumed goes on with its review', async () => {
  const steps = [gate(), () => APPROVE];
  const rig = await handedIn(GUARDED, { ...BAKE, 'Review ': [() => steps.shift()()] });
  await rig.reviewer();
  await rig.pass(10_000);
  for (const action of ['stop', 'resume']) await rig.ok('control_agent', { ...REVIEWER, action });
  await rig.pass(60_000);
  expect(await rig.statuses()).toEqual(['COMPLETE']);
});

test('the author of an earlier round does not review the work that builds on its own', async () => {
  const rig = await handedIn(GUARDED, { 'Review ': [APPROVE], 'Not so': [write('b'), COMPLETE], ...BAKE });
  await rig.worker();
  await rig.ok('control_agent', { ...AUTHOR, action: 'stop' });
  await rig.ok('request_changes', { ...TASK, comments: 'Not so' });
  await rig.ok('update_task', { ...TASK, assignee: 'Agent_2' });
  await rig.ok('control_agent', { ...AUTHOR, action: 'resume' });
  await rig.pass(120_000);
  expect([await rig.submission(), rig.landedFiles()]).toMatchObject([{ state: 'in_review', reviewer: null }, []]);
  await rig.reviewer();
  await rig.pass(60_000);
  expect(rig.landedFiles()).toEqual(expect.arrayContaining(['a', 'b']));
});

test('work that its reviews have blocked can be offered again as it is, and merged', async () => {
  const rig = await handedIn(GUARDED, { ...BAKE, 'Review ': [REFUSE], 'asks for changes': [COMPLETE] });
  await rig.reviewer();
  await rig.until(async () => expect(await rig.statuses()).toEqual(['BLOCKED']));
  expect(await rig.call('merge_work', TASK)).toMatchObject(failure('OperationError', /set its task to REVIEW/));
  expect((await rig.ok('update_task', { ...TASK, status: 'REVIEW' })).submission.state).toBe('in_review');
  await rig.pass(60_000);
  expect([(await rig.ok('merge_work', TASK)).state, await rig.statuses()]).toEqual(['merged', ['COMPLETE']]);
  expect(rig.landedFiles()).toContain('a');
});

test('an approval still counts after an obstacle, for the revision that it was given for', async () => {
  const options = { settings: { approvals: 'person' } };
  const rig = teamRig({ fallback: onFeedback({ ...BAKE, 'Review ': [APPROVE] }), ...options });
  await rig.cli.ok('create_session', { root_path: rig.project, session_name: 'main', require_review: true });
  const claude_config = { permission_mode: 'acceptEdits' };
  for (const role of [{ take_tasks: true }, { take_reviews: true }])
    await rig.cli.ok('create_agent', { session_id: 'main', worktree: true, claude_config, ...role });
  await rig.ok('add_tasks', { session_id: 'main', tasks: [{ title: 'Bake' }] });
  await rig.ok('wait_for_agents');
  rig.repository.errors.land = operationError('Your edits would be overwritten.');
  expect(await rig.call('merge_work', AUTHOR)).toMatchObject(failure('OperationError', /overwritten/));
  delete rig.repository.errors.land;
  expect((await rig.ok('merge_work', AUTHOR)).state).toBe('merged');
});

test('work that its author has changed since is not offered again as it was', async () => {
  const rig = await handedIn({}, { 'Not so': [write('a', 'fixed')], ...BAKE });
  await rig.ok('request_changes', { ...TASK, comments: 'Not so' });
  await rig.until(async () => expect(await rig.statuses()).toEqual(['BLOCKED']));
  expect(await rig.call('merge_work', TASK)).toMatchObject(failure('OperationError', /set its task to IN_PROGRESS/));
  expect((await rig.ok('update_task', { ...TASK, status: 'REVIEW' })).warnings).toHaveLength(1);
  expect([(await rig.call('merge_work', TASK)).success, rig.landedFiles()]).toEqual([false, []]);
});

test('the timeline counts an author as in review until its work is approved', async () => {
  const rig = await handedIn(GUARDED, { ...BAKE, 'Review ': [APPROVE] });
  const lastState = async () => (await rig.cli.ok('read_timeline')).agents[0].spans.at(-1).state;
  expect(await lastState()).toBe('in review');
  await rig.reviewer();
  await rig.ok('wait_for_agents', { agent_names: ['Agent_1'] });
  expect(await lastState()).toBe('idle');
});
