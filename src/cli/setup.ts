import { homedir } from 'node:os';
import { join } from 'node:path';
import { builtFile } from '../client/build.ts';
import { nodeProgram } from '../host/node-program.ts';
import { findState } from '../settings/paths.ts';
import { addToDesktop, desktopConfigPath, serverEntry } from './desktop-config.ts';
import { desktopExtension } from './desktop-extension.ts';
import { print, tick, warning } from './style.ts';

export const desktopConfig = (): string =>
  desktopConfigPath({ home: homedir(), platform: process.platform, env: process.env });

export async function setup({ print: onlyPrint }: { print?: boolean }): Promise<void> {
  const musterHome = process.env.MUSTER_HOME ? findState().home : undefined;
  // The extension's and the plugin's builds are removed once they are old, and their launcher leads to the newest.
  const builds = join(homedir(), '.muster-builds');
  const isKeptBuild = builtFile('muster.js').includes('/.muster-builds/');
  const program = isKeptBuild
    ? { node: '/bin/sh', muster: join(builds, 'muster') }
    : { node: nodeProgram(), muster: builtFile('muster.js') };
  const entry = serverEntry({ ...program, musterHome });
  if (onlyPrint) return print(JSON.stringify({ mcpServers: { muster: entry } }, null, 2));
  const path = desktopConfig();
  const { changed, backup } = await addToDesktop(path, { ...entry, args: [...entry.args, '--brief'] });
  if ((await desktopExtension(path))?.isEnabled)
    print(
      warning(
        "Desktop also has Muster's extension. Remove it in Settings > Extensions, or every tool is listed twice.",
      ),
    );
  if (!changed) return print(tick(`Muster is already in ${path}`));
  print(tick(`Added Muster to ${path}`));
  if (backup) print(`  The file as it was: ${backup}`);
  print('\nNow quit Claude Desktop and open it again. A running Desktop can write its old settings back,');
  print('so if Muster is not among its tools, quit it and run `muster setup` once more.');
}
