import { join } from 'node:path';
import { expect, test } from 'vitest';
import { bash, CLAUDE, createRig, rigWithAgent, say, skipUnlessIsolated, writeFile } from '../../support/harness.ts';

skipUnlessIsolated();

const remembered = (rig) => rig.model.calls.at(-1).history.match(/APPLE|PEAR/g);

test('Ctrl+B, /fork, /rewind and /tui leave the agent in its process and its conversation', async () => {
  const { rig, agent, person } = await rigWithAgent(
    { subscriber: true },
    { claude_config: { permission_mode: 'manual', allowed_tools: ['Bash'] } },
  );
  const long = await rig.send('Agent_1', `APPLE ${rig.model.cue(bash('tail -f /dev/null'), say('moved'))}`);
  await person.sees(/ctrl\+b/);
  person.press('C-b');
  expect(await rig.settled(long)).toMatchObject([{ response: 'moved' }]);
  expect((await rig.status()).background_tasks).toMatchObject([{ type: 'shell' }]);

  await person.enter('/fork count the loaves');
  await expect
    .poll(async () => (await rig.ok('read_agent', { agent_name: 'Agent_1' })).messages[0])
    .toMatchObject({ source: 'background', state: 'answered' });
  await person.enter('/tui classic');
  await person.sees('Cannot switch renderers');

  await rig.ask('Agent_1', 'PEAR');
  await person.enter('/rewind');
  await person.sees('❯ (current)');
  expect(await rig.status()).toMatchObject({ requests: [] });
  await expect
    .poll(() => /❯ PEAR\n +No code/.test(person.screen()) || person.press('Up'), { interval: 1000 })
    .toBe(true);
  person.press('Enter');
  await person.sees(/❯ 1\. Restore conversation/);
  await expect
    .poll(() => !person.screen().includes('Restore conversation') || person.press('Enter'), { interval: 1000 })
    .toBe(true);
  await expect.poll(rig.status).toMatchObject({ activity: 'idle' });
  expect(await rig.ask('Agent_1', 'and now?')).toMatchObject({ state: 'answered' });
  expect(remembered(rig)).toEqual(['APPLE']);
  expect(await rig.status()).toMatchObject({ process_id: agent.process_id, conversation_id: agent.conversation_id });
});

test('agents that were started with agent view on are brought back from it', async () => {
  const rig = await createRig({ subscriber: true });
  const withAgentView = `#!/bin/sh
unset CLAUDE_CODE_DISABLE_AGENT_VIEW
sed -i 's/"disableAgentView":true,//' "$(dirname "$MUSTER_UNSENT_FILE")/settings.json"
exec '${CLAUDE}' "$@"
`;
  rig.configure({ claude_command: writeFile(join(rig.root, 'claude'), withAgentView, 0o755) });
  const agents = { APPLE: await rig.agent(), PEAR: await rig.agent() };
  rig.configure({});
  for (const [word, { agent_name }] of Object.entries(agents)) await rig.ask(agent_name, `remember ${word}`);

  for (const [word, agent] of Object.entries(agents)) {
    const { agent_name, conversation_id } = agent;
    const person = rig.person(agent);
    const hasLeft = async () =>
      (await rig.status(agent_name)).warnings.length > 0 || person.screen().includes('describe a task');
    await expect.poll(async () => (await hasLeft()) || person.press('Left'), { interval: 1000 }).toBe(true);
    await expect
      .poll(() => rig.status(agent_name), { timeout: 90_000 })
      .toMatchObject({ status: 'ACTIVE', conversation_id, warnings: [expect.stringContaining('agent view')] });
    expect(await rig.ask(agent_name, 'who are you?')).toMatchObject({ state: 'answered' });
    expect(remembered(rig)).toEqual([word]);
  }
});
