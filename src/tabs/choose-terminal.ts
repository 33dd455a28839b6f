import { access, constants, stat } from 'node:fs/promises';
import { delimiter, isAbsolute, join } from 'node:path';
import { hasDisplay, type Variables } from './display.ts';
import type { TerminalOptions } from './driver.ts';
import { Iterm2Terminal } from './iterm2.ts';
import { KittyTerminal } from './kitty.ts';
import type { Terminal, TerminalKind } from './terminal.ts';

export type TerminalSetting = 'auto' | TerminalKind | 'none';

export interface TerminalChoice {
  setting: TerminalSetting;
  env: Variables;
  platform: NodeJS.Platform;
}

/** Null means no tabs. An explicit kind is not checked here: opening its first tab says what is missing. */
export async function chooseTerminal({ setting, env, platform }: TerminalChoice): Promise<TerminalKind | null> {
  if (setting === 'none') return null;
  if (setting !== 'auto') return setting;
  if (platform === 'darwin' && (await isIterm2Installed(env))) return 'iterm2';
  if (hasDisplay(env, platform) && (await isOnPath('kitty', env))) return 'kitty';
  return null;
}

export const createTerminal = (kind: TerminalKind, options: TerminalOptions): Terminal =>
  kind === 'iterm2' ? new Iterm2Terminal(options) : new KittyTerminal(options);

function isIterm2Installed({ HOME }: Variables): Promise<boolean> {
  const roots = HOME ? ['/', HOME] : ['/'];
  return isAnyExecutable(roots.map((root) => join(root, 'Applications/iTerm.app/Contents/MacOS/iTerm2')));
}

function isOnPath(program: string, { PATH = '' }: Variables): Promise<boolean> {
  const folders = PATH.split(delimiter).filter((folder) => isAbsolute(folder));
  return isAnyExecutable(folders.map((folder) => join(folder, program)));
}

const isAnyExecutable = async (paths: string[]): Promise<boolean> =>
  (await Promise.all(paths.map(isExecutable))).includes(true);

async function isExecutable(path: string): Promise<boolean> {
  try {
    await access(path, constants.X_OK);
    return (await stat(path)).isFile();
  } catch {
    return false;
  }
}
