import { spawn } from 'node:child_process';
import { readdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, onTestFinished, test, vi } from 'vitest';
import { awakeClock } from '../../src/host/awake-clock.ts';
import { createTerminal } from '../../src/tabs/choose-terminal.ts';
import { isRunning } from '../support/rig.ts';
import { iterm2Rig } from './rigs.ts';

async function refusedRig() {
  const rig = await iterm2Rig();
  rig.app.setFault({ kind: 'automation-refused' });
  return { ...rig, files: () => readdirSync(join(rig.stateDir, 'iterm2-tabs')) };
}

test('with Automation refused, tabs open, focus and close, also for a later driver', async () => {
  const { terminal, options, app, request, started, layout, ttyInFront, endCommand } = await refusedRig();
  const args = ['two  words', '=agent-1', 'Zoë/作業'];
  const first = await terminal.open(request('first', [], args));
  const second = await terminal.open(request('second', [first]));
  expect([(await started('first')).args, app.focused()]).toEqual([args, null]);

  const successor = createTerminal('iterm2', options);
  expect((await successor.list()).toSorted()).toEqual([first, second].toSorted());
  await successor.focus(first);
  expect(await ttyInFront()).toBe((await started('first')).tty);
  await successor.close(first);
  await expect.poll(layout).toEqual([[(await started('second')).tty]]);
  await expect(successor.focus(first)).rejects.toThrow(/closed/);
  await endCommand('second');
  await expect.poll(() => successor.list()).toEqual([]);
});

test('once Automation is allowed it is used, and the tabs from files are still known', async () => {
  const { terminal, app, request } = await refusedRig();
  const fromFile = await terminal.open(request('first'));
  app.setFault(null);
  const scripted = await terminal.open(request('second', [fromFile]));
  expect(app.windows()[1]?.tabs).toMatchObject([{ id: scripted }]);
  expect(await terminal.list()).toEqual(expect.arrayContaining([fromFile, scripted]));
});

test("a process that has since been given a closed tab's id is not taken for it, nor ended", async () => {
  const { terminal, app, request, stateDir, files } = await refusedRig();
  const id = await terminal.open(request('agent'));
  app.quit();
  await expect.poll(() => terminal.list()).toEqual([]);
  const other = spawn('sleep', ['60']);
  onTestFinished(() => void other.kill());
  writeFileSync(join(stateDir, 'iterm2-tabs', `${id}.command.started`), `${other.pid}\n`);
  expect(await terminal.list()).toEqual([]);
  await terminal.close(id);
  expect([await isRunning(other.pid), files()]).toEqual([true, []]);
});

test('an unanswered question names node as the one to allow, and a late OK gives one tab and not two', async () => {
  const { terminal, app, request, started } = await refusedRig();
  app.askAboutFiles();
  vi.stubEnv('MUSTER_IDENTITY', 'node:/opt/node');
  onTestFinished(() => void vi.unstubAllEnvs().restoreAllMocks());
  let minutes = 0;
  const { now } = awakeClock;
  const onWaiting = () => vi.spyOn(awakeClock, 'now').mockImplementation(() => now() + minutes++ * 60_000);
  await expect(terminal.open({ ...request('agent'), onWaiting })).rejects.toMatchObject({
    message: expect.stringMatching(/OK to run.*Automation, and allow iTerm under node \(\/opt\/node\)/),
    permanent: true,
  });
  vi.restoreAllMocks();
  app.confirmFile();
  await started('agent');
  expect([await terminal.open(request('agent'))]).toEqual(await terminal.list());
  expect([app.confirmFile(), app.windows()[0]?.tabs.length]).toEqual([false, 1]);
});
