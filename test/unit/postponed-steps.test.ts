import { expect, test } from 'vitest';
import { Serial } from '../../src/core/serial.ts';
import { deleteAgent } from '../../src/team/agents.ts';
import { resumeAgent, stopAgent } from '../../src/team/control.ts';
import { clearConversation } from '../../src/team/conversations.ts';
import { enqueue } from '../../src/team/sending.ts';
import { recordsOn, scratchStore, storedAgent } from '../support/records.ts';

const nothing = async () => {};

/** An agent with a step on record, whose host has just come back: a caller is there before the supervisor. */
function withStep(fields) {
  const records = recordsOn(scratchStore());
  const agent = storedAgent(records.store, { host: 'box', ...fields });
  const runner = { removeFiles: nothing };
  const hosts = { isRemoved: () => false, reach: nothing, hearFrom: nothing, runner: () => runner };
  const team = { ...records, hosts, steps: new Serial(), tabs: { close: nothing }, log() {} };
  const call = {
    signal: new AbortController().signal,
    deadline: Infinity,
    progress() {},
    once: (change) => (call.effect ??= change()),
  };
  return { team, call, agent };
}

test.each([
  ['stop', (team, call) => stopAgent(team, call, 'Agent_1')],
  ['resume', (team, call) => resumeAgent(team, call, 'Agent_1', {})],
  ['clear', (team, call) => clearConversation(team, call, 'Agent_1', true)],
])('a %s after a delete that waited for its host leaves the agent deleted', async (_, act) => {
  const { team, call } = withStep({ step: { type: 'delete' } });
  await expect(act(team, call)).rejects.toThrow('An earlier call deleted Agent_1');
  expect(team.store.agents.all()).toEqual([]);
});

test('such an agent takes no message, and a second delete finishes the first', async () => {
  const { team, call, agent } = withStep({ step: { type: 'delete' } });
  const text = { prefix: '', text: 'hello', warnings: [] };
  expect(() => enqueue(team, agent, text, { source: 'caller' })).toThrow('is being deleted');
  expect(await deleteAgent(team, call, 'Agent_1', false)).toMatchObject({ keptBranch: null });
  expect(team.store.agents.all()).toEqual([]);
});

test('a stop after a clear that waited for its host leaves the agent cleared', async () => {
  const { team, call } = withStep({ status: 'CONVERSATION_CLEARING', step: { type: 'clear', preserve: false } });
  await expect(stopAgent(team, call, 'Agent_1')).rejects.toThrow('is cleared');
  expect(team.store.agents.all()).toMatchObject([{ status: 'CONVERSATION_CLEARED', step: null }]);
});
