import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { bash, createRig, rigWithAgent, skipUnlessIsolated, use } from '../support/harness.ts';
import { COMPLETE, withRepository } from '../support/repository.ts';

skipUnlessIsolated();

test('no key or command in its tab takes an agent elsewhere', async () => {
  const { rig, agent, person } = await rigWithAgent({ subscriber: true });
  const other = await rig.agent();
  await rig.ask('Agent_1', 'remember APPLE');
  await rig.ask('Agent_2', 'remember PEAR');
  await person.sees('Claude Max');
  expect(person.screen()).not.toContain('← for agents');
  person.press('Left');
  person.press('Left');
  for (const [command, refusal] of [
    ['/background now', 'Unknown command: /background'],
    [`/cd ${rig.home}`, '/cd is off in a Muster agent'],
    ['/teleport', '/teleport is off in a Muster agent'],
    [`/resume ${other.conversation_id}`, "That is Agent_2's conversation"],
  ]) {
    await person.enter(command);
    await person.sees(refusal);
  }
  expect(await rig.ask('Agent_1', 'who are you?')).toMatchObject({ response: 'ok' });
  expect(rig.model.calls.at(-1).history.match(/APPLE|PEAR/g)).toEqual(['APPLE']);
  const { process_id, conversation_id } = agent;
  expect(await rig.status()).toMatchObject({ process_id, conversation_id, warnings: [] });

  await person.enter('/branch');
  await expect.poll(async () => (await rig.status()).conversation_id).not.toBe(conversation_id);
  await person.enter(`/resume ${conversation_id}`);
  await expect.poll(rig.status).toMatchObject({ process_id, conversation_id });
});

test('a worktree agent cannot wander into another worktree, so its work lands', async () => {
  const rig = withRepository(await createRig({ subscriber: true }));
  await rig.session({ auto_merge: true });
  const description = rig.model.cue(
    use('EnterWorktree', { name: 'side' }),
    use('Agent', { description: 'Bake', prompt: 'bake', isolation: 'worktree' }),
    bash('touch loaf.txt'),
    COMPLETE,
  );
  await rig.addTasks({ title: 'Loaf', description });
  const person = rig.person(await rig.worker({ take_tasks: true }));
  await expect.poll(rig.statuses).toEqual(['COMPLETE']);
  expect(existsSync(join(rig.project, 'loaf.txt'))).toBe(true);
  expect(rig.model.toolResults().match(/"is_error":true/g)).toHaveLength(2);
  expect(rig.model.prompts()).not.toContain('bake');

  const { conversation_id } = await rig.agent();
  await rig.ask('Agent_2', 'in the main checkout');
  await rig.ok('delete_agent', { agent_name: 'Agent_2' });
  await person.enter(`/resume ${conversation_id}`);
  await person.sees('That conversation is from another folder');
});
