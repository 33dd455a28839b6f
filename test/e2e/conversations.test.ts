import { join } from 'node:path';
import { expect, test } from 'vitest';
import { failure, gate, isRunning, say, use, writeFile } from '../support/harness.ts';
import { reusedRig, withAgent } from './shared-rig.ts';

const reuse = reusedRig();
const AGENT = { agent_name: 'Agent_1' };
const clear = (rig, more = {}) => rig.ok('clear_agent_conversation', { ...AGENT, ...more });
const start = (rig, more = {}) => rig.ok('start_new_agent_conversation', { ...AGENT, ...more });

test('clearing an active agent interrupts it, cancels its queue and preserves its state for a new conversation', async () => {
  const { rig, agent } = await withAgent(await reuse());
  const notes = writeFile(join(rig.project, 'docs/notes.md'), 'notes');
  await rig.ask(
    'Agent_1',
    `Study the PELICAN ${rig.model.cue(use('Read', { file_path: notes }), say('It has a pouch'))}`,
  );
  const sent = [await rig.send('Agent_1', rig.model.cue(gate())), await rig.send('Agent_1', 'never delivered')];

  const cleared = await clear(rig);
  expect(cleared).toMatchObject({
    status: 'CONVERSATION_CLEARED',
    process_id: null,
    conversation_id: null,
    cancelled_messages: 1,
    warnings: [],
  });
  expect(cleared.preserved_state).toEqual({
    agent_id: agent.agent_id,
    conversation_metadata: {
      messages_sent: 2,
      duration_minutes: expect.any(Number),
      last_activity: expect.stringMatching(/Z$/),
    },
    context: {
      working_directory: rig.project,
      active_files: ['docs/notes.md'],
      custom_state: {
        task_id: null,
        last_exchanges: [
          { message: expect.stringContaining('PELICAN'), response: 'It has a pouch', state: 'answered' },
          { message: expect.any(String), response: null, state: 'interrupted' },
        ],
      },
    },
  });
  expect(await isRunning(agent.process_id)).toBe(false);
  expect(await rig.settled(...sent)).toMatchObject([{ state: 'interrupted' }, { state: 'cancelled' }]);
  expect(await rig.call('send_message_to_agent', { ...AGENT, message: 'hi' })).toMatchObject(
    failure('OperationError', /start_new_agent_conversation/),
  );
  expect(await clear(rig)).toMatchObject({
    status: 'CONVERSATION_CLEARED',
    preserved_state: cleared.preserved_state,
    cancelled_messages: 0,
  });

  const started = await start(rig);
  expect(started).toMatchObject({ status: 'ACTIVE', context_restored: true, warnings: [] });
  expect(started.conversation_id).not.toBe(agent.conversation_id);
  expect(rig.tmux('list-panes', '-a', '-F', '#{pane_pid}').split('\n')).toContain(String(started.process_id));
  expect(rig.tmux('list-sessions', '-F', '#{session_name}').match(/^agent_/gm)).toHaveLength(1);
  await rig.ask('Agent_1', 'what now?');
  const { system, history } = rig.model.calls.at(-1);
  expect(system).toMatch(/You are Agent_1[^]*PELICAN/);
  expect(history).not.toContain('PELICAN');
});

test('a process that will not end is killed, with a warning', async () => {
  const rig = await reuse();
  const deaf = '#!/bin/sh\ntrap "" TERM HUP\necho "Press Enter to continue"\nread line\n';
  rig.configure({ claude_command: writeFile(join(rig.root, 'deaf'), deaf, 0o755) });
  const { process_id } = await rig.agent();
  expect(await clear(rig)).toMatchObject({
    status: 'CONVERSATION_CLEARED',
    warnings: [expect.stringContaining('was killed')],
  });
  expect(await isRunning(process_id)).toBe(false);
});
