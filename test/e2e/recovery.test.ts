import { existsSync, readdirSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { expect, test } from 'vitest';
import { bash, createRig, failure, gate, isRunning, rigWithAgent, say, writeFile } from '../support/harness.ts';

const AGENT = { agent_name: 'Agent_1' };
const auditOf = async (rig, operation) =>
  (await rig.cliJson('audit')).entries.filter((entry) => entry.operation === operation);
const hasWatchdog = (rig) => expect.poll(() => rig.tmux('list-sessions')).toContain('watchdog');

async function killDaemon(rig) {
  const pid = await rig.daemonPid();
  process.kill(pid, 'SIGKILL');
  return pid;
}

test('a dead daemon comes back without a call, and the queue goes on; a stopped one stays down', async () => {
  const { rig, agent } = await rigWithAgent();
  await hasWatchdog(rig);
  for (const round of [1, 2]) {
    const step = gate(say(`first ${round}`));
    const sent = [await rig.send('Agent_1', rig.model.cue(step)), await rig.send('Agent_1', `second ${round}`)];
    await killDaemon(rig);
    step.open();
    await expect.poll(rig.model.prompts).toContain(`second ${round}`);
    expect(await rig.settled(...sent)).toMatchObject([{ response: `first ${round}` }, { response: 'ok' }]);
  }
  expect(rig.model.turns()).toHaveLength(4);

  await rig.cli(['daemon', 'stop']);
  expect(rig.tmux('list-sessions', '-F', '#{session_name}')).toBe(`${agent.agent_id}\n`);
  expect([await rig.daemonPid(), await isRunning(agent.process_id)]).toEqual([null, true]);
});

test('a waiting call, an open request and a reply all outlast the daemon', async () => {
  const { rig, person } = await rigWithAgent();
  const [beforeTool, beforeReply] = [gate(bash('touch made')), gate(say('done'))];
  const asking = rig.ask('Agent_1', rig.model.cue(beforeTool, beforeReply));
  await beforeTool.reached;
  await killDaemon(rig);
  beforeTool.open();
  const sent = await asking;
  await killDaemon(rig);
  expect((await rig.status()).requests).toEqual(sent.requests);

  await rig.allow(sent.requests[0]);
  await beforeReply.reached;
  await rig.cli(['daemon', 'stop']);
  beforeReply.open();
  await person.sees('● done');
  expect(await rig.settled(sent)).toMatchObject([{ response: 'done' }]);
  expect(existsSync(join(rig.project, 'made'))).toBe(true);
  expect([rig.model.turns().length, (await auditOf(rig, 'send_message_to_agent')).length]).toEqual([1, 1]);
});

test('killed at any instant of a create, clear, start or delete, the next daemon finishes the call, once', async () => {
  const rig = await createRig();
  await rig.session();
  const offsets = [0, 8, 20, 45, 90, 250];
  for (const offset of offsets) {
    const despiteKill = async (tool, input) => {
      const pid = await rig.daemonPid();
      const [result] = await Promise.all([rig.ok(tool, input), sleep(offset).then(() => process.kill(pid, 'SIGKILL'))]);
      await rig.agents();
      return result;
    };
    const { agent_name } = await despiteKill('create_agent', { session_id: 'main' });
    expect(await rig.agents()).toMatchObject([{ agent_name, status: 'ACTIVE' }]);
    await rig.ask(agent_name, 'Study the PELICAN');
    expect(JSON.stringify((await despiteKill('clear_agent_conversation', { agent_name })).preserved_state)).toContain(
      'PELICAN',
    );
    expect(await despiteKill('start_new_agent_conversation', { agent_name })).toMatchObject({
      status: 'ACTIVE',
      context_restored: true,
    });
    expect((await rig.strays()).filter((args) => args.includes('--plugin-dir'))).toHaveLength(1);
    await despiteKill('delete_agent', { agent_name });
    expect(await rig.agents()).toEqual([]);
  }
  await expect.poll(rig.strays).toEqual([]);
  expect(readdirSync(join(rig.state, 'agents'))).toEqual([]);
  for (const tool of ['create_agent', 'clear_agent_conversation', 'start_new_agent_conversation', 'delete_agent']) {
    expect((await auditOf(rig, tool)).map(({ success }) => success)).toEqual(offsets.map(() => true));
  }
}, 240_000);

test('a delete whose caller died with the daemon is finished and audited all the same', async () => {
  const rig = await createRig();
  const deaf =
    '#!/bin/sh\ntrap "touch asked-to-end" TERM\necho "Press Enter to continue"\nwhile :; do sleep 0.05; done\n';
  rig.configure({ claude_command: writeFile(join(rig.root, 'deaf'), deaf, 0o755) });
  const agent = await rig.agent();
  await hasWatchdog(rig);
  const [caller, daemon] = [await rig.connect(), await rig.daemonPid()];
  const deleting = caller.call('delete_agent', AGENT).catch(() => 'the server died');
  await expect.poll(() => existsSync(join(rig.project, 'asked-to-end'))).toBe(true);
  for (const pid of [caller.serverPid, daemon]) process.kill(pid, 'SIGKILL');
  expect(await deleting).toBe('the server died');

  await expect.poll(() => isRunning(agent.process_id)).toBe(false);
  await expect.poll(rig.agents).toEqual([]);
  await expect.poll(() => auditOf(rig, 'delete_agent')).toMatchObject([{ resource_id: agent.agent_id }]);
});

test('after a reboot agents are STOPPED, and a message or resume brings each back', async () => {
  const { rig, agent } = await rigWithAgent();
  const second = await rig.agent();
  await rig.ask('Agent_1', 'remember PELICAN');
  const step = gate();
  const sent = [await rig.send('Agent_2', rig.model.cue(step)), await rig.send('Agent_2', 'queued before the reboot')];
  await step.reached;
  await rig.cli(['daemon', 'stop']);
  rig.tmux('kill-server');
  await expect.poll(rig.strays).toEqual([]);

  expect(await rig.agents()).toMatchObject([{ status: 'STOPPED' }, { status: 'STOPPED', queued_messages: 1 }]);
  await rig.ask('Agent_1', 'awake?');
  expect(rig.model.calls.at(-1).history).toContain('PELICAN');
  expect((await rig.status()).conversation_id).toBe(agent.conversation_id);
  expect(await rig.control('resume', second.agent_name)).toMatchObject({ status: 'ACTIVE' });
  expect(await rig.settled(...sent)).toMatchObject([{ state: 'failed' }, { state: 'answered' }]);
});

test('a call ends on time even when the daemon is frozen, and one cut off by a stop is audited', async () => {
  const { rig } = await rigWithAgent();
  const step = gate();
  const asking = rig.call('send_message_to_agent', { ...AGENT, message: rig.model.cue(step), wait_for_response: true });
  await step.reached;
  await rig.cli(['daemon', 'stop']);
  expect(await asking).toMatchObject(failure('OperationError', /stopped during this call/));
  expect(await auditOf(rig, 'send_message_to_agent')).toHaveLength(1);

  rig.configure({ max_wait_seconds: 1 });
  const pid = await rig.daemonPid();
  process.kill(pid, 'SIGSTOP');
  expect(await rig.call('get_session_status')).toMatchObject(failure('TimeoutError', /did not answer in time/));
  process.kill(pid, 'SIGCONT');
});

test('what the person does while the daemon is stopped counts from the next call on', async () => {
  const { rig, agent, person } = await rigWithAgent();
  const second = await rig.agent();
  await hasWatchdog(rig);
  await killDaemon(rig);
  await rig.cli(['daemon', 'stop']);
  expect([await rig.daemonPid(), rig.tmux('list-sessions').includes('watchdog')]).toEqual([null, false]);

  const step = gate();
  await person.enter(rig.model.cue(step));
  await rig.person(second).enter('/exit');
  await step.reached;
  await expect.poll(() => isRunning(second.process_id)).toBe(false);
  expect(await rig.call('delete_agent', AGENT)).toMatchObject(failure('OperationError', /is working/));
  expect(await rig.agents()).toMatchObject([{ process_id: agent.process_id }, { status: 'STOPPED' }]);
});
