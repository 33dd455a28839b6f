// What the daemon does for an agent whose bridge has none of today's guards.
import { expect, test } from 'vitest';
import { gate, rigWithAgent } from '../rig.ts';

async function twoAgents() {
  const { rig, agent } = await rigWithAgent();
  const other = await rig.agent();
  await rig.ask('Agent_1', 'something to resume');
  return { rig, agent, other, claude: rig.claude(agent) };
}

/** As the first release left its runs. */
function withoutGuards({ world }) {
  world.killDaemon();
  world.disk.connect(() => true).exec(`UPDATE agents SET data = json_set(data, '$.seen.run.isGuarded', json('false'))`);
}

async function expectRestartInOwnConversation(rig, agent) {
  await rig.until(async () => {
    const status = await rig.status();
    expect(status).toMatchObject({ status: 'ACTIVE', conversation_id: agent.conversation_id });
    expect(status.process_id).not.toBe(agent.process_id);
    expect(status.warnings).toContainEqual(expect.stringContaining('restarted in its own conversation'));
  });
}

test.each([
  ["another agent's conversation", ({ claude, other }) => claude.switchConversation(other.conversation_id)],
  [
    'a conversation from another folder',
    ({ claude }) => claude.bridge.emit({ type: 'conversation', conversationId: 'old', transcriptPath: '/there/old' }),
  ],
  ['a copy of its process', ({ claude }) => Object.assign(claude, { conversationId: 'fork' }).loadMod()],
])('an agent that is heard from %s is restarted in its own', async (_, stray) => {
  const situation = await twoAgents();
  stray(situation);
  await expectRestartInOwnConversation(situation.rig, situation.agent);
});

test('a turn that Claude Code starts after a usage limit is interrupted', async () => {
  const { rig, claude } = await twoAgents();
  const text = `Your claude.ai usage limit has reset. Continue the task. ${rig.model.cue(gate())}`;
  claude.prompt({ source: 'background', text });
  await rig.until(async () => {
    const { messages } = await rig.ok('read_agent', { agent_name: 'Agent_1' });
    expect(messages[0]).toMatchObject({ source: 'background', state: 'interrupted' });
  });
});

test('an agent that takes no message because it is in agent view is restarted', async () => {
  const { rig, agent, claude } = await twoAgents();
  withoutGuards(rig);
  claude.takesNothing = true;
  await rig.send('Agent_1', 'hello', { timeout_seconds: 0 });
  expect(await rig.status()).toMatchObject({ process_id: agent.process_id });
  claude.isInAgentView = true;
  await expectRestartInOwnConversation(rig, agent);
});

test('its status says that it lacks them', async () => {
  const { rig } = await twoAgents();
  expect((await rig.status()).warnings).toEqual([]);
  withoutGuards(rig);
  expect((await rig.status()).warnings).toEqual([expect.stringContaining('Stop and resume')]);
});
