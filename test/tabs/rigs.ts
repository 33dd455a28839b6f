import { mkdir, mkdtemp, readFile, rm, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { delimiter, join } from 'node:path';
import { expect, onTestFinished } from 'vitest';
import { complaintOf } from '../../src/host/host.ts';
import { localHost } from '../../src/host/local-host.ts';
import { createTerminal } from '../../src/tabs/choose-terminal.ts';
import type { TabRequest } from '../../src/tabs/terminal.ts';
import { startIterm2StandIn } from '../support/iterm2-stand-in.ts';
import { startXvfb } from '../support/xvfb.ts';
import { quickListingHost } from './kitty-listing.ts';

/** It notes its tty and arguments beside itself, then runs until the tab closes or the note is removed. */
const PROGRAM = `
note="$0.$1"; shift
printf '%s\\n' "$(tty)" "$@" > "$note.draft" && mv "$note.draft" "$note"
while [ -e "$note" ]; do sleep 0.2; done
`;

export async function scratchFolder(): Promise<string> {
  const folder = await mkdtemp(join(tmpdir(), 'tabs-'));
  onTestFinished(() => rm(folder, { recursive: true, force: true, maxRetries: 5 }));
  return folder;
}

async function workspace() {
  const home = await scratchFolder();
  const stateDir = join(home, 'état civil');
  const program = join(stateDir, 'program');
  await mkdir(stateDir);
  await writeFile(program, PROGRAM);
  const noteOf = async (name: string) =>
    (await readFile(`${program}.${name}`, 'utf8').catch(() => '')).split('\n').slice(0, -1);
  const started = async (name: string) => {
    await expect.poll(() => noteOf(name)).not.toEqual([]);
    const [tty, ...args] = await noteOf(name);
    return { tty, args };
  };
  return {
    stateDir,
    env: { PATH: process.env.PATH ?? '', HOME: home, XDG_RUNTIME_DIR: home, TMPDIR: home, LANG: 'C.UTF-8' },
    request: (name: string, siblings: string[] = [], args: string[] = []): TabRequest => ({
      command: ['/bin/sh', program, name, ...args],
      siblings,
      attachedTtys: async () => (await noteOf(name)).slice(0, 1),
    }),
    started,
    endCommand: async (name: string) => {
      await started(name);
      await rm(`${program}.${name}`);
    },
  };
}

export async function iterm2Rig() {
  const space = await workspace();
  const app = await startIterm2StandIn();
  onTestFinished(() => app.stop());
  const env = { ...space.env, PATH: `${app.binDir}${delimiter}${space.env.PATH}` };
  const options = { host: localHost, stateDir: space.stateDir, env };
  return {
    ...space,
    app,
    options,
    terminal: createTerminal('iterm2', options),
    layout: async () => app.windows().map(({ tabs }) => tabs.map(({ tty }) => tty)),
    titles: async () => app.windows().flatMap(({ tabs }) => tabs.map(({ title }) => title)),
    ttyInFront: async () =>
      app
        .windows()
        .flatMap(({ tabs }) => tabs)
        .find(({ id }) => id === app.focused())?.tty,
  };
}

interface KittyWindow {
  is_active: boolean;
  tabs: { title: string; is_active_tab?: boolean; is_active?: boolean; windows: { pid: number }[] }[];
}

export async function kittyRig(host = quickListingHost) {
  const space = await workspace();
  const xvfb = await startXvfb();
  onTestFinished(() => xvfb.stop());
  const options = { host, stateDir: space.stateDir, env: { ...space.env, ...xvfb.env } };
  const socketPath = join(space.stateDir, 'kitty.sock');
  const output = async (...argv: string[]) => {
    const ran = await quickListingHost.run(argv, { env: options.env });
    if (ran.code !== 0) throw new Error(`${argv[0]} failed: ${complaintOf(ran)}`);
    return ran.stdout.trim();
  };
  const ls = async () => JSON.parse(await output('kitty', '@', '--to', `unix:${socketPath}`, 'ls')) as KittyWindow[];
  const detailOf = (tab: KittyWindow['tabs'][number] | undefined, column: 'tty' | 'ppid') =>
    output('ps', '-o', `${column}=`, '-p', String(tab?.windows[0]?.pid));
  const ttyOf = async (tab?: KittyWindow['tabs'][number]) => `/dev/${await detailOf(tab, 'tty')}`;
  return {
    ...space,
    options,
    socketPath,
    terminal: createTerminal('kitty', options),
    layout: async () => Promise.all((await ls()).map(({ tabs }) => Promise.all(tabs.map(ttyOf)))),
    titles: async () => (await ls()).flatMap(({ tabs }) => tabs.map(({ title }) => title)),
    ttyInFront: async () =>
      ttyOf((await ls()).find((window) => window.is_active)?.tabs.find((tab) => tab.is_active_tab ?? tab.is_active)),
    kittyPid: async () => Number(await detailOf((await ls())[0]?.tabs[0], 'ppid')),
  };
}
