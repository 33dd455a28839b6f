import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { say } from '../support/harness.ts';
import { COMPLETE, runScript, withRepository } from '../support/repository.ts';
import { reusedRig } from './shared-rig.ts';

/** The steps for a turn that no cue steers, under words that its prompt has. */
let onFeedback;
const fallback = ({ prompt, step }) =>
  Object.entries(onFeedback).find(([words]) => prompt.includes(words))?.[1][step] ?? say('ok');
const reuse = reusedRig({ fallback });

test('two agents take dependent tasks to the base branch, past a conflict, a nested repository and a failed check', async () => {
  const resolve =
    'git add -A; git commit -qm work; git merge main; printf "first\\none\\ntwo\\n" > shared.txt; git commit -qam resolve';
  const rig = withRepository(await reuse());
  onFeedback = {
    'conflicts with main': [runScript(rig, resolve), COMPLETE],
    'repository of its own': [runScript(rig, 'rm -rf app/.git'), COMPLETE],
    'check failed': [runScript(rig, 'rm BROKEN'), COMPLETE],
  };
  await rig.session({ check_command: '! ls BROKEN', auto_merge: true });
  // Neither of the first two is handed in until both have started from the same base.
  const meet = (number) =>
    `touch ${rig.root}/began-${number}; until [ -e ${rig.root}/began-${3 - number} ]; do sleep 0.05; done`;
  await Promise.all([1, 2].map(() => rig.worker({ take_tasks: true })));
  await rig.addTasks(
    rig.task('One', `echo 1 >> part-1; echo one >> shared.txt; ${meet(1)}`),
    rig.task('Two', `echo 2 >> part-2; echo two >> shared.txt; ${meet(2)}`),
    rig.task('Both', 'git init -q app; cat part-1 part-2 >> app/index; touch BROKEN', { depends_on: ['One', 'Two'] }),
  );
  await expect.poll(async () => (await rig.ok('wait_for_agents')).timed_out, { timeout: 100_000 }).toBe(false);

  expect(await rig.statuses()).toEqual(Array(3).fill('COMPLETE'));
  expect(['shared.txt', 'app/index'].map(rig.read)).toEqual(['first\none\ntwo\n', '1\n2\n']);
  expect([existsSync(join(rig.project, 'BROKEN')), rig.git(rig.project, 'status', '--porcelain')]).toEqual([false, '']);
  const count = (words) => rig.model.prompts().filter((prompt) => prompt.includes(words)).length;
  expect(['This task is yours', 'conflicts with main', 'repository of its own', 'check failed'].map(count)).toEqual([
    3, 1, 1, 1,
  ]);
});

test('without a worktree the check runs in the project, and its log goes back to the agent', async () => {
  const rig = withRepository(await reuse());
  onFeedback = { 'found FLAW': [runScript(rig, 'rm FLAW'), COMPLETE] };
  await rig.session({ check_command: 'if [ -e FLAW ]; then echo found $(ls FLAW); exit 1; fi' });
  await rig.addTasks(rig.task('mendable', 'touch FLAW'));
  await rig.worker({ worktree: false, take_tasks: true });
  await rig.ok('wait_for_agents');
  expect([await rig.statuses(), rig.model.turns().length]).toEqual([['COMPLETE'], 2]);
});
