import { join } from 'node:path';
import { CLAUDE, writeFile } from './files.ts';

/** Gives every later agent a mod of the user's own, named "sample". */
export function addMod(rig, source) {
  const mod = join(rig.root, 'mod');
  writeFile(join(mod, '.claude-plugin/plugin.json'), JSON.stringify({ name: 'sample', version: '1.0.0' }));
  writeFile(join(mod, 'hooks/hooks.json'), JSON.stringify({ modules: ['./register.js'] }));
  writeFile(join(mod, 'hooks/register.js'), source);
  const wrapper = `#!/bin/sh\nexec ${CLAUDE} --plugin-dir ${mod} "$@"\n`;
  rig.configure({ claude_command: writeFile(join(rig.root, 'claude'), wrapper, 0o755) });
}
