import { existsSync, mkdtempSync, readFileSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { notifyCommand } from '../../src/host/notifications.ts';
import { createRig, gate, say, writeFile } from '../support/harness.ts';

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

test('a reply, and a dialog that holds an agent up in its tab, reach the desktop', async () => {
  const { rig, shown } = await notifiedRig();
  const person = rig.person(await rig.agent());
  const step = gate(say('--all $(done)'));
  await rig.send('Agent_1', rig.model.cue(step));
  step.open();
  const finished = 'Agent_1 has finished|--all $(done)';
  await expect.poll(shown).toEqual([finished]);
  await person.enter('/config');
  await expect.poll(shown).toEqual([finished, 'Agent_1 needs you|A dialog is open in its tab.']);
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
