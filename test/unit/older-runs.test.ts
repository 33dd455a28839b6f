// What the daemon does for an agent whose bridge has none of today's guards.
import { expect, onTestFinished, test, vi } from 'vitest';
import { newConversation, newRun } from '../../src/core/agent/agent.ts';
import { olderRunWarning } from '../../src/operations/agent-warnings.ts';
import { watchForAgentView } from '../../src/team/agent-view-watch.ts';
import { recordEvents } from '../../src/team/bridge-events.ts';
import { addMessage } from '../../src/team/delivery.ts';
import { changeAgent } from '../../src/team/roster.ts';
import { recordsOn, scratchStore, storedAgent } from '../support/records.ts';

function twoAgents() {
  const records = recordsOn(scratchStore());
  const [{ id }] = ['mine', 'theirs'].map((conversationId) =>
    storedAgent(records.store, {
      run: { ...newRun(0), staysPut: undefined, bridge: { instance: 1, seq: 0 } },
      conversation: { ...newConversation(0, 0), id: conversationId, transcriptPath: `/here/${conversationId}` },
    }),
  );
  const report = (event, instance = 1) => recordEvents(records, id, instance, [{ ...event, seq: 1, at: Date.now() }]);
  return { records, id, report };
}

const RESTARTING = { status: 'STARTING', step: { type: 'launch' }, conversation: { id: 'mine' } };

test.each([
  ["another agent's conversation", 'conversation', 'theirs', '/here', 1],
  ['a conversation from another folder', 'conversation', 'old', '/there', 1],
  ['a copy of its process', 'hello', 'fork', '/here', 2],
])('an agent that is heard from %s is restarted in its own', (_, type, conversationId, folder, instance) => {
  const event = { type, conversationId, transcriptPath: `${folder}/${conversationId}` };
  expect(twoAgents().report(event, instance)).toMatchObject({ ...RESTARTING, run: { bridge: { instance: 1 } } });
});

test('a turn that Claude Code starts after a usage limit is interrupted', () => {
  const text = 'Your claude.ai usage limit has reset. Continue the task you were working on.';
  const { run } = twoAgents().report({ type: 'taken', prompts: [{ source: 'background', text }] });
  expect(run.controls).toMatchObject([{ type: 'interrupt' }]);
});

test('an agent that takes no message because it is in agent view is restarted', async () => {
  vi.useFakeTimers();
  onTestFinished(() => vi.useRealTimers());
  const { records, id } = twoAgents();
  const screens = ['❯ a draft', '❯ describe a task for a new session'];
  watchForAgentView({ ...records, hosts: { runner: () => ({ screen: async () => screens.shift() }) } });
  changeAgent(records, id, (agent) =>
    addMessage(records, agent, { prefix: '', text: 'hello', warnings: [] }, { source: 'caller' }),
  );
  await vi.advanceTimersByTimeAsync(3000);
  expect(records.store.agents.get(id).status).toBe('ACTIVE');
  await vi.advanceTimersByTimeAsync(3000);
  expect(records.store.agents.get(id)).toMatchObject(RESTARTING);
});

test('its status says that it lacks them', () => {
  const { records, id } = twoAgents();
  const agent = records.store.agents.get(id);
  expect([olderRunWarning(agent), olderRunWarning({ ...agent, run: { ...agent.run, staysPut: true } })]).toEqual([
    expect.stringContaining('Stop and resume'),
    null,
  ]);
});
