import { readFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { expect, test } from 'vitest';
import { desktopConfigPath } from '../../src/cli/desktop-config.ts';
import { createRig, writeFile } from '../support/harness.ts';
import { CHECKOUT } from '../support/rig.ts';
import { printed } from './terminal.ts';

test('doctor accepts the extension in place of an entry, and notices one that is off or doubled', async () => {
  const rig = await createRig();
  const desktop = dirname(desktopConfigPath({ ...rig, platform: process.platform }));
  const id = 'local.mcpb.muster.agent-muster';
  const turn = (isEnabled) =>
    writeFile(join(desktop, `Claude Extensions Settings/${id}.json`), JSON.stringify({ isEnabled }));
  const finding = async () => (await rig.cliJson('doctor')).checks.find(({ name }) => name === 'Claude Desktop');
  writeFile(join(desktop, 'Claude Extensions/broken/manifest.json'), '{');
  writeFile(
    join(desktop, `Claude Extensions/${id}/manifest.json`),
    readFileSync(join(CHECKOUT, 'packaging/extension/manifest.json')),
  );
  expect(await finding()).toMatchObject({ result: 'ok', detail: expect.stringContaining(id) });

  turn(false);
  expect(await finding()).toMatchObject({ result: 'warning', detail: expect.stringContaining('turned off') });

  turn(true);
  expect(await printed(rig, 'setup')).toContain("Desktop also has Muster's extension");
  expect(await finding()).toMatchObject({ result: 'warning', detail: expect.stringContaining('has Muster twice') });
});
