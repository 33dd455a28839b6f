import { join } from 'node:path';
import { writeFile } from '../support/harness.ts';

/** A `claude_command` for an agent that only has to exist. It runs the script, and waits at a dialog. */
export const standIn = (rig, script = '') =>
  writeFile(
    join(rig.root, 'stand-in'),
    `#!/bin/sh\n${script}\necho "Press Enter to continue"\nexec sleep 600\n`,
    0o755,
  );
