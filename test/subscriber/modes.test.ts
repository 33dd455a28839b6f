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
