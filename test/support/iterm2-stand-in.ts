import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { mkdir, mkdtemp, rm, writeFile } from 'node:fs/promises';
import { createServer, type Socket } from 'node:net';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { createInterface } from 'node:readline';
import { fileURLToPath } from 'node:url';
import { runInNewContext } from 'node:vm';
import { messageOf } from '../../src/core/errors.ts';
import { shellLine } from '../../src/core/shell-words.ts';
import { BUNDLE_ID, DESKTOP, type Fault, StandInApp, type StandInTab } from './iterm2-stand-in.app.ts';
import { Ptys } from './iterm2-stand-in.ptys.ts';

export type { Fault, StandInTab };

/** An iTerm2 that is installed and not yet running. It lives in the test's process, so it outlasts any daemon. */
export interface Iterm2StandIn {
  /** Holds `osascript` and `open`. Put it first on the PATH. */
  binDir: string;
  /** The open windows. */
  windows(): { id: number; tabs: StandInTab[] }[];
  /** The tab in front, or null while Desktop has the keyboard. */
  focused(): string | null;
  isRunning(): boolean;
  colour(id: string): string | undefined;
  /** The argv of every `osascript` and `open` so far, including those that hang. */
  calls(): string[][];
  /** Opens a tab as the user would, and returns its id. */
  openTab(command: string[], windowId?: number): string;
  /** Closes a tab as the user would, whatever the fault. */
  closeTab(id: string): void;
  /** Has iTerm2 ask "OK to run" about each file, as it does until the user ticks "Remember my choice". */
  askAboutFiles(): void;
  /** Says OK to the oldest such question. False if there is none. */
  confirmFile(): boolean;
  /** Has these keys land in each new tab as it opens, as from someone who was typing elsewhere. */
  typeIntoNewTabs(...keys: string[]): void;
  press(id: string, ...keys: string[]): void;
  quit(): void;
  /** One fault at a time; null clears it. */
  setFault(fault: Fault | null): void;
  stop(): Promise<void>;
}

const CLIENT = fileURLToPath(new URL('iterm2-stand-in.client.pl', import.meta.url));

export async function startIterm2StandIn(): Promise<Iterm2StandIn> {
  const folder = await mkdtemp(join(tmpdir(), 'iterm2-'));
  const socketPath = join(folder, 'app.sock');
  const binDir = await installPrograms(folder, socketPath);
  const ptys = new Ptys(folder);
  const app = new StandInApp(ptys);
  const calls: string[][] = [];
  const callers = new Set<Socket>();
  const hanging = new Map<Socket, string[]>();

  const serve = (caller: Socket, argv: string[]) => {
    if (app.fault?.kind === 'hang' && argv[0] === 'osascript') hanging.set(caller, argv);
    else caller.end(outcomeOf(app, argv));
  };
  const server = createServer((caller) => {
    callers.add(caller);
    caller.on('close', () => {
      callers.delete(caller);
      hanging.delete(caller);
    });
    const lines = createInterface(caller).once('line', (line) => {
      const argv = line.split(' ').map((word) => Buffer.from(word, 'hex').toString());
      calls.push(argv);
      serve(caller, argv);
    });
    // A caller that timed out has been killed.
    for (const source of [caller, lines]) source.on('error', () => caller.destroy());
  });
  await once(server.listen(socketPath), 'listening');

  return {
    binDir,
    colour: (id) => ptys.colour(id),
    windows() {
      app.refresh();
      const open = app.windows.filter(({ tabs }) => tabs.length > 0);
      return open.map(({ id, tabs }) => ({ id, tabs: structuredClone(tabs) }));
    },
    focused() {
      app.refresh();
      return app.focusedTabId;
    },
    isRunning: () => app.isRunning,
    calls: () => [...calls],
    openTab: (command, windowId) => app.addTab(command, windowId).tab.id,
    closeTab: (id) => app.closeTab(id),
    askAboutFiles: () => (app.runsFilesUnasked = false),
    confirmFile() {
      const path = app.filesAskedAbout.shift();
      if (path) app.runFile(path);
      return Boolean(path);
    },
    typeIntoNewTabs: (...keys) => (app.onNewTab = (id) => ptys.press(id, ...keys)),
    press: (id, ...keys) => ptys.press(id, ...keys),
    quit: () => app.quit(),
    setFault(fault) {
      app.fault = fault && { ...fault };
      const released = [...hanging];
      hanging.clear();
      for (const [caller, argv] of released) serve(caller, argv);
    },
    async stop() {
      for (const caller of callers) caller.destroy();
      await new Promise((resolve) => server.close(resolve));
      ptys.stop();
      await rm(folder, { recursive: true, force: true });
    },
  };
}

async function installPrograms(folder: string, socketPath: string): Promise<string> {
  const binDir = join(folder, 'bin');
  await mkdir(binDir);
  for (const program of ['osascript', 'open']) {
    const script = `#!/bin/sh\nexec ${shellLine(['/usr/bin/perl', CLIENT, socketPath, program])} "$@"\n`;
    await writeFile(join(binDir, program), script, { mode: 0o755 });
  }
  return binDir;
}

/** The exit code on a line of its own, and then the output. */
function outcomeOf(app: StandInApp, [program, ...args]: string[]) {
  try {
    return `0\n${program === 'open' ? openApplication(app, args) : runScript(app, args)}`;
  } catch (error) {
    return `1\n${program}: ${messageOf(error)}\n`;
  }
}

function openApplication(app: StandInApp, args: string[]): string {
  const [flag, bundleId, item] = args[0] === '-g' ? args.slice(1) : args;
  if (args.join(' ') === `-b ${DESKTOP}`) {
    app.activateDesktop();
    return '';
  }
  const isUrl = item?.startsWith('iterm2:');
  if (flag !== '-b' || bundleId !== BUNDLE_ID || (args[0] !== '-g' && !isUrl))
    throw new Error(`unexpected arguments: ${args.join(' ')}`);
  if (app.fault?.kind === 'not-installed') throw new Error(`Unable to find application ${BUNDLE_ID}`);
  if (!item) app.launch();
  else if (isUrl) app.openUrl(new URL(item));
  else app.openFile(item);
  return '';
}

function runScript(app: StandInApp, [flag, language, file = '', ...argv]: string[]): string {
  if (flag !== '-l' || language !== 'JavaScript') throw new Error('expected -l JavaScript');
  app.refresh();
  const frontmostApplication = { bundleIdentifier: { js: app.frontApplication } };
  const globals = {
    Application: (bundleId: string) => app.application(bundleId),
    ObjC: { import() {}, unwrap: ({ js }: { js: string }) => js },
    $: { NSWorkspace: { sharedWorkspace: { frontmostApplication } } },
    standInArgv: argv,
  };
  return `${runInNewContext(`${readFileSync(file, 'utf8')}\n;run(standInArgv)`, globals, { filename: file })}\n`;
}
