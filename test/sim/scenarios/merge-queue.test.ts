import { expect, test } from 'vitest';
import { operationError } from '../../../src/core/errors.ts';
import { bash, failure, gate } from '../rig.ts';
import { COMPLETE, onFeedback, teamRig, write } from '../teamwork.ts';

const AGENT = { agent_name: 'Agent_1' };
const PASSED = { passed: true, log: '' };
const task = (number) => ({ session_id: 'main', task_id: `TASK_${number}` });

/** Each check takes 8 s, and fails if it has the file `bad`. `checked` has the new files that each one saw. */
async function queueRig(session, { agents = 1, ...options } = {}) {
  const rig = teamRig(options);
  const checked = [];
  rig.host.checkMs = () => 8000;
  rig.host.judge = ({ folder }) => {
    checked.push(rig.repository.checkouts.get(folder).edits.map(({ file }) => file));
    return rig.readIn(folder, 'bad') === '' ? { passed: false, log: 'FAIL bad.test' } : PASSED;
  };
  await rig.session({ check_command: 'npm test', ...session });
  for (let count = 0; count < agents; count++) await rig.worker({ take_tasks: true });
  const add = (...files) => rig.addTasks(...files.map((file) => rig.task(file, write(file))));
  const submissions = async () => (await rig.tasks()).map(({ submission }) => submission);
  // One that has no revision yet is still waiting for its author's turn to end.
  const reaches = (...states) =>
    rig.until(async () => expect((await submissions()).map((each) => each?.revision && each.state)).toEqual(states));
  const finish = () => rig.until(async () => expect((await rig.ok('wait_for_agents')).timed_out).toBe(false), 600_000);
  return { ...rig, checked, add, submissions, reaches, finish };
}

test('work that is ready together is checked together, and a failing batch is split down to its cause', async () => {
  const rig = await queueRig(
    { auto_merge: true },
    { agents: 4, fallback: onFeedback({ 'check failed': [write('bad', 'mended'), COMPLETE] }) },
  );
  await rig.add('a', 'b', 'c', 'd', 'e', 'f', 'g', 'bad');
  await rig.finish();
  expect(await rig.statuses()).toEqual(Array(8).fill('COMPLETE'));
  const [first, ...rest] = rig.checked;
  expect([first.length, rest.length <= 7, rest.at(-1), rig.repository.read('bad')]).toEqual([
    8,
    true,
    ['bad', 'bad'],
    'mended',
  ]);
  expect(new Set(rig.checked.slice(0, -2).map(String)).size).toBe(rig.checked.length - 2);
  expect([
    rig.model.prompts().filter((prompt) => prompt.includes('check failed')).length,
    rig.repository.branches.size,
  ]).toEqual([1, 0]);
});

test('an author goes on without its unlanded work, and what comes back goes ahead of new tasks', async () => {
  const rig = await queueRig(
    { auto_merge: true },
    { fallback: onFeedback({ 'check failed': [write('bad', 'mended'), COMPLETE] }) },
  );
  const [second, seen] = [gate(write('b')), []];
  const look = ({ claude }) => (seen.push(rig.readIn(claude.launch.workingDirectory, 'bad')), second());
  await rig.addTasks(rig.task('Risky', write('bad')), rig.task('Second', look), rig.task('Third', write('c')));
  await rig.reaches('returned', undefined, undefined);
  expect([await rig.statuses(), seen, (await rig.status()).task_id]).toEqual([
    ['IN_PROGRESS', 'IN_PROGRESS', 'NOT_STARTED'],
    [undefined],
    'TASK_2',
  ]);
  second.open();
  await rig.finish();
  expect(rig.model.prompts().map((prompt) => /TASK_\d/.exec(prompt)[0])).toEqual([
    'TASK_1',
    'TASK_2',
    'TASK_1',
    'TASK_3',
  ]);
  expect(rig.model.prompts()[2]).toMatch(
    /has come back[^]*is `npm test`[^]*git merge main\n {4}npm test[^]*FAIL bad\.test/,
  );
  expect(rig.repository.landed.filter(({ file }) => file === 'bad').map(({ content }) => content)).toEqual([
    '',
    'mended',
  ]);
});

test("a conflict names the task on the other side, and a task's first summary outlasts its repair", async () => {
  const repair = [bash('git merge main'), { use: [{ ...COMPLETE.use[0], input: { summary: 'Resolved.' } }] }];
  const rig = await queueRig(
    { auto_merge: true },
    { agents: 2, fallback: onFeedback({ 'conflicts with main': repair }) },
  );
  await rig.addTasks(rig.task('Left', write('a', 'left')), rig.task('Right', write('a', 'right')));
  await rig.finish();
  expect(rig.model.prompts().at(-1)).toMatch(/- a\n[^]*- TASK_\d \((Left|Right)\), by Agent_\d.* Its summary: Done\./);
  expect(rig.repository.commits.map(({ message }) => message).toSorted((a, b) => a.localeCompare(b))).toEqual([
    'TASK_1: Left\n\nDone.',
    'TASK_2: Right\n\nDone.',
  ]);
});

test('a caller sees its place, calls a hanging check off, and reads a whole log', async () => {
  const rig = await queueRig({}, { agents: 3, settings: { max_wait_seconds: 2 } });
  await rig.add('hangs', 'bad', 'good');
  await rig.reaches('in_review', 'in_review', 'in_review');
  const { judge } = rig.host;
  const log = `FAIL early.test\n${'passing\n'.repeat(20_000)}the end`;
  rig.host.judge = (order) => (rig.readIn(order.folder, 'hangs') === '' ? gate()() : { ...judge(order), log });
  for (const position of [1, 2, 3])
    expect(await rig.ok('merge_work', task(position))).toMatchObject({ state: 'checking', submission: { position } });
  await rig.reaches('checking', 'queued', 'queued');
  expect(await rig.ok('merge_work', { ...task(1), cancel: true })).toMatchObject({ state: 'cancelled' });
  await rig.reaches('in_review', 'in_review', 'landed');
  expect(await rig.call('merge_work', { ...task(1), cancel: true })).toMatchObject(
    failure('OperationError', /nothing to call off/),
  );
  expect(await rig.call('merge_work', { agent_name: (await rig.tasks())[1].assignee })).toMatchObject({
    ...failure('OperationError', /check_command failed/),
    log: expect.stringMatching(/^FAIL early\.test\n[^]{1,6000}the end$/),
  });
  let whole = '';
  for (let offset = 0; offset !== null;) {
    const page = await rig.ok('review_work', { ...task(2), log: true, offset });
    [whole, offset] = [whole + page.log, page.next_offset];
  }
  expect([whole, rig.landedFiles(), rig.model.turns().length]).toEqual([log, ['good'], 3]);
});

test.each([
  ['nothing', () => {}, ['a']],
  ["the user's own status", (rig) => rig.cli.status(), ['a']],
  ['a status', (rig) => rig.status(), ['a', 'b']],
  ['a wait', (rig) => rig.ok('wait_for_agents'), ['a', 'b']],
  ['a review', (rig) => rig.ok('review_work', AGENT), ['a', 'b']],
])('after "checking" and then %s, the next merge lands %j', async (_, between, landed) => {
  const rig = await queueRig({}, { settings: { max_wait_seconds: 2 } });
  await rig.add('a', 'b');
  await rig.reaches('in_review', undefined);
  expect(await rig.ok('merge_work', AGENT)).toMatchObject({ state: 'checking', task_id: 'TASK_1' });
  await rig.reaches('landed', 'in_review');
  await between(rig);
  rig.world.killDaemon();
  expect((await rig.ok('merge_work', AGENT)).task_id).toBe(`TASK_${landed.length}`);
  await rig.pass(60_000);
  expect(rig.landedFiles()).toEqual(landed);
});

test('what lands is the fixed commit, until a turn or a failure gives its waiting author cause to change it', async () => {
  const rig = await queueRig({});
  await rig.add('a');
  await rig.reaches('in_review');
  const { revision } = await rig.ok('review_work', AGENT);
  await rig.ask('Agent_1', rig.model.cue(write('bad')));
  expect(await rig.call('merge_work', { ...AGENT, revision })).toMatchObject(
    failure('OperationError', /changed|no longer revision/),
  );
  expect(await rig.call('merge_work', AGENT)).toMatchObject(failure('OperationError', /check_command failed/));
  const folder = (await rig.status()).working_directory;
  rig.repository.write(folder, { file: 'bad', content: 'mended by hand' });
  const mended = await rig.ok('review_work', AGENT);
  const merging = rig.ok('merge_work', { ...AGENT, revision: mended.revision });
  await rig.reaches('checking');
  rig.repository.write(folder, { file: 'late', content: '' });
  const { commit } = await merging;
  expect([await rig.statuses(), rig.landedFiles()]).toEqual([['COMPLETE'], ['a', 'bad']]);
  expect(await rig.ok('merge_work', { ...AGENT, revision: mended.revision })).toMatchObject({
    state: 'merged',
    commit,
  });
  expect(rig.landedFiles()).toEqual(['a', 'bad']);
});

test.each(['a task', 'loose work'])(
  'with repair, %s that fails goes back, and lands once it is mended',
  async (kind) => {
    const rig = await queueRig({}, { fallback: onFeedback({ 'check failed': [write('bad', 'mended'), COMPLETE] }) });
    await (kind === 'a task' ? rig.add('bad') : rig.send('Agent_1', rig.model.cue(write('bad'))));
    await rig.finish();
    expect(await rig.ok('merge_work', { ...AGENT, repair: true })).toMatchObject({
      state: 'merged',
      nothing_to_merge: false,
    });
    expect([rig.repository.read('bad'), rig.checked.length]).toEqual(['mended', 2]);
  },
);

test.each(['a task', 'loose work'])('the repairs of %s end after three rounds', async (kind) => {
  const rig = await queueRig({}, { fallback: onFeedback({ 'check failed': [COMPLETE] }) });
  await (kind === 'a task' ? rig.add('bad') : rig.send('Agent_1', rig.model.cue(write('bad'))));
  await rig.finish();
  expect(await rig.cli.call('merge_work', { ...AGENT, repair: true })).toMatchObject(
    failure('OperationError', /check_command failed/),
  );
  expect([rig.checked.length, await rig.statuses()]).toEqual([3, kind === 'a task' ? ['BLOCKED'] : []]);
});

test('a task that changed nothing is accepted, with no check', async () => {
  const rig = await queueRig({});
  await rig.addTasks({ title: 'Look', description: rig.model.cue(COMPLETE) });
  await rig.reaches('in_review');
  await rig.finish();
  const { revision, file_count } = await rig.ok('review_work', task(1));
  expect(await rig.ok('merge_work', { ...task(1), revision })).toMatchObject({
    state: 'merged',
    nothing_to_merge: true,
  });
  expect([file_count, await rig.statuses(), rig.checked]).toEqual([0, ['COMPLETE'], []]);
  expect((await rig.ok('get_report')).completed).toMatchObject([{ commit: null, changed_nothing: true }]);
});

test.each([
  [undefined, 3],
  [['lock'], 2],
])('with setup_inputs %j, three checks are set up %i times', async (setup_inputs, count) => {
  const rig = await queueRig({ auto_merge: true, setup_command: 'npm ci', setup_inputs });
  for (const file of ['a', 'b', 'lock']) await rig.add(file).then(rig.finish);
  expect([rig.checked.length, rig.host.setups.length]).toEqual([3, count]);
  await rig.ok('delete_agent', AGENT);
  expect(rig.repository.checkouts.size).toBe(0);
});

test('deleting an author withdraws what has not landed and keeps it, and what had come back goes to another', async () => {
  const rig = await queueRig(
    { auto_merge: true },
    { fallback: onFeedback({ 'check failed': [write('bad', 'mended'), COMPLETE] }) },
  );
  const [second, third] = [gate(write('b')), gate()];
  await rig.addTasks(rig.task('Risky', write('bad')));
  await rig.reaches('checking');
  rig.repository.errors.land = operationError('index.lock exists.');
  await rig.addTasks(rig.task('Second', second), rig.task('Third', third));
  await rig.ok('update_task', { ...task(1), description: '' });
  await rig.reaches('returned', undefined, undefined);
  await rig.ok('update_task', { ...task(1), assignee: (await rig.worker()).agent_name });
  second.open();
  await rig.wait(third.reached);
  const { kept } = await rig.ok('delete_agent', { ...AGENT, force: true });
  delete rig.repository.errors.land;
  await rig.reaches('landed', 'withdrawn', undefined);
  expect([kept, (await rig.tasks())[1]]).toMatchObject([
    [expect.stringContaining('muster/agent_1-task_2')],
    { status: 'NOT_STARTED', note: expect.stringContaining('muster/agent_1-task_2') },
  ]);
  expect([...rig.repository.branches]).toEqual([['muster/agent_1-task_2', [{ file: 'b', content: '' }]]]);
  expect(rig.model.prompts().find((prompt) => prompt.includes('FOR Agent_2'))).toMatch(/TASK_1: Risky[^]*check failed/);
});

const [NO_SETUP, OFFLINE] = [
  { passed: false, log: 'npm ci', inSetup: true },
  { passed: false, log: 'getaddrinfo EAI_AGAIN example.com' },
];

test.each([
  ['a lost network that is back at once', 'landed', [OFFLINE, PASSED], 3],
  ['a set-up that meets a lost network on the base too', 'landed', [NO_SETUP, OFFLINE, NO_SETUP, OFFLINE], 5],
  ['a set-up that passes on the base', 'returned', [NO_SETUP, PASSED, NO_SETUP], 3],
  ['a set-up that fails on the base for no known cause', 'returned', Array(14).fill(NO_SETUP), 14],
])('after %s, the work is %s', async (_, state, answers, checks) => {
  const rig = await queueRig({ auto_merge: true }, { fallback: gate() });
  let count = 0;
  rig.host.judge = () => answers[count++] ?? PASSED;
  await rig.add('a');
  await rig.until(async () => expect(await rig.submissions()).toMatchObject([{ state }]), 900_000);
  expect(count).toBe(checks);
});

const HURRIED = { settings: { max_wait_seconds: 2 } };

test("the outcome that a model is owed outlasts a person's merge", async () => {
  const rig = await queueRig({}, HURRIED);
  await rig.add('a', 'b');
  await rig.reaches('in_review', undefined);
  await rig.ok('merge_work', AGENT);
  await rig.reaches('landed', 'in_review');
  for (const caller of [rig.cli, rig])
    expect(await caller.ok('merge_work', AGENT)).toMatchObject({ state: 'merged', task_id: 'TASK_1' });
  await rig.pass(60_000);
  expect(rig.landedFiles()).toEqual(['a']);
});

test('a request for changes calls off a merge with repair', async () => {
  const rig = await queueRig({}, { ...HURRIED, fallback: onFeedback({ 'Not so': [write('b'), COMPLETE] }) });
  await rig.add('a');
  await rig.reaches('in_review');
  await rig.ok('merge_work', { ...AGENT, repair: true });
  await rig.ok('request_changes', { ...AGENT, comments: 'Not so' });
  await rig.pass(120_000);
  expect([await rig.statuses(), rig.landedFiles()]).toEqual([['REVIEW'], []]);
});

test.each([
  ['its task', () => task(1)],
  ['its revision', ({ revision }) => ({ ...AGENT, revision })],
])('a merge with repair can be asked about by %s while it is mended, and afterwards', async (_, which) => {
  const repair = gate(write('bad', 'mended'));
  const fallback = onFeedback({ 'check failed': [repair, COMPLETE] });
  const rig = await queueRig({}, { ...HURRIED, fallback });
  await rig.add('bad');
  await rig.reaches('in_review');
  const order = { ...which(await rig.ok('review_work', AGENT)), repair: true };
  await rig.ok('merge_work', order);
  await rig.reaches('returned');
  expect((await rig.ok('merge_work', order)).state).toBe('checking');
  repair.open();
  await rig.reaches('landed');
  expect((await rig.ok('merge_work', order)).state).toBe('merged');
});

test.each(['interrupt', 'stop'])('a repair of loose work that is cut off by %s does not land', async (action) => {
  const fallback = onFeedback({ 'check failed': [write('bad', 'half'), gate()] });
  const rig = await queueRig({}, { ...HURRIED, fallback });
  await rig.ask('Agent_1', rig.model.cue(write('bad')));
  await rig.ok('merge_work', { ...AGENT, repair: true });
  await rig.pass(30_000);
  await rig.ok('control_agent', { ...AGENT, action });
  await rig.pass(60_000);
  expect(await rig.call('merge_work', AGENT)).toMatchObject(failure('OperationError', /repair was cut off/));
  expect(rig.landedFiles()).toEqual([]);
});

test("a blocked task that is taken up again does not take another task's work along", async () => {
  const rig = await queueRig({ auto_merge: true }, { fallback: onFeedback({ 'Try again': [write('a'), COMPLETE] }) });
  await rig.addTasks({ title: 'Stuck' });
  await rig.until(async () => expect(await rig.statuses()).toEqual(['BLOCKED']));
  await rig.add('b');
  await rig.reaches(undefined, 'checking');
  await rig.ok('update_task', { ...task(2), status: 'CANCELLED' });
  await rig.ok('update_task', { ...task(1), status: 'IN_PROGRESS', description: 'Try again' });
  await rig.finish();
  expect([await rig.statuses(), rig.landedFiles()]).toEqual([['COMPLETE', 'CANCELLED'], ['a']]);
});
