import { expect, test } from 'vitest';
import { bash, rigWithAgent, skipUnlessIsolated } from '../support/harness.ts';

skipUnlessIsolated();

test('an agent shows its real mode, and with approvals "person" that is not auto', async () => {
  const { rig, agent, person } = await rigWithAgent({ subscriber: true }, { claude_config: {} });
  expect(agent).toMatchObject({ permission_mode: 'auto', warnings: [] });
  rig.configure({ approvals: 'person' });
  expect((await rig.status()).warnings).toEqual([expect.stringContaining('is in auto mode')]);
  person.press('BTab');
  await expect.poll(rig.status).toMatchObject({ permission_mode: 'manual', warnings: [] });

  expect(await rig.agent({ claude_config: {} })).toMatchObject({ permission_mode: 'manual', warnings: [] });
  expect((await rig.ask('Agent_2', rig.model.cue(bash('touch made')))).requests).toMatchObject([
    { kind: 'permission', tool_name: 'Bash' },
  ]);
});

test('a dialog in mid-turn is a request with its text and options', async () => {
  const { rig } = await rigWithAgent({ subscriber: true }, { claude_config: {} });
  const sent = await rig.ask('Agent_1', rig.model.cue(bash('node -e 0')));
  expect(sent.requests).toMatchObject([
    {
      kind: 'dialog',
      text: expect.stringMatching(/^\s*Auto mode can't check actions/),
      options: ['Stay in auto mode', 'Leave for accept edits mode and stop', 'Cancel'],
    },
  ]);
  await rig.ok('respond_to_request', { request_id: sent.requests[0].request_id, option: 'Stay in auto mode' });
  // Claude Code tells no hook of this permission prompt.
  await expect.poll(rig.status).toMatchObject({
    requests: [{ kind: 'dialog', text: expect.stringContaining('node -e 0'), options: ['No', 'Yes', 'Cancel'] }],
  });
  await rig.ok('respond_to_request', { request_id: (await rig.status()).requests[0].request_id, option: 'Yes' });
  expect(await rig.settled(sent)).toMatchObject([{ state: 'answered' }]);
  expect(rig.model.toolResults()).toContain('"is_error":false');
});

test('an option that has a key of its own works when it is chosen at once', async () => {
  const { rig } = await rigWithAgent({ subscriber: true }, { claude_config: {} });
  const [{ request_id }] = (await rig.ask('Agent_1', rig.model.cue(bash('node -e 0')))).requests;
  await rig.ok('respond_to_request', { request_id, option: 'Leave for accept edits mode and stop' });
  await expect.poll(rig.status).toMatchObject({ permission_mode: 'acceptEdits', requests: [] });
});
