import { cpSync, readdirSync, readFileSync, symlinkSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { Client } from '@modelcontextprotocol/client';
import { StdioClientTransport } from '@modelcontextprotocol/client/stdio';
import { expect, test } from 'vitest';
import { callTool } from '../../src/cli/demo/stage.ts';
import { failure, gate, isRunning, say } from '../support/harness.ts';
import { CHECKOUT, MUSTER } from '../support/rig.ts';
import { reusedRig } from './shared-rig.ts';

const reuse = reusedRig();
const nothing = () => {};
const shared = () => reuse(nothing);

const SETTINGS =
  'goal setup_command check_command setup_inputs auto_merge require_review landing budget_usd allowed_tools disallowed_tools';

/** The public surface: each tool's effect and arguments. Add to it, and rename nothing. */
const TOOLS = {
  create_session: ['changes', `root_path session_name team security_level host ${SETTINGS}`],
  update_session: ['changes', `session_id session_name ${SETTINGS} no_budget`],
  get_report: ['reads', 'session_id since offset'],
  show_team: ['reads', 'session_id offset'],
  get_session_status: ['reads', 'session_id offset'],
  delete_session: ['destroys', 'session_id force'],
  create_agent: [
    'changes',
    'session_id agent_name role count specialization system_prompt_suffix claude_config budget_usd worktree base take_tasks take_reviews fresh_context host headless from_conversation',
  ],
  delete_agent: ['destroys', 'agent_name force'],
  send_message_to_agent: [
    'changes',
    'agent_name message prepend_adder wait_for_response timeout_seconds when idempotency_key',
  ],
  clear_agent_conversation: ['destroys', 'agent_name preserve_state'],
  start_new_agent_conversation: ['changes', 'agent_name restore_context'],
  wait_for_agents: ['reads', 'message_ids agent_names until since timeout_seconds offset'],
  read_agent: ['reads', 'agent_name message_id request_id offset screen'],
  respond_to_request: ['destroys', 'request_id decision reason remember scope answers option'],
  control_agent: ['destroys', 'agent_name action message_id budget_usd claude_config take_tasks take_reviews headless'],
  broadcast_message: ['changes', 'session_id message agent_names prepend_adder'],
  review_work: ['reads', 'agent_name session_id task_id path log offset'],
  merge_work: ['changes', 'agent_name session_id task_id strategy revision repair cancel'],
  request_changes: ['changes', 'agent_name session_id task_id comments lines'],
  add_tasks: ['changes', 'session_id tasks import_path issues dry_run'],
  list_tasks: ['reads', 'session_id task_id offset'],
  update_task: ['changes', 'session_id task_id status assignee priority title description depends_on note'],
};

async function connect(rig, { muster = MUSTER, ...options }) {
  const client = new Client({ name: 'test', version: '1.0.0' }, options);
  const env = { LOGNAME: '', USER: '', TERM: '', ...rig.env };
  await client.connect(new StdioClientTransport({ command: process.execPath, args: [muster, 'mcp'], env, cwd: '/' }));
  return client;
}

/** A copy of this build that says it was made later. */
function newerBuild({ root }) {
  const dist = join(root, 'newer/dist');
  cpSync(join(CHECKOUT, 'dist'), dist, { recursive: true });
  cpSync(join(CHECKOUT, 'package.json'), join(root, 'newer/package.json'));
  symlinkSync(join(CHECKOUT, 'node_modules'), join(root, 'newer/node_modules'));
  for (const file of readdirSync(dist).flatMap((name) => (name.endsWith('.js') ? join(dist, name) : [])))
    writeFileSync(file, readFileSync(file, 'utf8').replaceAll(/builtAt: (?=\d)/g, 'builtAt: 1 + '));
  return join(dist, 'muster.js');
}

test('the tools, their arguments and their hints are pinned, and listing them starts no daemon', async () => {
  const rig = await shared();
  const listed = await rig.client.listTools();
  expect(listed.tools.map(({ name }) => name).toSorted()).toEqual(Object.keys(TOOLS).toSorted());
  for (const { name, inputSchema, ...rest } of listed.tools) {
    const [effect, names] = TOOLS[name];
    expect(Object.keys(inputSchema.properties), name).toEqual(names.split(' '));
    expect(rest, name).toEqual({
      title: expect.stringMatching(/^[A-Z]/),
      description: expect.stringMatching(/\.$/),
      annotations: { readOnlyHint: effect === 'reads', destructiveHint: effect === 'destroys' },
    });
  }
  expect(Buffer.byteLength(JSON.stringify(listed))).toBeLessThan(26_000);
  expect(await rig.daemonPid()).toBeNull();
});

test('an unknown tool fails in the usual shape, and an agent gets no tools', async () => {
  const rig = await shared();
  for (const name of ['make_coffee', 'read_audit']) {
    const { isError, content } = await rig.client.callTool({ name, arguments: {} });
    expect([isError, content.length]).toEqual([true, 1]);
    expect(JSON.parse(content[0].text)).toMatchObject(failure('ValidationError', /no tool.*create_session/));
  }

  const inside = await rig.connect({ MUSTER_AGENT_ID: 'agent_0123456789ab' });
  expect((await inside.client.listTools()).tools).toEqual([]);
  expect(inside.client.getInstructions()).toBeUndefined();
  expect(await inside.call('create_session', { root_path: rig.project })).toMatchObject(
    failure('SecurityError', /agent/),
  );
  expect((await rig.ok('get_session_status')).sessions).toEqual([]);
});

test('clients of the current protocol and of older ones are served alike', async () => {
  const rig = await shared();
  for (const [version, options] of [
    ['2026-07-28', { versionNegotiation: { mode: { pin: '2026-07-28' } } }],
    ['2025-11-25', { supportedProtocolVersions: ['2025-11-25'] }],
    ['2024-11-05', { supportedProtocolVersions: ['2024-11-05'] }],
  ]) {
    const client = await connect(rig, options);
    expect(client.getNegotiatedProtocolVersion()).toBe(version);
    expect((await client.listTools()).tools).toHaveLength(Object.keys(TOOLS).length);
    expect(await callTool(client, 'get_session_status', {})).toMatchObject({ success: true, sessions: [] });
    await client.close();
  }
});

function watched(rig, name, input, options = {}) {
  const progress = [];
  const onprogress = (step) => progress.push(step.progress);
  return { progress, result: rig.client.callTool({ name, arguments: input }, { onprogress, ...options }) };
}

let creating;
async function watchedAgent(rig) {
  creating = watched(rig, 'create_agent', { session_id: (await rig.session()).session_id });
  await creating.result;
}

test('progress only grows, and a wait that is cancelled leaves the agent working', async () => {
  const rig = await reuse(watchedAgent);
  const held = gate(say('Finished'));
  const cancel = new AbortController();
  const order = { agent_name: 'Agent_1', message: rig.model.cue(held), wait_for_response: true, timeout_seconds: 600 };
  const sending = watched(rig, 'send_message_to_agent', order, { signal: cancel.signal });
  await held.reached;
  // The third is a heartbeat, which keeps a client's own time limit from running out.
  await expect.poll(() => sending.progress.length).toBeGreaterThan(2);
  cancel.abort();
  await expect(sending.result).rejects.toThrow(/abort/i);
  for (const { progress } of [creating, sending]) {
    expect(progress.length).toBeGreaterThan(1);
    expect(progress).toEqual([...new Set(progress)].toSorted((a, b) => a - b));
    expect(progress.at(-1)).toBeLessThanOrEqual(100);
  }
  expect(await rig.status()).toMatchObject({ activity: 'working' });
  held.open();
  await rig.ok('wait_for_agents', { timeout_seconds: 45 });
  const { messages } = await rig.ok('read_agent', { agent_name: 'Agent_1' });
  expect(messages.map(({ response }) => response)).toEqual(['Finished']);
});

test('a newer build replaces the daemon under a working agent, and an older client then uses it', async () => {
  const rig = await reuse(watchedAgent);
  const agent = await rig.status();
  const held = gate(say('Across the upgrade'));
  const waiting = rig.ask('Agent_1', rig.model.cue(held));
  await held.reached;
  const older = await rig.daemonPid();

  const client = await connect(rig, { muster: newerBuild(rig) });
  expect(await callTool(client, 'get_session_status', {})).toMatchObject({
    sessions: [{ agents: [{ process_id: agent.process_id, activity: 'working' }] }],
  });
  const newer = await rig.daemonPid();
  expect(newer).not.toBe(older);
  await expect.poll(() => isRunning(older)).toBe(false);

  held.open();
  expect(await waiting).toMatchObject({ response: 'Across the upgrade' });
  expect(await rig.ask('Agent_1', 'Again')).toMatchObject({ response: 'ok' });
  expect(await callTool(client, 'get_session_status', {})).toMatchObject({ success: true });
  expect(await rig.daemonPid()).toBe(newer);
  expect(rig.model.turns()).toHaveLength(2);
});
