import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { bash, failure, gate, isRunning, say, writeFile } from '../support/harness.ts';
import { withRepository } from '../support/repository.ts';
import { reusedRig, withAgent } from './shared-rig.ts';

const reuse = reusedRig();
const AGENT = { agent_name: 'Agent_1' };

function unsent(rig, { agent_id }) {
  const path = join(rig.state, 'agents', agent_id, 'unsent.json');
  return existsSync(path) ? readFileSync(path, 'utf8') : '';
}

test('a reply and an Esc that no daemon heard outlast a crash', async () => {
  const { rig, agent, person } = await withAgent(await reuse());
  const [step, endless] = [gate(say('the reply')), gate()];
  const sent = await rig.send('Agent_1', rig.model.cue(step));
  await step.reached;
  await rig.cli(['daemon', 'stop']);
  step.open();
  await expect.poll(() => unsent(rig, agent)).toContain('turn_ended');
  await person.enter(rig.model.cue(endless));
  await endless.reached;
  person.press('Escape');
  await expect.poll(() => unsent(rig, agent)).toContain('"paused"');
  process.kill(agent.process_id, 'SIGKILL');
  expect(await rig.settled(sent)).toMatchObject([{ state: 'answered', response: 'the reply' }]);
  await expect
    .poll(rig.status)
    .toMatchObject({ activity: 'paused', warnings: expect.arrayContaining([expect.stringContaining('restarted')]) });
  expect(rig.model.prompts()).toHaveLength(2);
});

test('an agent that started and ended unheard keeps its work and its conversation, and is not set up again', async () => {
  const rig = withRepository(await reuse());
  writeFile(join(rig.home, '.claude.json'), JSON.stringify({ hasCompletedOnboarding: true }));
  writeFile(join(rig.project, '.git/info/exclude'), '.env\nnotes.db\n');
  await rig.session({ setup_command: 'echo template > .env' });
  const agent = await rig.worker();
  await rig.cli(['daemon', 'stop']);
  const person = rig.person(agent);
  await person.trustFolder();
  await person.sees('accept edits on');
  await person.enter(rig.model.cue(bash('echo precious | tee made .env notes.db'), say('done')));
  await person.sees('● done');
  await expect.poll(() => unsent(rig, agent)).toContain('hello');
  await person.enter('/exit');
  await expect.poll(() => isRunning(agent.process_id)).toBe(false);
  expect(await rig.call('delete_agent', AGENT)).toMatchObject(failure('OperationError', /1 uncommitted file/));
  await expect.poll(rig.status).toMatchObject({ status: 'STOPPED', last_reply: 'done' });

  await rig.person(await rig.control('resume')).sees('● done');
  expect(readFileSync(join(agent.working_directory, '.env'), 'utf8')).toBe('precious\n');
  const { kept } = await rig.ok('delete_agent', { ...AGENT, force: true });
  expect(kept).toEqual([expect.stringMatching(/2 changed ignored files/)]);
  expect(kept[0]).toContain('.env');
  expect(rig.git(rig.project, 'ls-tree', '--name-only', agent.branch)).toContain('made');
});
