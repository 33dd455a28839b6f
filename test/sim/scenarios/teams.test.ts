import { expect, test } from 'vitest';
import { operationError } from '../../../src/core/errors.ts';
import { bash, failure, gate, say } from '../rig.ts';
import { COMPLETE, onFeedback, teamRig, teamTool, write } from '../teamwork.ts';

const MAIN = { session_id: 'main' };
const WORKER = { worktree: true, take_tasks: true, claude_config: { permission_mode: 'acceptEdits' } };
const SAVED = { roles: { baker: WORKER }, teams: { bakery: { auto_merge: true, goal: 'Open', agents: { baker: 2 } } } };

test('an unknown role or team lists the known ones, and makes nothing', async () => {
  const rig = teamRig({ settings: SAVED });
  expect(await rig.call('create_session', { root_path: rig.project, team: 'bakers' })).toMatchObject(
    failure('ValidationError', /teams are: default, bakery/),
  );
  await rig.session();
  expect(await rig.call('create_agent', { ...MAIN, role: 'constructor' })).toMatchObject(
    failure('ValidationError', /roles are: worker, reviewer, baker/),
  );
  expect(await rig.ok('get_session_status')).toMatchObject({
    sessions: [{ agents: [] }],
    teams: ['default', 'bakery'],
  });
});

test('a team starts once, however often the daemon dies, and arguments override it', async () => {
  for (let commits = 1; commits <= 8; commits++) {
    const rig = teamRig({ settings: SAVED });
    await rig.ok('get_session_status');
    let left = commits;
    rig.world.disk.onCommit = () => --left === 0 && rig.world.killDaemon();
    expect(await rig.session({ team: 'Bakery', goal: 'Close' })).toMatchObject({
      goal: 'Close',
      auto_merge: true,
      agents: [{ role: 'baker', status: 'ACTIVE' }, { role: 'baker' }],
    });
    expect(await rig.agents()).toHaveLength(2);
  }
});

test('a team that is too large makes nothing, and one that cannot all start says which did', async () => {
  const rig = teamRig({ settings: { ...SAVED, max_agents: 3 } });
  const order = { root_path: rig.project, session_name: 'main' };
  expect(await rig.call('create_session', { ...order, team: 'default' })).toMatchObject(
    failure('ResourceError', /limit of 3/),
  );
  rig.world.on(
    'started',
    ({ claude }) => claude.launch.name === 'Agent_2' && rig.world.time.after(1, () => claude.kill()),
  );
  expect(await rig.call('create_session', { ...order, team: 'bakery' })).toMatchObject({
    ...failure('OperationError', /Agent_2 could not start.*Agent_1 started/),
    started: ['Agent_1'],
    failed: [{ agent_name: 'Agent_2', role: 'baker' }],
  });
});

test("where only the user approves, a saved team's grants hold, and a caller adds or drops none", async () => {
  const guarded = {
    check_command: 'npm test',
    require_review: true,
    disallowed_tools: ['Bash(rm *)'],
    agents: { baker: 1 },
  };
  const rig = teamRig({ settings: { approvals: 'person', roles: SAVED.roles, teams: { guarded } } });
  await rig.session({ team: 'guarded' });
  const changes = [
    { check_command: '' },
    { require_review: false },
    { disallowed_tools: [] },
    { allowed_tools: ['Bash'] },
  ];
  for (const change of changes)
    expect(await rig.call('update_session', { ...MAIN, ...change })).toMatchObject(
      failure('SecurityError', /only the user/),
    );
  expect(await rig.ok('update_session', { ...MAIN, goal: 'New' })).toMatchObject({ goal: 'New', require_review: true });
  expect(rig.claude(await rig.ok('create_agent', { ...MAIN, role: 'worker' })).launch.config.allowed_tools).toEqual([]);
  expect((await rig.cli.ok('update_session', { ...MAIN, ...changes[3] })).allowed_tools).toEqual(['Bash']);
});

test('new rules cut no turn short, and are in force for the next', async () => {
  const rig = teamRig();
  const agent = await rig.agent();
  const step = gate(say('whole'));
  const first = await rig.send('Agent_1', rig.model.cue(step));
  const second = await rig.send('Agent_1', rig.model.cue(bash('make'), say('made')));
  await rig.ok('update_session', { ...MAIN, allowed_tools: ['Bash'] });
  await rig.pass(60_000);
  expect((await rig.status()).warnings).toEqual([expect.stringContaining('earlier rules')]);
  step.open();
  expect((await rig.settled(first, second)).map(({ response }) => response)).toEqual(['whole', 'made']);
  expect(await rig.status()).toMatchObject({
    conversation_id: agent.conversation_id,
    iterm_tab_id: agent.iterm_tab_id,
    warnings: [],
  });
});

test('a request that keeps coming suggests its rule, and remembering it for the session spares the others', async () => {
  const rig = teamRig();
  await rig.session();
  await rig.ok('create_agent', { ...MAIN, count: 2, claude_config: { permission_mode: 'manual' } });
  const allow = async (more) => {
    const sent = await rig.ask('Agent_1', rig.model.cue(bash('npm test')));
    const answer = await rig.allow(sent.requests[0], more);
    await rig.settled(sent);
    return answer;
  };
  expect([await allow(), await allow(), await allow()].map(({ suggestion }) => suggestion)).toEqual([
    null,
    null,
    expect.stringContaining('add Bash(npm test) to allowed_tools'),
  ]);
  expect(await allow({ remember: true, scope: 'session' })).toMatchObject({
    remembered: ['Bash(npm test)'],
    suggestion: null,
  });
  await rig.ask('Agent_2', 'hello');
  expect(rig.claude(await rig.status('Agent_2')).launch.config.allowed_tools).toEqual(['Bash(npm test)']);
});

test("a session's budget counts deleted agents, holds new ones, and a higher one sets the tasks going again", async () => {
  const rig = teamRig({ fallback: onFeedback({ 'You were working': [COMPLETE], 'This task': [COMPLETE] }) });
  await rig.agent();
  await rig.ask('Agent_1', 'spend');
  const { cost_usd } = await rig.status();
  await rig.ok('delete_agent', { agent_name: 'Agent_1' });
  await rig.ok('update_session', { ...MAIN, budget_usd: cost_usd });
  expect(await rig.agent({ take_tasks: true })).toMatchObject({
    held_reason: 'budget',
    warnings: [expect.stringContaining('update_session')],
  });
  await rig.addTasks({ title: 'Bake' });
  await rig.pass(60_000);
  expect(await rig.ok('get_report')).toMatchObject({
    needs_you: [{ kind: 'budget' }],
    cost_usd,
    agents: [{ agent_name: 'Agent_2' }, { agent_name: 'Agent_1', state: 'deleted', cost_usd }],
  });
  await rig.ok('update_session', { ...MAIN, no_budget: true });
  await rig.ok('wait_for_agents');
  expect(await rig.statuses()).toEqual(['COMPLETE']);
});

test('turning auto_merge on lands what waits, and require_review stops what has not landed', async () => {
  const rig = teamRig();
  rig.host.checkMs = () => 8000;
  await rig.session({ check_command: 'npm test' });
  await rig.worker({ take_tasks: true });
  await rig.addTasks(rig.task('First', write('a')));
  await rig.ok('wait_for_agents');
  await rig.ok('update_session', { ...MAIN, auto_merge: true });
  await rig.until(async () => expect((await rig.tasks())[0].submission.state).toBe('checking'));
  await rig.ok('update_session', { ...MAIN, require_review: true });
  await rig.pass(60_000);
  expect([rig.landedFiles(), (await rig.ok('get_report')).needs_you]).toMatchObject([[], [{ kind: 'review' }]]);
  await rig.ok('update_session', { ...MAIN, require_review: false });
  await rig.ok('wait_for_agents');
  expect(rig.landedFiles()).toEqual(['a']);
});

test.each([true, false])(
  'a new check command applies to work that is being checked (worktree: %s)',
  async (worktree) => {
    const rig = teamRig();
    rig.host.checkMs = () => 8000;
    rig.host.judge = ({ checkCommand }) => ({ passed: checkCommand === 'lax', log: 'FAIL' });
    await rig.session({ check_command: 'lax', auto_merge: true });
    await rig.worker({ take_tasks: true, worktree });
    await rig.addTasks(rig.task('First', write('a')));
    await rig.until(() => expect(rig.host.checks.size).toBe(1));
    await rig.ok('update_session', { ...MAIN, check_command: 'strict' });
    await rig.pass(120_000);
    expect(await rig.statuses()).toEqual(['BLOCKED']);
  },
);

test('the report says what landed and when, what each task cost with its review, and what is stuck on what', async () => {
  const verdicts = ['request_changes', 'approve'];
  const review = () => teamTool('submit_review', { verdict: verdicts.shift(), comments: 'More' });
  const rig = teamRig({
    fallback: onFeedback({
      'Give your verdict': [review],
      'asks for changes': [write('b'), COMPLETE],
      ': First': [write('a'), COMPLETE],
    }),
  });
  await rig.session({ auto_merge: true, require_review: true });
  await rig.worker({ take_tasks: true });
  await rig.ok('create_agent', { ...MAIN, role: 'reviewer' });
  const stuck = { title: 'Stuck', description: rig.model.cue(teamTool('block_task', { reason: 'Which flour?' })) };
  await rig.addTasks({ title: 'First' }, stuck, { title: 'Then', depends_on: ['Stuck'] });
  await rig.ok('wait_for_agents');
  const report = await rig.ok('get_report');
  expect(report).toMatchObject({
    needs_you: [{ kind: 'tasks' }],
    completed: [{ task_id: 'TASK_1', summary: 'Done.', agent_name: 'Agent_1', commit: expect.any(String), rounds: 2 }],
    in_progress: [],
    blocked: [{ task_id: 'TASK_2', note: expect.stringContaining('Which flour?') }],
    remaining: [{ task_id: 'TASK_3', stuck_on: ['TASK_2'] }],
  });
  expect(report.completed[0].cost_usd + report.blocked[0].cost_usd).toBeCloseTo(report.cost_usd, 3);
  await rig.pass(600_000);
  expect([
    (await rig.ok('get_report', { since: '5m' })).completed,
    (await rig.ok('get_report', { since: '1h' })).completed,
  ]).toEqual([[], report.completed]);
  expect(await rig.call('get_report', { since: 'last night' })).toMatchObject(
    failure('ValidationError', /such as 30m/),
  );
});

test('a brief wait gives the agents that changed or need someone, and counts the rest', async () => {
  const rig = teamRig();
  await rig.session();
  await rig.ok('create_agent', { ...MAIN, count: 4, claude_config: { permission_mode: 'manual' } });
  await rig.ask('Agent_4', rig.model.cue(bash('make')));
  const chat = rig.connect({ isBrief: true });
  const { cursor } = await chat.ok('wait_for_agents');
  await rig.ask('Agent_2', 'hello');
  const news = await chat.ok('wait_for_agents', { since: cursor, until: 'any' });
  expect([news.agents.map(({ agent_name }) => agent_name), news.unchanged_agents]).toEqual([
    ['Agent_2', 'Agent_4'],
    { idle: 2 },
  ]);
  expect(JSON.stringify(news)).not.toMatch(/null|\[\]|agent_id/);
  expect((await rig.ok('wait_for_agents', { since: cursor, until: 'any' })).agents).toHaveLength(4);
});

test('a notify_command that fails or hangs holds nothing up, and what it missed is passed on later, in order', async () => {
  const rig = teamRig({ settings: { notify_command: ['notify'] } });
  const { desktop } = rig.world;
  desktop.beforeRelay = () => rig.world.time.sleep(15_000).then(() => Promise.reject(operationError('No network')));
  await rig.agent();
  for (const name of ['one', 'two']) {
    const { requests } = await rig.ask('Agent_1', rig.model.cue(bash(name)));
    await rig.pass(5000);
    await rig.allow(requests[0]);
    await rig.ok('wait_for_agents');
  }
  expect([desktop.notices.length, desktop.relayed]).toEqual([2, []]);
  desktop.beforeRelay = async () => {};
  await rig.pass(600_000);
  expect(desktop.relayed.map(({ body }) => body)).toEqual(['Bash: one', 'Bash: two']);
});

test("where only the user approves, a caller takes no team's or role's grants to a wider place, and raises no budget", async () => {
  const roles = { ...SAVED.roles, boxed: { min_security_level: 'HIGH' } };
  const teams = { boxed: { security_level: 'HIGH', allowed_tools: ['Bash'] }, fixed: { root_path: '/elsewhere' } };
  const rig = teamRig({ settings: { approvals: 'person', roles, teams } });
  await rig.session({ budget_usd: 5 });
  const place = { root_path: rig.project, session_name: 'other' };
  for (const [name, input] of [
    ['create_session', { ...place, team: 'boxed', security_level: 'MEDIUM' }],
    ['create_session', { ...place, team: 'fixed' }],
    ['create_agent', { ...MAIN, role: 'baker', worktree: false }],
    ['create_agent', { ...MAIN, role: 'boxed' }],
    ['update_session', { ...MAIN, no_budget: true }],
    ['update_session', { ...MAIN, budget_usd: 6 }],
  ])
    expect(await rig.call(name, input)).toMatchObject(failure('SecurityError', /only the user|needs level HIGH/));
  expect((await rig.ok('update_session', { ...MAIN, budget_usd: 4 })).budget_usd).toBe(4);
});

test("a rule that is dropped is gone for the agent that asked too, and a built-in role's rule follows the check", async () => {
  const rig = teamRig();
  await rig.session({ check_command: 'old' });
  const agent = await rig.agent({ role: 'reviewer' });
  const sent = await rig.ask('Agent_1', rig.model.cue(bash('npm publish')));
  await rig.allow(sent.requests[0], { remember: true, scope: 'session' });
  await rig.ok('update_session', { ...MAIN, allowed_tools: [], check_command: 'new' });
  await rig.ask('Agent_1', 'hello');
  expect(rig.claude(agent).launch).toMatchObject({
    remembered: { rules: [] },
    config: { allowed_tools: ['Bash(new)'] },
  });
});

test('an open pull request that no reviewer has seen waits for the user once reviews are required', async () => {
  const rig = teamRig();
  rig.forge.rules.approvals = 1;
  await rig.session({ landing: 'pull_request', auto_merge: true });
  await rig.worker({ take_tasks: true });
  await rig.addTasks(rig.task('First', write('a')));
  await rig.ok('wait_for_agents');
  for (const change of [{ require_review: true }, { auto_merge: false }, { auto_merge: true }])
    await rig.ok('update_session', { ...MAIN, ...change });
  rig.forge.remark(rig.forge.pulls[0], { kind: 'approval' });
  await rig.pass(600_000);
  expect([rig.landedFiles(), (await rig.ok('get_report')).needs_you]).toMatchObject([[], [{ kind: 'pull_request' }]]);
});

test('the pages of a brief wait have every reply', async () => {
  const rig = teamRig({ settings: { max_agents_per_session: 30 }, fallback: () => say('long '.repeat(2000)) });
  await rig.session();
  await rig.ok('create_agent', { ...MAIN, count: 30 });
  await rig.ok('broadcast_message', { ...MAIN, message: 'Go' });
  const [chat, pages] = [rig.connect({ isBrief: true }), []];
  for (let offset = 0; offset !== undefined; offset = pages.at(-1).next_offset)
    pages.push(await chat.ok('wait_for_agents', { offset }));
  expect([pages.length > 1, pages.flatMap(({ messages = [] }) => messages).length]).toEqual([true, 30]);
});
