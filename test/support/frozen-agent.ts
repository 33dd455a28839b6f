import { execFileSync } from 'node:child_process';
import { join } from 'node:path';
import { onTestFinished } from 'vitest';
import { CLAUDE, isRunning, writeFile } from './rig.ts';

/** A new agent, whose Claude Code lives on but says nothing from `freeze` until `thaw`. */
export async function freezableAgent(rig, create = rig.agent) {
  // tmux would wake a stopped process that was its own child.
  const wrapper = `#!/bin/sh\n'${CLAUDE}' "$@"\n`;
  rig.configure({ claude_command: writeFile(join(rig.root, 'claude'), wrapper, 0o755) });
  const agent = await create();
  const claudePid = Number(execFileSync('pgrep', ['-P', `${agent.process_id}`], { encoding: 'utf8' }));
  const thaw = () => process.kill(claudePid, 'SIGCONT');
  onTestFinished(async () => {
    if (await isRunning(claudePid)) thaw();
  });
  return { agent, claudePid, freeze: () => process.kill(claudePid, 'SIGSTOP'), thaw };
}
