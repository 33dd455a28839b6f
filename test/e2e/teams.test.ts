import { existsSync, mkdirSync, readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { CHECKOUT } from '../support/files.ts';
import { bash, createRig, failure, say, use, writeFile } from '../support/harness.ts';
import { COMPLETE, teamTool, withRepository } from '../support/repository.ts';

const MAIN = { session_id: 'main' };
const MANUAL = { claude_config: { permission_mode: 'manual' } };

test("Claude Code judges a session's rules, which reach a running agent in its own conversation", async () => {
  const rig = await createRig();
  await rig.session();
  await rig.ok('create_agent', { ...MAIN, ...MANUAL, count: 2 });
  const run = (name, command) => rig.ask(name, rig.model.cue(bash(command), say('ran')));
  await rig.ask('Agent_2', 'Remember APPLE');
  const asked = await run('Agent_1', 'mkdir -p made');
  const { remembered } = await rig.allow(asked.requests[0], { remember: true, scope: 'session' });
  expect(remembered).toContain('Bash(mkdir -p made)');
  expect((await run('Agent_2', 'mkdir -p made')).response).toBe('ran');
  expect(rig.model.calls.at(-1).history).toContain('APPLE');

  await rig.cli([
    'session',
    'update',
    'main',
    '--allowed-tools',
    'Bash(touch *)',
    '--disallowed-tools',
    'Bash(touch no*)',
  ]);
  for (const command of ['touch yes', 'touch no']) await run('Agent_2', command);
  expect(readdirSync(rig.project).filter((name) => /^(yes|no)$/.test(name))).toEqual(['yes']);
  expect((await run('Agent_2', 'touch a && rm yes')).requests).toHaveLength(1);
});

test('a built-in worker edits, commits and checks unasked in its own worktree, and asks for anything outside it', async () => {
  const rig = withRepository(await createRig());
  await rig.session({ auto_merge: true, check_command: 'test -f a.txt' });
  await rig.ok('create_agent', { ...MAIN, ...MANUAL, role: 'worker', fresh_context: true });
  const steps = [
    use('Write', { file_path: 'a.txt', content: 'a' }),
    bash('git add a.txt && git commit -m Add'),
    bash('test -f a.txt'),
  ];
  const outside = use('Write', { file_path: join(rig.project, 'b.txt'), content: 'b' });
  await rig.addTasks(
    { title: 'APPLE', description: rig.model.cue(...steps, COMPLETE) },
    { title: 'Ask', description: rig.model.cue(teamTool('block_task', { reason: 'Where?' })) },
  );
  await expect.poll(rig.statuses).toEqual(['COMPLETE', 'BLOCKED']);
  await rig.ok('update_task', { ...MAIN, task_id: 'TASK_2', status: 'IN_PROGRESS', note: rig.model.cue(outside) });
  expect((await rig.ok('wait_for_agents')).agents[0].requests).toMatchObject([{ tool_name: 'Write' }]);
  expect(rig.model.calls.at(-1).history).toMatch(/^(?![^]*APPLE)[^]*Where\?/);
  expect((await rig.cli(['report'])).stdout).toMatch(
    /1 task completed[^]*Needs you[^]*b\.txt[^]*Completed[^]*TASK_1 APPLE/,
  );
});

test("a role has its MCP servers and folders, a caller can add neither, and a saved team keeps the file's comments", async () => {
  const rig = await createRig();
  const docs = join(rig.home, 'docs');
  writeFile(join(docs, 'guide.txt'), 'PELICAN');
  const shop = { command: process.execPath, args: [join(CHECKOUT, 'test/support/asking-server.mjs')] };
  const path = rig.configure({ roles: { clerk: { ...MANUAL, mcp_servers: { shop }, add_dirs: ['~/docs'] } } });
  writeFile(path, `// Mine\n${readFileSync(path, 'utf8')}`);
  await rig.session({ goal: 'Sell' });
  expect(await rig.call('create_agent', { ...MAIN, add_dirs: ['/'] })).toMatchObject(
    failure('ValidationError', /Unknown key/),
  );
  await rig.ok('create_agent', { ...MAIN, role: 'clerk', specialization: 'tills' });
  expect(await rig.cliJson('team', 'save', 'main', 'shop')).toMatchObject({ agents: { 'shop-agent': 1 } });
  expect(readFileSync(path, 'utf8')).toMatch(/^\/\/ Mine\n/);

  const again = await rig.ok('create_session', { root_path: rig.project, session_name: 'again', team: 'shop' });
  expect(again).toMatchObject({ goal: 'Sell', agents: [{ agent_name: 'Agent_2', specialization: 'tills' }] });
  expect((await rig.ask('Agent_2', rig.model.cue(use('Read', { file_path: join(docs, 'guide.txt') })))).state).toBe(
    'answered',
  );
  expect(rig.model.toolResults()).toContain('PELICAN');
  const useServer = () => rig.ask('Agent_2', rig.model.cue(use('mcp__shop__ask', { message: 'Sure?' })));
  await expect.poll(async () => (await useServer()).requests).toMatchObject([{ tool_name: 'mcp__shop__ask' }]);
});

test("from_conversation forks the user's conversation, into a worktree too, and leaves it as it was", async () => {
  const rig = withRepository(await createRig());
  const { conversation_id } = await rig.agent();
  await rig.ask('Agent_1', 'Remember APPLE');
  await rig.ok('delete_agent', { agent_name: 'Agent_1' });
  const projects = join(rig.home, '.claude/projects');
  const transcript = readdirSync(projects)
    .map((name) => join(projects, name, `${conversation_id}.jsonl`))
    .find(existsSync);
  const before = readFileSync(transcript, 'utf8');
  const fork = { ...MAIN, from_conversation: conversation_id };
  for (const worktree of [false, true]) {
    const { agent_name, working_directory } = await rig.ok('create_agent', {
      ...fork,
      worktree,
      claude_config: { allowed_tools: ['Bash'] },
    });
    await rig.ask(agent_name, rig.model.cue(bash('touch forked')));
    expect([rig.model.calls.at(-1).history, existsSync(join(working_directory, 'forked'))]).toEqual([
      expect.stringContaining('APPLE'),
      true,
    ]);
    expect((await rig.status(agent_name)).conversation_id).not.toBe(conversation_id);
    for (const action of ['stop', 'resume']) await rig.control(action, agent_name);
    await rig.ask(agent_name, 'again');
    expect(rig.model.calls.at(-1).history).toMatch(/APPLE[^]*touch forked/);
  }
  expect(readFileSync(transcript, 'utf8')).toBe(before);

  mkdirSync(join(rig.home, 'other'));
  await rig.ok('create_session', { root_path: join(rig.home, 'other') });
  expect(await rig.call('create_agent', { ...fork, session_id: 'other' })).toMatchObject(
    failure('ValidationError', /no conversation/),
  );
  rig.configure({ approvals: 'person' });
  expect(await rig.call('create_agent', fork)).toMatchObject(failure('SecurityError', /only the user/));
});

test('notify_command gets each notification as JSON, and one that fails shows in the status and in doctor', async () => {
  const rig = await createRig();
  const log = join(rig.root, 'notices');
  rig.configure({ notify_command: ['sh', '-c', 'cat >>"$0"', log] });
  await rig.agent();
  const { requests } = await rig.ask('Agent_1', rig.model.cue(bash('touch "$(id)"')));
  await expect
    .poll(() => JSON.parse(readFileSync(log, 'utf8')))
    .toMatchObject({ title: 'Agent_1 needs you', body: 'Bash: touch "$(id)"' });
  rig.configure({ notify_command: ['sh', '-c', 'echo No route >&2; exit 1'] });
  await rig.allow(requests[0]);
  await expect
    .poll(async () => (await rig.ok('get_report')).system_warnings)
    .toEqual([expect.stringContaining('No route')]);
  expect((await rig.cli(['doctor'])).stdout).toMatch(/notify_command.*No route/);
});
