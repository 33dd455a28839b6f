import * as fs from 'node:fs';
import { tmpdir } from 'node:os';
import { join, resolve } from 'node:path';
import { afterEach, beforeEach, expect, test } from 'vitest';
import { addToDesktop, desktopConfigPath, desktopEntry, serverEntry } from '../../src/cli/desktop-config.ts';

const paths = { node: '/opt/node', muster: '/opt/My Tools/muster.js' };
const entry = serverEntry(paths);
let folder;
let path;

const read = (file = path) => fs.readFileSync(file, 'utf8');
const readJson = (file = path) => JSON.parse(read(file));
const modeOf = (file) => fs.statSync(file).mode & 0o777;

beforeEach(() => {
  folder = fs.mkdtempSync(join(tmpdir(), 'muster-desktop-'));
  path = join(folder, 'config.json');
});
afterEach(() => fs.rmSync(folder, { recursive: true }));

test.each([
  ['darwin', { XDG_CONFIG_HOME: '/xdg' }, '/home/ada/Library/Application Support'],
  ['linux', {}, '/home/ada/.config'],
  ['linux', { XDG_CONFIG_HOME: '/xdg' }, '/xdg'],
  ['linux', { XDG_CONFIG_HOME: 'relative' }, '/home/ada/.config'],
])('on %s with %j the config is under %s', (platform, env, parent) => {
  expect(desktopConfigPath({ home: '/home/ada', platform, env })).toBe(`${parent}/Claude/claude_desktop_config.json`);
});

test('the entry has absolute paths, and MUSTER_HOME only when one is given', () => {
  expect(entry).toStrictEqual({ command: '/opt/node', args: ['/opt/My Tools/muster.js', 'mcp'] });
  expect(serverEntry({ node: 'bin/node', muster: 'muster.js', musterHome: 'state' })).toStrictEqual({
    command: resolve('bin/node'),
    args: [resolve('muster.js'), 'mcp'],
    env: { MUSTER_HOME: resolve('state') },
  });
});

test('a missing folder and file are made, for the user alone', async () => {
  path = join(folder, 'a', 'Claude', 'config.json');
  expect(await desktopEntry(path)).toBeNull();
  expect(await addToDesktop(path, entry)).toEqual({ changed: true, backup: null });
  expect(readJson()).toEqual({ mcpServers: { muster: entry } });
  expect(modeOf(path)).toBe(0o600);
  expect(await desktopEntry(path)).toEqual(entry);
});

test('other keys and the mode are kept, and the backup is exact', async () => {
  const config = { theme: 'dark', mcpServers: { files: { command: 'files', env: { A: 'é' } } }, list: [1, null] };
  fs.writeFileSync(path, JSON.stringify(config));
  fs.chmodSync(path, 0o660);
  const { backup } = await addToDesktop(path, entry);
  expect(readJson()).toEqual({ ...config, mcpServers: { ...config.mcpServers, muster: entry } });
  expect(read(backup)).toBe(JSON.stringify(config));
  expect([modeOf(path), modeOf(backup)]).toEqual([0o660, 0o660]);
});

test("the user's additions to our entry are kept, while MUSTER_HOME follows the set-up", async () => {
  const muster = { command: '/old/node', note: 'mine', env: { LANG: 'C', MUSTER_HOME: '/old' } };
  fs.writeFileSync(path, JSON.stringify({ mcpServers: { muster } }));
  await addToDesktop(path, serverEntry({ ...paths, musterHome: '/new' }));
  expect(readJson().mcpServers.muster).toEqual({ ...entry, note: 'mine', env: { LANG: 'C', MUSTER_HOME: '/new' } });
  await addToDesktop(path, entry);
  expect(readJson().mcpServers.muster).toEqual({ ...entry, note: 'mine', env: { LANG: 'C' } });
});

test('repeating it changes nothing, even after Desktop has laid the file out its own way', async () => {
  await addToDesktop(path, entry);
  expect(await addToDesktop(path, entry)).toEqual({ changed: false, backup: null });
  const rewritten = JSON.stringify({ mcpServers: { muster: { args: entry.args, command: entry.command } } });
  fs.writeFileSync(path, rewritten);
  expect(await addToDesktop(path, entry)).toEqual({ changed: false, backup: null });
  expect(read()).toBe(rewritten);
  expect(fs.readdirSync(folder)).toEqual(['config.json']);
});

test('an earlier backup is never overwritten', async () => {
  fs.writeFileSync(path, '{}');
  const first = await addToDesktop(path, entry);
  const second = await addToDesktop(path, serverEntry({ ...paths, node: '/new/node' }));
  expect(read(first.backup)).toBe('{}');
  expect(readJson(second.backup)).toEqual({ mcpServers: { muster: entry } });
});

test.each(['', `\uFEFF// mine\r\n{"mcpServers": {"muster": ${JSON.stringify(entry)},},}`])(
  'the hand-edited file %j becomes plain JSON',
  async (text) => {
    fs.writeFileSync(path, text);
    const { backup } = await addToDesktop(path, entry);
    expect(readJson()).toEqual({ mcpServers: { muster: entry } });
    expect(read(backup)).toBe(text);
  },
);

test.each([true, false])('a linked config stays a link (its target exists: %s)', async (exists) => {
  const target = join(folder, 'dotfiles', 'claude.json');
  fs.mkdirSync(join(folder, 'dotfiles'));
  if (exists) fs.writeFileSync(target, '{}');
  fs.symlinkSync('dotfiles/claude.json', path);
  await addToDesktop(path, entry);
  expect(fs.readlinkSync(path)).toBe('dotfiles/claude.json');
  expect(readJson(target)).toEqual({ mcpServers: { muster: entry } });
  expect(fs.readdirSync(join(folder, 'dotfiles'))).toEqual(['claude.json']);
});

test.each([
  ['{\n"a": 1 "b": 2}', 'line 2'],
  ['[]', 'The top level'],
  ['null', 'The top level'],
  ['{"mcpServers": []}', '"mcpServers"'],
  ['{"mcpServers": null}', '"mcpServers"'],
])('%j is refused and left alone', async (text, cause) => {
  fs.writeFileSync(path, text);
  const refusal = { type: 'ValidationError', message: expect.stringContaining(cause) };
  await expect(addToDesktop(path, entry)).rejects.toMatchObject(refusal);
  await expect(desktopEntry(path)).rejects.toMatchObject(refusal);
  expect(read()).toBe(text);
  expect(fs.readdirSync(folder)).toEqual(['config.json']);
});

test('a config that cannot be read or written is a ResourceError', async () => {
  await expect(addToDesktop(folder, entry)).rejects.toMatchObject({ type: 'ResourceError' });
  const noRoomForSuffix = join(folder, 'x'.repeat(250));
  fs.writeFileSync(noRoomForSuffix, '{}');
  await expect(addToDesktop(noRoomForSuffix, entry)).rejects.toMatchObject({ type: 'ResourceError' });
  expect(read(noRoomForSuffix)).toBe('{}');
});

test('an entry with no command counts as none, and is replaced', async () => {
  fs.writeFileSync(path, '{"mcpServers": {"muster": "yes"}}');
  expect(await desktopEntry(path)).toBeNull();
  await addToDesktop(path, entry);
  expect(await desktopEntry(path)).toEqual(entry);
});
