import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { createRig, gate, say, writeFile } from '../support/harness.ts';
import { COMPLETE, runScript, teamTool, withRepository } from '../support/repository.ts';

const MAIN = { session_id: 'main' };
const AGENT = { agent_name: 'Agent_1' };
const repoRig = async (options = {}) => withRepository(await createRig(options));
const givenTasks = (rig) =>
  rig.model.prompts().flatMap((prompt) => /^(TASK_\d+): .*\n\nThis task is yours/m.exec(prompt)?.[1] ?? []);
/** Plays these steps for a turn that no cue steers, if its prompt says this. */
const onFeedback =
  (scripts) =>
  ({ prompt, step }) =>
    Object.entries(scripts()).find(([words]) => prompt.includes(words))?.[1][step] ?? say('ok');

test('four agents take twelve dependent tasks to the base branch, past a conflict, a failed check and a kill', async () => {
  const rig = await repoRig({
    fallback: onFeedback(() => ({
      'conflicts with main': [
        runScript(
          rig,
          'git add -A; git commit -qm work; git merge main; printf "first\\none\\ntwo\\n" > shared.txt; git commit -qam resolve',
        ),
        COMPLETE,
      ],
      'check failed': [runScript(rig, 'rm BROKEN'), COMPLETE],
    })),
  });
  await rig.session({ check_command: '! ls BROKEN', auto_merge: true });
  const needsOf = (number) => (number <= 4 ? [] : [number - 4, ...(number > 8 ? [number - 5] : [])]);
  // Neither of the first two is handed in until both have started from the same base.
  const meet = (number) =>
    `touch ${rig.root}/began-${number}; until [ -e ${rig.root}/began-${3 - number} ]; do sleep 0.05; done`;
  const extras = {
    1: `echo one >> shared.txt; ${meet(1)}`,
    2: `echo two >> shared.txt; ${meet(2)}`,
    6: 'touch BROKEN',
  };
  const tasks = Array.from({ length: 12 }, (_, index) => {
    const [number, needs] = [index + 1, needsOf(index + 1)];
    const script = `set -e; ${needs.map((needed) => `test -e part-${needed};`).join(' ')} echo ${number} >> part-${number}; ${extras[number] ?? ''}`;
    return rig.task(`Part ${number}`, script, { depends_on: needs.map((needed) => `TASK_${needed}`) });
  });
  const fatal = gate();
  let tries = 0;
  tasks[6].description = rig.model.cue(
    () => (tries++ === 0 ? fatal() : runScript(rig, 'test -e part-3 && echo 7 >> part-7')),
    COMPLETE,
  );
  await Promise.all([1, 2, 3, 4].map(() => rig.worker({ take_tasks: true })));
  await rig.addTasks(...tasks);

  await fatal.reached;
  process.kill((await rig.agents()).find(({ task_id }) => task_id === 'TASK_7').process_id, 'SIGKILL');
  await expect.poll(async () => (await rig.ok('wait_for_agents')).timed_out, { timeout: 180_000 }).toBe(false);

  expect(await rig.statuses()).toEqual(Array(12).fill('COMPLETE'));
  const numbers = tasks.map((_, index) => index + 1);
  expect(numbers.map((number) => rig.read(`part-${number}`))).toEqual(numbers.map((number) => `${number}\n`));
  expect([
    rig.read('shared.txt'),
    existsSync(join(rig.project, 'BROKEN')),
    rig.git(rig.project, 'status', '--porcelain'),
  ]).toEqual(['first\none\ntwo\n', false, '']);
  expect(
    givenTasks(rig)
      .map((id) => Number(id.slice(5)))
      .toSorted((a, b) => a - b),
  ).toEqual(numbers);
  const count = (words) => rig.model.prompts().filter((prompt) => prompt.includes(words)).length;
  expect([count('conflicts with main'), count('check failed'), count('You were working on this task')]).toEqual([
    1, 1, 1,
  ]);
}, 240_000);

test('the most urgent ready task comes first, with its description as written', async () => {
  const rig = await repoRig();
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
  const rig = await repoRig();
  await rig.addTasks(rig.task('first', 'echo a > a.txt'), rig.task('second', 'cp news.txt seen.txt'));
  const agent = await rig.worker({ take_tasks: true });
  expect((await rig.ok('wait_for_agents')).agents).toMatchObject([
    { task_id: 'TASK_1', warnings: [expect.stringContaining('awaits review')] },
  ]);
  expect(await rig.statuses()).toEqual(['REVIEW', 'NOT_STARTED']);
  rig.commit(rig.project, 'news.txt', 'news');
  await rig.ok('merge_work', AGENT);
  await rig.ok('wait_for_agents');
  expect([await rig.statuses(), existsSync(join(agent.working_directory, 'seen.txt'))]).toEqual([
    ['COMPLETE', 'REVIEW'],
    true,
  ]);

  const { kept_branch } = await rig.ok('delete_agent', { ...AGENT, force: true });
  expect((await rig.tasks())[1]).toMatchObject({
    status: 'NOT_STARTED',
    assignee: null,
    note: expect.stringContaining(kept_branch),
  });
});

test("three turns without finishing block a task, the user is told, and its work stays out of the next task's", async () => {
  const rig = await repoRig({ fallback: () => say('I am stuck') });
  await rig.session({ auto_merge: true });
  await rig.addTasks(
    { title: 'hard', description: rig.model.cue(runScript(rig, 'echo half > half.txt')) },
    rig.task('easy', 'echo b > b.txt'),
  );
  await rig.worker({ take_tasks: true });
  expect((await rig.ok('wait_for_agents')).agents[0].warnings).toEqual([expect.stringMatching(/TASK_1, now BLOCKED/)]);
  expect([await rig.statuses(), rig.model.turns().length, rig.git(rig.project, 'ls-files')]).toEqual([
    ['BLOCKED', 'COMPLETE'],
    4,
    'b.txt\nshared.txt',
  ]);
  const [{ note }] = (await rig.ok('get_session_status')).sessions[0].blocked_tasks;
  expect(note).toMatch(/3 rounds.*I am stuck/);
  expect(rig.git(rig.project, 'show', `${/branch (\S+)\./.exec(note)[1]}:half.txt`)).toBe('half');
});

test('without a worktree a task is complete once the check passes, and blocked after three failures', async () => {
  const rig = await repoRig({
    fallback: onFeedback(() => ({ 'found FLAW': [runScript(rig, 'rm FLAW'), COMPLETE], 'found DOOM': [COMPLETE] })),
  });
  await rig.session({
    check_command: 'for name in FLAW DOOM; do if [ -e $name ]; then echo "found $name"; exit 1; fi; done',
  });
  await rig.addTasks(rig.task('mendable', 'touch FLAW'), rig.task('hopeless', 'touch DOOM'));
  await rig.worker({ worktree: false, take_tasks: true });
  await rig.ok('wait_for_agents');
  expect(await rig.tasks()).toMatchObject([
    { status: 'COMPLETE' },
    { status: 'BLOCKED', note: expect.stringContaining('found DOOM') },
  ]);
  expect(rig.model.turns()).toHaveLength(5);
});

test('an assigned task goes to that agent alone, stays stopped when interrupted, and is told again after a clear', async () => {
  const rig = await repoRig();
  const step = gate(COMPLETE);
  await rig.addTasks({ title: 'mine', description: rig.model.cue(step) });
  await rig.agent();
  await rig.ok('update_task', { ...MAIN, task_id: 'task_1', assignee: 'agent_1' });
  await rig.agent({ take_tasks: true });
  await step.reached;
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
  const rig = await repoRig();
  await rig.agent({ take_tasks: true });
  await rig.control('stop');
  await rig.agent({ take_tasks: true });
  rig.configure({ park_after_minutes: 0.01 });
  await expect.poll(() => rig.status('Agent_2')).toMatchObject({ status: 'STOPPED' });
  rig.configure({});
  await rig.addTasks({ title: 'wake', description: rig.model.cue(COMPLETE) });
  await rig.ok('wait_for_agents');
  expect([await rig.tasks(), (await rig.status()).status]).toMatchObject([
    [{ status: 'COMPLETE', assignee: 'Agent_2' }],
    'STOPPED',
  ]);
});

test('a merge is called off when its task is cancelled or its agent deleted, and a later turn stays out of it', async () => {
  const rig = await repoRig();
  const go = join(rig.root, 'go');
  await rig.session({
    auto_merge: true,
    check_command: `touch ${rig.root}/checking; until [ -e ${go} ]; do sleep 0.05; done`,
  });
  for (const number of [1, 2, 3]) {
    await rig.addTasks(rig.task(`part ${number}`, `echo done > part-${number}`));
    await rig.worker({ take_tasks: true });
    await expect.poll(() => rig.status(`Agent_${number}`)).toMatchObject({ last_merge: { state: 'checking' } });
  }
  await expect.poll(() => existsSync(join(rig.root, 'checking'))).toBe(true);
  await rig.ok('update_task', { ...MAIN, task_id: 'TASK_1', status: 'CANCELLED' });
  await rig.control('stop');
  await rig.ok('delete_agent', { agent_name: 'Agent_2', force: true });
  await rig.ok('update_task', { ...MAIN, task_id: 'TASK_2', status: 'BLOCKED' });
  const midTurn = gate(runScript(rig, 'rm experiment'));
  await rig.send('Agent_3', rig.model.cue(runScript(rig, 'touch experiment'), midTurn));
  await midTurn.reached;

  writeFile(go, '');
  await expect.poll(() => rig.status('Agent_3')).toMatchObject({ last_merge: { state: 'failed' } });
  midTurn.open();
  await rig.ok('wait_for_agents');
  expect([await rig.statuses(), rig.git(rig.project, 'ls-files')]).toEqual([
    ['CANCELLED', 'BLOCKED', 'COMPLETE'],
    'part-3\nshared.txt',
  ]);
});

test('work in a nested repository goes back to the agent, and is not passed as merged', async () => {
  const rig = await repoRig({
    fallback: onFeedback(() => ({ 'repository of its own': [runScript(rig, 'rm -rf app/.git'), COMPLETE] })),
  });
  await rig.session({ auto_merge: true });
  await rig.addTasks(rig.task('scaffold', 'git init -q app; echo hello > app/index'));
  await rig.worker({ take_tasks: true });
  await rig.ok('wait_for_agents');
  expect([await rig.statuses(), rig.read('app/index')]).toEqual([['COMPLETE'], 'hello\n']);
});

test('agents cannot keep themselves busy for ever with new tasks', async () => {
  const rig = await repoRig({
    fallback: onFeedback(() => ({ 'This task is yours': [teamTool('add_task', { title: 'One more' }), COMPLETE] })),
  });
  await rig.addTasks({ title: 'The first' });
  await rig.agent({ take_tasks: true });
  await expect.poll(async () => (await rig.ok('wait_for_agents')).timed_out, { timeout: 100_000 }).toBe(false);
  expect(await rig.statuses()).toEqual([...Array(21).fill('COMPLETE'), 'BLOCKED']);
});
