import { existsSync, readdirSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { expect, test } from 'vitest';
import { bash, failure, gate, isRunning, rigWithAgent, say } from '../support/harness.ts';
import { reusedRig, withAgent } from './shared-rig.ts';

const reuse = reusedRig();
const AGENT = { agent_name: 'Agent_1' };
const auditOf = async (rig, operation) =>
  (await rig.cliJson('audit')).entries.filter((entry) => entry.operation === operation);
const hasWatchdog = (rig) => expect.poll(() => rig.tmux('list-sessions')).toContain('watchdog');

async function killDaemon(rig) {
  const pid = await rig.daemonPid();
  process.kill(pid, 'SIGKILL');
  return pid;
}

test('a dead daemon comes back without a call, and all that was under way goes on; a stopped one stays down', async () => {
  const { rig, agent } = await rigWithAgent();
  await hasWatchdog(rig);
  const [beforeTool, beforeReply] = [gate(bash('touch made')), gate(say('first'))];
  const asking = rig.ask('Agent_1', rig.model.cue(beforeTool, beforeReply));
  await beforeTool.reached;
  await killDaemon(rig);
  beforeTool.open();
  const sent = [await asking, await rig.send('Agent_1', 'second')];
  await killDaemon(rig);
  expect((await rig.status()).requests).toEqual(sent[0].requests);

  await rig.allow(sent[0].requests[0]);
  await beforeReply.reached;
  await killDaemon(rig);
  beforeReply.open();
  await expect.poll(rig.model.prompts).toContain('second');
  expect(await rig.settled(...sent)).toMatchObject([{ response: 'first' }, { response: 'ok' }]);
  expect(existsSync(join(rig.project, 'made'))).toBe(true);
  expect([rig.model.turns().length, (await auditOf(rig, 'send_message_to_agent')).length]).toEqual([2, 2]);

  await killDaemon(rig);
  await rig.cli(['daemon', 'stop']);
  expect(rig.tmux('list-sessions', '-F', '#{session_name}')).toBe(`${agent.agent_id}\n`);
  expect([await rig.daemonPid(), await isRunning(agent.process_id)]).toEqual([null, true]);
});

test('killed in the middle of a create or a delete, the next daemon finishes the call, once', async () => {
  const rig = await reuse();
  await rig.session();
  const despiteKill = async (tool, input) => {
    const pid = await rig.daemonPid();
    await Promise.all([rig.ok(tool, input), sleep(45).then(() => process.kill(pid, 'SIGKILL'))]);
  };
  await despiteKill('create_agent', { session_id: 'main' });
  expect(await rig.agents()).toMatchObject([{ ...AGENT, status: 'ACTIVE' }]);
  expect((await rig.strays()).filter((args) => args.includes('--plugin-dir'))).toHaveLength(1);
  await despiteKill('delete_agent', AGENT);
  expect(await rig.agents()).toEqual([]);
  await expect.poll(rig.strays).toEqual([]);
  expect(readdirSync(join(rig.state, 'agents'))).toEqual([]);
  for (const tool of ['create_agent', 'delete_agent'])
    expect(await auditOf(rig, tool)).toMatchObject([{ success: true }]);
});

test('a call ends on time even when the daemon is frozen', async () => {
  const rig = await reuse();
  await rig.agents();
  rig.configure({ max_wait_seconds: 1 });
  const pid = await rig.daemonPid();
  process.kill(pid, 'SIGSTOP');
  expect(await rig.call('get_session_status')).toMatchObject(failure('TimeoutError', /did not answer in time/));
  process.kill(pid, 'SIGCONT');
});

test('a call that a stop cuts off is audited, and after a reboot the agent is back in its conversation, if that is still there', async () => {
  const { rig, agent } = await withAgent(await reuse());
  await rig.ask('Agent_1', 'remember PELICAN');
  const step = gate();
  const asking = rig.call('send_message_to_agent', { ...AGENT, message: rig.model.cue(step), wait_for_response: true });
  await step.reached;
  await rig.cli(['daemon', 'stop']);
  expect(await asking).toMatchObject(failure('OperationError', /stopped during this call/));
  expect(rig.tmux('list-sessions', '-F', '#{session_name}')).toBe(`${agent.agent_id}\n`);
  rig.tmux('kill-server');
  await expect.poll(rig.strays).toEqual([]);

  expect(await rig.agents()).toMatchObject([{ status: 'STOPPED' }]);
  expect(await auditOf(rig, 'send_message_to_agent')).toHaveLength(2);
  await rig.ask('Agent_1', 'awake?');
  expect(rig.model.calls.at(-1).history).toContain('PELICAN');
  expect((await rig.status()).conversation_id).toBe(agent.conversation_id);

  await rig.control('stop');
  rmSync(join(rig.home, '.claude/projects'), { recursive: true });
  const resumed = await rig.control('resume');
  expect(resumed).toMatchObject({ status: 'ACTIVE', warnings: [expect.stringMatching(/transcript.*is gone.*fresh/)] });
  expect(resumed.conversation_id).not.toBe(agent.conversation_id);
});
