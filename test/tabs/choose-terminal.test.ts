import { existsSync } from 'node:fs';
import { mkdir, writeFile } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { expect, test } from 'vitest';
import { chooseTerminal } from '../../src/tabs/choose-terminal.ts';
import { scratchFolder } from './rigs.ts';

const ITERM2 = 'Applications/iTerm.app/Contents/MacOS/iTerm2';
const KITTY = 'bin/kitty';

async function machineWith(programs: string[], mode = 0o755) {
  const home = await scratchFolder();
  for (const program of programs) {
    await mkdir(dirname(join(home, program)), { recursive: true });
    await writeFile(join(home, program), '', { mode });
  }
  return { HOME: home, PATH: `${join(home, 'missing')}:${join(home, 'bin')}` };
}

test.for([
  { platform: 'darwin', programs: [ITERM2, KITTY], display: {}, chosen: 'iterm2' },
  { platform: 'darwin', programs: [KITTY], display: {}, chosen: 'kitty' },
  { platform: 'darwin', programs: [], display: {}, chosen: null },
  { platform: 'linux', programs: [ITERM2, KITTY], display: { DISPLAY: ':7' }, chosen: 'kitty' },
  { platform: 'linux', programs: [KITTY], display: { WAYLAND_DISPLAY: 'wayland-7' }, chosen: 'kitty' },
  { platform: 'linux', programs: [KITTY], display: { DISPLAY: '' }, chosen: null },
  { platform: 'linux', programs: [`${KITTY}/a-folder`], display: { DISPLAY: ':7' }, chosen: null },
] as const)('auto chooses $chosen on $platform with $programs and $display', async (row, { skip }) => {
  skip(row.platform === 'darwin' && row.chosen !== 'iterm2' && existsSync(`/${ITERM2}`), 'iTerm2 is installed here');
  const env = { ...(await machineWith([...row.programs])), ...row.display };
  expect(await chooseTerminal({ setting: 'auto', env, platform: row.platform })).toBe(row.chosen);
});

test('auto passes over a kitty that cannot be run', async () => {
  const env = { ...(await machineWith([KITTY], 0o644)), DISPLAY: ':7' };
  expect(await chooseTerminal({ setting: 'auto', env, platform: 'linux' })).toBeNull();
});

test('an explicit setting holds, whatever is installed', async () => {
  const env = await machineWith([ITERM2]);
  expect(await chooseTerminal({ setting: 'none', env, platform: 'darwin' })).toBeNull();
  expect(await chooseTerminal({ setting: 'kitty', env, platform: 'darwin' })).toBe('kitty');
  expect(await chooseTerminal({ setting: 'iterm2', env: {}, platform: 'linux' })).toBe('iterm2');
});
