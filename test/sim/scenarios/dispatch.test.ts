import { expect, test } from 'vitest';
import { bash, gate, say } from '../rig.ts';
import { COMPLETE, onFeedback, teamRig, teamTool, write } from '../teamwork.ts';

const MAIN = { session_id: 'main' };
const AGENT = { agent_name: 'Agent_1' };
const givenTasks = (rig) =>
  rig.model.prompts().flatMap((prompt) => /^(TASK_\d+): .*\n\nThis task is yours/m.exec(prompt)?.[1] ?? []);
const writes = (files) => ({ use: Object.entries(files).flatMap(([file, content]) => write(file, content).use) });

test('four agents take twelve dependent tasks to the base branch, past a conflict, a failed check and a kill', async () => {
  const rig = teamRig({
    fallback: onFeedback({
      'conflicts with main': [bash('git merge main'), write('shared.txt', 'one two'), COMPLETE],
      'check failed': [write('health', 'mended'), COMPLETE],
    }),
  });
  await rig.session({ check_command: 'check', auto_merge: true });
  rig.host.judge = ({ folder }) => ({ passed: rig.readIn(folder, 'health') !== 'broken', log: '' });
  const numbers = Array.from({ length: 12 }, (_, index) => index + 1);
  const needsOf = (number) => (number <= 4 ? [] : [number - 4, ...(number > 8 ? [number - 5] : [])]);
  const extras = { 1: { 'shared.txt': 'one' }, 2: { 'shared.txt': 'two' }, 6: { health: 'broken' } };
  // Neither of the first two is handed in until both have started from the same base.
  const waits = { 1: gate(), 2: gate(), 7: gate() };
  const missing = [];
  const work =
    (number) =>
    async ({ claude }) => {
      await waits[number]?.();
      missing.push(
        ...needsOf(number).filter((needed) => !rig.readIn(claude.launch.workingDirectory, `part-${needed}`)),
      );
      return writes({ [`part-${number}`]: `${number}`, ...extras[number] });
    };
  await Promise.all([1, 2, 3, 4].map(() => rig.worker({ take_tasks: true })));
  await rig.addTasks(
    ...numbers.map((number) =>
      rig.task(`Part ${number}`, work(number), { depends_on: needsOf(number).map((needed) => `TASK_${needed}`) }),
    ),
  );

  await rig.wait(Promise.all([waits[1].reached, waits[2].reached]));
  for (const number of [1, 2]) waits[number].open();
  await rig.wait(waits[7].reached);
  rig.claude((await rig.agents()).find(({ task_id }) => task_id === 'TASK_7')).kill();
  delete waits[7];
  await rig.until(async () => expect((await rig.ok('wait_for_agents')).timed_out).toBe(false));

  expect([await rig.statuses(), missing]).toEqual([Array(12).fill('COMPLETE'), []]);
  const landed = (file) => rig.repository.landed.filter((edit) => edit.file === file).map(({ content }) => content);
  expect(numbers.map((number) => landed(`part-${number}`))).toEqual(numbers.map((number) => [`${number}`]));
  expect([rig.repository.read('shared.txt'), rig.repository.read('health')]).toEqual(['one two', 'mended']);
  expect(
    givenTasks(rig)
      .map((id) => Number(id.slice(5)))
      .toSorted((a, b) => a - b),
  ).toEqual(numbers);
  const count = (words) => rig.model.prompts().filter((prompt) => prompt.includes(words)).length;
  expect([count('conflicts with main'), count('check failed'), count('You were working on this task')]).toEqual([
    1, 1, 1,
  ]);
});

test('the most urgent ready task comes first, with its description as written', async () => {
  const rig = teamRig();
  const description = `  Keep $(this)\r\n\texactly. ${rig.model.cue(COMPLETE)}\n`;
  const task = (title, more) => ({ title, description, ...more });
  await rig.addTasks(
    task('low', { priority: 'LOW' }),
    task('usual'),
    task('urgent', { priority: 'HIGH', depends_on: ['usual'] }),
    task('stuck', { priority: 'HIGH', depends_on: ['TASK_99'] }),
  );
  await rig.agent({ take_tasks: true });
  expect(await rig.ok('wait_for_agents')).toMatchObject({ timed_out: false, messages: [{ source: 'task' }] });
  expect([givenTasks(rig), await rig.statuses()]).toEqual([
    ['TASK_2', 'TASK_3', 'TASK_1'],
    ['COMPLETE', 'COMPLETE', 'COMPLETE', 'NOT_STARTED'],
  ]);
  expect(rig.model.prompts().every((prompt) => prompt.endsWith(`\n${description}`))).toBe(true);
});

test('in a worktree a task is in REVIEW until merged, and the next starts from the new base', async () => {
  const rig = teamRig();
  await rig.addTasks(rig.task('first', write('a.txt')), rig.task('second', write('b.txt')));
  const agent = await rig.worker({ take_tasks: true });
  expect((await rig.ok('wait_for_agents')).agents).toMatchObject([
    { task_id: 'TASK_1', warnings: [expect.stringContaining('awaits review')] },
  ]);
  expect(await rig.statuses()).toEqual(['REVIEW', 'NOT_STARTED']);
  rig.repository.write(rig.project, { file: 'news.txt', content: 'news' });
  await rig.ok('merge_work', AGENT);
  await rig.ok('wait_for_agents');
  expect([await rig.statuses(), rig.readIn(agent.working_directory, 'news.txt')]).toEqual([
    ['COMPLETE', 'REVIEW'],
    'news',
  ]);

  const { kept_branch } = await rig.ok('delete_agent', { ...AGENT, force: true });
  expect((await rig.tasks())[1]).toMatchObject({
    status: 'NOT_STARTED',
    assignee: null,
    note: expect.stringContaining(kept_branch),
  });
});

test("three turns without finishing block a task, the user is told, and its work stays out of the next task's", async () => {
  const rig = teamRig({ fallback: () => say('I am stuck') });
  await rig.session({ auto_merge: true });
  await rig.addTasks(
    { title: 'hard', description: rig.model.cue(write('half.txt', 'half')) },
    rig.task('easy', write('b.txt')),
  );
  await rig.worker({ take_tasks: true });
  expect((await rig.ok('wait_for_agents')).agents[0].warnings).toEqual([
    expect.stringMatching(/TASK_1 is BLOCKED.*I am stuck/),
  ]);
  expect([await rig.statuses(), rig.model.turns().length, rig.landedFiles()]).toEqual([
    ['BLOCKED', 'COMPLETE'],
    4,
    ['b.txt'],
  ]);
  const [{ note }] = (await rig.ok('get_session_status')).sessions[0].blocked_tasks;
  expect(note).toMatch(/3 rounds.*I am stuck/);
  expect(rig.repository.branches.get(/branch (\S+)\./.exec(note)[1])).toEqual([{ file: 'half.txt', content: 'half' }]);
});

test('without a worktree a task is complete once the check passes, and blocked after three failures', async () => {
  const rig = teamRig({
    fallback: onFeedback({ 'found FLAW': [write('state', 'sound'), COMPLETE], 'found DOOM': [COMPLETE] }),
  });
  await rig.session({ check_command: 'check' });
  rig.host.judge = ({ folder }) => {
    const state = folder === rig.project && rig.repository.read('state');
    return { passed: state === 'sound', log: `found ${state}` };
  };
  await rig.addTasks(rig.task('mendable', write('state', 'FLAW')), rig.task('hopeless', write('state', 'DOOM')));
  await rig.worker({ worktree: false, take_tasks: true });
  await rig.ok('wait_for_agents');
  expect(await rig.tasks()).toMatchObject([
    { status: 'COMPLETE' },
    { status: 'BLOCKED', note: expect.stringContaining('found DOOM') },
  ]);
  expect(rig.model.turns()).toHaveLength(5);
});

test('an assigned task goes to that agent alone, stays stopped when interrupted, and is told again after a clear', async () => {
  const rig = teamRig();
  const step = gate(COMPLETE);
  await rig.addTasks({ title: 'mine', description: rig.model.cue(step) });
  await rig.agent();
  await rig.ok('update_task', { ...MAIN, task_id: 'task_1', assignee: 'agent_1' });
  await rig.agent({ take_tasks: true });
  await rig.wait(step.reached);
  await rig.control('interrupt');
  expect((await rig.ok('wait_for_agents')).agents).toMatchObject([
    { task_id: 'TASK_1', activity: 'idle' },
    { task_id: null },
  ]);

  expect((await rig.ok('clear_agent_conversation', AGENT)).preserved_state.context.custom_state.task_id).toBe('TASK_1');
  step.open();
  await rig.ok('start_new_agent_conversation', AGENT);
  await rig.ok('wait_for_agents');
  expect([await rig.statuses(), rig.model.turns().length]).toEqual([['COMPLETE'], 2]);
});

test('a task wakes a parked agent, and not one that was stopped', async () => {
  const rig = teamRig();
  await rig.agent({ take_tasks: true });
  await rig.control('stop');
  await rig.agent({ take_tasks: true });
  rig.world.configure({ park_after_minutes: 0.01 });
  await rig.until(async () => expect(await rig.status('Agent_2')).toMatchObject({ status: 'STOPPED' }));
  rig.world.configure({});
  await rig.addTasks({ title: 'wake', description: rig.model.cue(COMPLETE) });
  await rig.ok('wait_for_agents');
  expect([await rig.tasks(), (await rig.status()).status]).toMatchObject([
    [{ status: 'COMPLETE', assignee: 'Agent_2' }],
    'STOPPED',
  ]);
});

test('a merge is called off when its task is cancelled or its agent deleted, and a later turn stays out of it', async () => {
  const rig = teamRig();
  const check = gate({ passed: true, log: '' });
  rig.host.judge = check;
  await rig.session({ auto_merge: true, check_command: 'check' });
  for (const number of [1, 2, 3]) {
    await rig.addTasks(rig.task(`part ${number}`, write(`part-${number}`)));
    await rig.worker();
    await rig.ok('update_task', { ...MAIN, task_id: `TASK_${number}`, assignee: `Agent_${number}` });
    await rig.until(async () =>
      expect(await rig.status(`Agent_${number}`)).toMatchObject({ last_merge: { state: 'checking' } }),
    );
  }
  await rig.wait(check.reached);
  await rig.ok('update_task', { ...MAIN, task_id: 'TASK_1', status: 'CANCELLED' });
  await rig.control('stop');
  await rig.ok('delete_agent', { agent_name: 'Agent_2', force: true });
  await rig.ok('update_task', { ...MAIN, task_id: 'TASK_2', status: 'BLOCKED' });
  const midTurn = gate(write('experiment', 'tidied'));
  await rig.send('Agent_3', rig.model.cue(write('experiment', 'half done'), midTurn));
  await rig.wait(midTurn.reached);

  check.open();
  await rig.until(async () => expect(await rig.status('Agent_3')).toMatchObject({ last_merge: { state: 'merged' } }));
  midTurn.open();
  await rig.ok('wait_for_agents');
  expect([await rig.statuses(), rig.landedFiles()]).toEqual([['CANCELLED', 'BLOCKED', 'COMPLETE'], ['part-3']]);
  await rig.ok('merge_work', { agent_name: 'Agent_3' });
  expect(rig.repository.read('experiment')).toBe('tidied');
});

test('agents cannot keep themselves busy for ever with new tasks', async () => {
  const rig = teamRig({
    fallback: onFeedback({ 'This task is yours': [teamTool('add_task', { title: 'One more' }), COMPLETE] }),
  });
  await rig.addTasks({ title: 'The first' });
  await rig.agent({ take_tasks: true });
  await rig.until(async () => expect((await rig.ok('wait_for_agents')).timed_out).toBe(false));
  expect(await rig.statuses()).toEqual([...Array(21).fill('COMPLETE'), 'BLOCKED']);
});

test('the result of add_tasks shows every task that an idle agent has taken', async () => {
  const rig = teamRig();
  for (let made = 0; made < 3; made++) await rig.worker({ take_tasks: true });
  await rig.ok('wait_for_agents');
  const { tasks } = await rig.addTasks(...['a', 'b', 'c', 'd'].map((title) => ({ title })));
  expect(tasks.map(({ status }) => status)).toEqual(['IN_PROGRESS', 'IN_PROGRESS', 'IN_PROGRESS', 'NOT_STARTED']);
});
