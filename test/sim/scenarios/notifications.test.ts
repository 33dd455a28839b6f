import { expect, test } from 'vitest';
import { bash, gate, rigWithAgent, say } from '../rig.ts';

async function shown(rig) {
  await rig.pass(10_000);
  return rig.world.desktop.notices.map(({ title, body }) => `${title}|${body}`);
}

test('each event is told once, and an end that a call was waiting for is not', async () => {
  const { rig } = await rigWithAgent();
  await rig.ask('Agent_1', 'someone waits for this');
  expect(await shown(rig)).toEqual([]);
  const step = gate(say('done'));
  const { requests } = await rig.ask('Agent_1', rig.model.cue(bash('touch x'), step));
  const expected = ['Agent_1 needs you|Bash: touch x'];
  expect(await shown(rig)).toEqual(expected);

  rig.world.killDaemon();
  await rig.allow(requests[0]);
  step.open();
  expected.push('Agent_1 has finished|done');
  expect(await shown(rig)).toEqual(expected);

  await rig.control('stop');
  await rig.control('resume');
  await rig.control('stop');
  rig.world.faults.badStarts = 1;
  await rig.send('Agent_1', 'wakes it, in vain');
  expected.push(expect.stringMatching(/^Agent_1 has failed\|Claude Code exited with code 1/));
  expect(await shown(rig)).toEqual(expected);
});

test('a burst is one notification', async () => {
  const { rig } = await rigWithAgent();
  await rig.agent();
  const steps = [gate(), gate()];
  for (const [index, step] of steps.entries()) await rig.send(`Agent_${index + 1}`, rig.model.cue(step));
  for (const step of steps) step.open();
  expect(await shown(rig)).toEqual([
    expect.stringMatching(/^Muster: 2 updates\|Agent_\d has finished; Agent_\d has finished$/),
  ]);
});
