// test/git/obstacles.test.ts shows that real git fails in these ways.
import { expect, test } from 'vitest';
import { operationError } from '../../../src/core/errors.ts';
import { UnfinishedUpdate } from '../../../src/core/passing-errors.ts';
import { COMPLETE } from '../../support/repository.ts';
import { createRig, rigWithAgent, say, use } from '../rig.ts';

const WORKER = { worktree: true, take_tasks: true, claude_config: { permission_mode: 'acceptEdits' } };
const warned = (pattern) => ({ warnings: expect.arrayContaining([expect.stringMatching(pattern)]) });
const addTask = (rig, task) => rig.ok('add_tasks', { session_id: 'main', tasks: [task] });

test('a task that cannot be given or merged waits, says why, blames nobody, and goes on by itself', async () => {
  const rig = createRig();
  const { repository } = rig.host;
  const statuses = async () => (await rig.ok('list_tasks', { session_id: 'main' })).tasks.map(({ status }) => status);
  let checks = 0;
  rig.host.judge = () => ({ passed: ++checks > 0, log: '' });
  await rig.session({ auto_merge: true, check_command: 'check' });
  await rig.agent(WORKER);
  repository.errors.refresh = operationError('Its worktree has been deleted.');
  repository.errors.land = operationError('Uncommitted changes are in the way: shared.txt');
  const write = use('Write', { file_path: 'shared.txt', content: 'two' });
  await addTask(rig, { title: 'edit', description: rig.model.cue(write, COMPLETE, say('Handed in.')) });
  await rig.shows({ take_tasks: true, ...warned(/TASK_1 could not be given.*has been deleted/) });
  delete repository.errors.refresh;

  const unmerged = warned(/could not be merged yet.*Uncommitted.*shared\.txt/);
  await rig.shows(unmerged);
  expect(await rig.ok('wait_for_agents')).toMatchObject({ timed_out: false, agents: [unmerged] });
  expect([await statuses(), repository.commits]).toEqual([['REVIEW'], []]);
  delete repository.errors.land;
  await rig.until(async () => expect(await statuses()).toEqual(['COMPLETE']));
  await rig.shows({ warnings: [] });
  expect([repository.read('shared.txt'), checks, rig.model.turns().length]).toEqual(['two', 1, 1]);
});

test('messages wait while a worktree is half updated, even once its task is cancelled', async () => {
  const { rig, agent } = await rigWithAgent({}, WORKER);
  const { repository } = rig.host;
  const error = new UnfinishedUpdate(agent.working_directory, 'record', 'A filter failed.');
  repository.errors = { refresh: error, mend: error };
  await addTask(rig, { title: 'any' });
  await rig.shows(warned(/messages wait until its worktree is put back/));
  await rig.ok('update_task', { session_id: 'main', task_id: 'TASK_1', status: 'CANCELLED' });
  const sent = await rig.send('Agent_1', 'hello', { timeout_seconds: 0 });
  await rig.pass(60_000);
  expect([(await rig.settled(sent))[0].state, rig.model.turns()]).toEqual(['queued', []]);
  delete repository.errors.mend;
  await rig.until(async () => expect(await rig.settled(sent)).toMatchObject([{ state: 'answered' }]));
  expect((await rig.status()).warnings).toEqual([]);
});
