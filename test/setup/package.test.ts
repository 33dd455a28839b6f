import { readdirSync, rmSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { copyWorkingTree, demoOf, INSTALL_MS, npm } from '../support/packaging.ts';
import { CHECKOUT } from '../support/rig.ts';

test(
  'installed globally from npm pack, its demo does the main job, says that its model is scripted, and leaves nothing',
  { timeout: INSTALL_MS },
  async () => {
    const { root, source } = await copyWorkingTree();
    symlinkSync(join(CHECKOUT, 'node_modules'), join(source, 'node_modules'));
    await npm(source, 'pack', '--pack-destination', root);
    rmSync(source, { recursive: true });
    const tarball = readdirSync(root).find((name) => name.endsWith('.tgz'));
    await npm(root, 'install', '--global', '--prefix', join(root, 'global'), join(root, tarball));
    const output = await demoOf(join(root, 'global/bin/muster'), root);
    expect(output).toMatch(
      /model is scripted.*I am Agent_2.*✓ greet.js is on disk.*✓ The new conversation knows.*✓ Done/s,
    );
    expect(output).toContain('Nothing was left behind');
  },
);
