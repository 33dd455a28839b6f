import { existsSync, mkdtempSync, readFileSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { notifyCommand } from '../../src/host/notifications.ts';
import { bash, createRig, gate, say, writeFile } from '../support/harness.ts';

async function notifiedRig() {
  const folder = mkdtempSync('/tmp/muster-notify-');
  onTestFinished(() => rmSync(folder, { recursive: true }));
  const log = join(folder, 'log');
  const script = `#!/bin/sh\nshift $(($# - 2))\nprintf '%s|%s\\n' "$1" "$2" >> ${log}\n`;
  for (const program of ['notify-send', 'osascript']) writeFile(join(folder, program), script, 0o755);
  // On a Mac this keeps Muster from building its own app, so the text goes to osascript.
  writeFile(join(folder, 'osacompile'), '#!/bin/sh\nexit 1\n', 0o755);
  const rig = await createRig({ path: [folder], settings: { notifications: true } });
  return { rig, shown: () => (existsSync(log) ? readFileSync(log, 'utf8').trim().split('\n') : []) };
}

test('each event is told once, and an end that a call was waiting for is not', async () => {
  const { rig, shown } = await notifiedRig();
  await rig.agent();
  await rig.ask('Agent_1', 'someone waits for this');
  const step = gate(say('--all $(done)'));
  const { requests } = await rig.ask('Agent_1', rig.model.cue(bash('touch x'), step));
  const expected = ['Agent_1 needs you|Bash: touch x'];
  await expect.poll(shown).toEqual(expected);

  process.kill(await rig.daemonPid(), 'SIGKILL');
  await rig.allow(requests[0]);
  step.open();
  expected.push('Agent_1 has finished|--all $(done)');
  await expect.poll(shown).toEqual(expected);

  await rig.control('stop');
  await rig.control('resume');
  await rig.control('stop');
  rig.configure({ notifications: true, claude_command: '/usr/bin/false' });
  await rig.send('Agent_1', 'wakes it, in vain');
  expected.push(expect.stringMatching(/^Agent_1 has failed\|Claude Code exited with code 1/));
  await expect.poll(shown).toEqual(expected);
});

test('a dialog that holds an agent up in its tab is told', async () => {
  const { rig, shown } = await notifiedRig();
  const person = rig.person(await rig.agent());
  await person.enter('/config');
  await expect.poll(shown).toEqual(['Agent_1 needs you|A dialog is open in its tab.']);
});

test('a burst is one notification', async () => {
  const { rig, shown } = await notifiedRig();
  await Promise.all([rig.agent(), rig.agent()]);
  const steps = [gate(), gate()];
  for (const [index, step] of steps.entries()) await rig.send(`Agent_${index + 1}`, rig.model.cue(step));
  // Both replies then reach the next daemon together, however slow this machine is.
  const agents = await rig.agents();
  await rig.cli(['daemon', 'stop']);
  for (const step of steps) step.open();
  for (const agent of agents) await rig.person(agent).sees('● ok');
  await rig.cli(['daemon', 'start']);
  await expect
    .poll(shown)
    .toEqual([expect.stringMatching(/^Muster: 2 updates\|Agent_\d has finished; Agent_\d has finished$/)]);
});

test('text is an argument on both systems, and no markup on Linux', () => {
  const notice = { title: 'Agent_1 needs you', body: '" & do shell script "x <b>\\n' };
  const mac = notifyCommand('darwin', notice);
  expect([mac.slice(-3), mac.slice(0, -3).join().includes('shell')]).toEqual([
    ['--', notice.title, notice.body],
    false,
  ]);
  expect(notifyCommand('linux', notice).at(-1)).toBe('" &amp; do shell script "x &lt;b&gt;\\\\n');
});
