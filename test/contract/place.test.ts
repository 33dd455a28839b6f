import { describe, expect, test } from 'vitest';
import { Unreachable } from '../../src/core/passing-errors.ts';
import { newId } from '../support/records.ts';
import { overSsh, simulated, thisMachine } from './subjects.ts';

const simulatedHost = () => simulated({ remote: true });

describe.each([
  ['this machine', thisMachine],
  ['a host over ssh', overSsh],
  ['the simulation', simulatedHost],
])('%s', (_, subject) => {
  test('a terminal shows its program and how that ended, until it is reused or closed', async () => {
    const { place, wait, until, longCommand, kill } = await subject();
    const [id, other] = [newId('agent'), newId('agent')];
    const look = async () => (await wait(place.observe())).get(id);
    expect(await look()).toBeUndefined();
    expect(await wait(place.stop(id))).toEqual({ wasForced: false });

    const first = await wait(place.start(id, longCommand(id), { reuse: false }));
    const bystander = await wait(place.start(other, longCommand(other), { reuse: true }));
    expect(await look()).toMatchObject({ pid: first.pid, exit: null, attached: false });
    kill(first.pid);
    await until(async () => expect(await look()).toMatchObject({ exit: { code: null, signal: expect.any(String) } }));

    const second = await wait(place.start(id, longCommand(id), { reuse: true }));
    expect([second.pid === first.pid, await look()]).toMatchObject([false, { pid: second.pid, exit: null }]);
    expect((await wait(place.survey())).terminals.get(id)).toMatchObject({ attachCommand: second.attachCommand });
    expect(await wait(place.stop(id))).toEqual({ wasForced: false });
    await until(async () => expect((await look()).exit).not.toBeNull());

    for (let times = 0; times < 2; times++) await wait(place.closeTerminal(id).then(() => place.removeFiles(id)));
    expect([...(await wait(place.observe()))]).toMatchObject([[other, { pid: bystander.pid, exit: null }]]);
  });

  test('it finds folders, and gives the outcome of a check', async () => {
    const { place, wait, project, checkCommand } = await subject();
    expect([await wait(place.realFolder(project)), await wait(place.realFolder(`${project}/no`))]).toEqual([
      project,
      null,
    ]);
    const order = { owner: newId('agent'), folder: project, env: { PATH: '/usr/bin:/bin' }, checkout: null };
    const check = (passes) => wait(place.runCheck({ ...order, checkCommand: checkCommand(passes) }));
    expect(await check(true)).toEqual({ passed: true, log: '' });
    expect(await check(false)).toMatchObject({ passed: false, log: expect.stringContaining('broken') });
  });
});

test.each([
  ['a host over ssh', overSsh],
  ['the simulation', simulatedHost],
])('%s says nothing of its terminals once the link is lost', async (_, subject) => {
  const { place, wait, cut } = await subject();
  await cut();
  for (const act of [
    () => place.observe(),
    () => place.stop(newId('agent')),
    () => place.closeTerminal(newId('agent')),
  ])
    await expect(wait(act())).rejects.toBeInstanceOf(Unreachable);
});
