import { constants, copyFileSync, mkdirSync, rmSync, symlinkSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { Client } from '@modelcontextprotocol/client';
import { StdioClientTransport } from '@modelcontextprotocol/client/stdio';
import { expect, onTestFinished, test } from 'vitest';
import { callTool } from '../../src/cli/demo/stage.ts';
import { localHost } from '../../src/host/local-host.ts';
import { lastingPathOf } from '../../src/host/node-program.ts';
import { MUSTER } from '../support/files.ts';
import { createRig, isRunning } from '../support/harness.ts';

/** Homebrew's layout. The first version is a real copy, since Node resolves a link to itself. */
function homebrew(prefix) {
  const nodeOf = (version) => join(prefix, 'Cellar/node', version, 'bin/node');
  const install = (version, place) => {
    for (const folder of [dirname(nodeOf(version)), join(prefix, 'opt')]) mkdirSync(folder, { recursive: true });
    place(process.execPath, nodeOf(version));
    rmSync(join(prefix, 'opt/node'), { force: true });
    symlinkSync(`../Cellar/node/${version}`, join(prefix, 'opt/node'));
  };
  install('1.0.0', (from, to) => copyFileSync(from, to, constants.COPYFILE_FICLONE));
  return {
    node: nodeOf('1.0.0'),
    upgrade() {
      install('2.0.0', symlinkSync);
      rmSync(join(prefix, 'Cellar/node/1.0.0'), { recursive: true });
    },
  };
}

test("after `brew upgrade node`, Desktop's entry, the watchdog and a running client all still work", async ({
  skip,
}) => {
  const rig = await createRig();
  const brew = homebrew(join(rig.root, 'brew'));
  const run = (...argv) => localHost.run(argv, { env: rig.env });
  const printed = await run(brew.node, MUSTER, 'setup', '--print');
  skip(/libnode/.test(printed.stderr), 'This Node does not run away from its libraries');
  const { command, args } = JSON.parse(printed.stdout).mcpServers.muster;
  expect(command).toBe(join(rig.root, 'brew/opt/node/bin/node'));

  await rig.cli(['daemon', 'stop']);
  const client = new Client({ name: 'desktop', version: '1.0.0' });
  await client.connect(
    new StdioClientTransport({ command, args, env: { LOGNAME: '', USER: '', TERM: '', ...rig.env } }),
  );
  onTestFinished(() => client.close());
  await callTool(client, 'get_session_status', {});
  await rig.agent();
  await expect.poll(() => rig.tmux('list-panes', '-a', '-F', '#{pane_start_command}')).toContain(command);
  const first = await rig.daemonPid();

  brew.upgrade();
  expect(await run(command, MUSTER, '--version')).toMatchObject({ code: 0 });
  process.kill(first, 'SIGKILL');
  await expect.poll(rig.daemonPid).toSatisfy((pid) => pid && pid !== first);
  const second = await rig.daemonPid();
  await rig.cli(['daemon', 'stop']);
  await expect.poll(() => isRunning(second)).toBe(false);
  expect(await callTool(client, 'get_session_status', {})).toMatchObject({ success: true });
});

test('a path with no lasting link is left as it is', () => {
  for (const path of ['/nowhere/Cellar/node@22/22.1.0/bin/node', '/home/ada/.nvm/versions/node/v22.1.0/bin/node'])
    expect(lastingPathOf(path)).toBe(path);
});
