import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { descriptorMark, findMarkedByDescriptor } from '../../src/host/descriptor-mark.ts';
import { localHost } from '../../src/host/local-host.ts';
import { bash, createRig, writeFile } from '../support/harness.ts';

test("a detached program with no environment holds its agent's mark, and one that only reads the file does not", async () => {
  const rig = await createRig();
  const mark = join(rig.root, "it's a mark.sh");
  writeFile(mark, descriptorMark(mark));
  rig.configure({ agent_env: { CLAUDE_ENV_FILE: mark } });
  const marked = () => findMarkedByDescriptor(localHost, mark, { anywhere: true });
  const reader = spawn('/bin/sh', ['-c', 'exec 3<"$0"; echo open; exec sleep 60', mark]);
  onTestFinished(() => void reader.kill());
  await once(reader.stdout, 'data');
  expect(await marked()).toEqual([]);

  await rig.agent({ claude_config: { permission_mode: 'manual', allowed_tools: ['Bash'] } });
  const child = `/bin/sh -c 'echo $$ > child.pid; exec /bin/sleep 60'`;
  writeFile(
    join(rig.project, 'detach.sh'),
    `env -i /usr/bin/perl -MPOSIX -e 'fork and exit; setsid; exec @ARGV' ${child} >/dev/null 2>&1`,
  );
  await rig.ask('Agent_1', rig.model.cue(bash('sh detach.sh')));
  const pid = () => Number(readFileSync(join(rig.project, 'child.pid'), 'utf8'));
  await expect.poll(pid).toBeGreaterThan(0);
  await expect.poll(marked).toEqual([pid()]);
  process.kill(pid());
});
