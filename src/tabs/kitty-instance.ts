import { type ChildProcess, spawn } from 'node:child_process';
import { randomUUID } from 'node:crypto';
import { closeSync, openSync } from 'node:fs';
import { readFile } from 'node:fs/promises';
import { connect } from 'node:net';
import { join } from 'node:path';
import { codeOf } from '../core/errors.ts';
import { LIMITS } from '../core/limits.ts';
import type { RunResult } from '../host/host.ts';
import { poll } from '../host/poll.ts';
import { TerminalError } from '../ports/desktop.ts';
import { hasDisplay } from './display.ts';
import { PROGRAM_MISSING, type TerminalOptions } from './driver.ts';

const START_TIMEOUT_MS = 60_000;
const DISPLAY_FAILURE = /failed to open display|GLFW initialization failed|OpenGL/i;

/** The user's kitty.conf applies, except where it would break a promise of `Terminal`. */
const OVERRIDES = [
  'allow_remote_control=socket-only',
  'startup_session=none',
  'close_on_child_death=yes',
  'confirm_os_window_close=0',
  'macos_quit_when_last_window_closed=yes',
  'tab_bar_min_tabs=1',
];

/** Muster's own kitty process. It outlives the daemon, and exits when its last tab closes. */
export class KittyInstance {
  readonly #options: TerminalOptions;
  readonly #socketPath: string;
  readonly #idPath: string;
  readonly #logPath: string;

  constructor(options: TerminalOptions) {
    this.#options = options;
    this.#socketPath = join(options.stateDir, 'kitty.sock');
    this.#idPath = join(options.stateDir, 'kitty.instance');
    this.#logPath = join(options.stateDir, 'kitty.log');
  }

  /** An id that no other instance has had, or null if none is running. */
  async runningId(): Promise<string | null> {
    if (!(await this.#isListening())) return null;
    return readFile(this.#idPath, 'utf8').catch((error: unknown) => {
      if (codeOf(error) !== 'ENOENT') throw error;
      return this.#assignId();
    });
  }

  async remoteControl(...args: string[]): Promise<RunResult> {
    const { host, env } = this.#options;
    const ran = await host.run(['kitty', '@', '--to', `unix:${this.#socketPath}`, ...args], { env });
    if (ran.code === PROGRAM_MISSING) throw notInstalledError();
    return ran;
  }

  /** Starts an instance whose first tab runs `command`, and returns its id. */
  async start(command: readonly string[]): Promise<string> {
    if (!hasDisplay(this.#options.env, process.platform))
      throw noDisplayError('neither DISPLAY nor WAYLAND_DISPLAY is set');
    if (Buffer.byteLength(this.#socketPath) > LIMITS.socketPathBytes) {
      throw new TerminalError(`${this.#socketPath} is too long for a socket. Use a shorter state folder.`, true);
    }
    // A kitty that was killed leaves its socket behind, and the next could not listen there.
    await this.#options.host.remove(this.#socketPath);
    const id = await this.#assignId();
    await this.#waitUntilReady(this.#spawn(command));
    return id;
  }

  async #assignId(): Promise<string> {
    const id = randomUUID();
    await this.#options.host.writeFiles({ [this.#idPath]: id });
    return id;
  }

  /** `Host.run` waits for its program to end, and kitty's own `--detach` hides why a start failed. */
  #spawn(command: readonly string[]): ChildProcess {
    const overrides = OVERRIDES.flatMap((override) => ['-o', override]);
    const log = openSync(this.#logPath, 'w', 0o600);
    try {
      const child = spawn('kitty', [...overrides, '--listen-on', `unix:${this.#socketPath}`, '--', ...command], {
        cwd: '/',
        env: this.#options.env,
        detached: true,
        stdio: ['ignore', log, log],
      });
      child.unref();
      return child;
    } finally {
      closeSync(log);
    }
  }

  async #waitUntilReady(child: ChildProcess): Promise<void> {
    let hasSpawnFailed = false;
    child.on('error', () => (hasSpawnFailed = true));
    const isReady = await poll(async () => {
      if (hasSpawnFailed) throw notInstalledError();
      // A short command can end, and kitty with it, before we have seen the socket.
      if (child.exitCode === 0) return true;
      if (child.pid && (child.exitCode !== null || child.signalCode !== null)) throw await this.#startError();
      // kitty listens before its first tab exists, but answers only afterwards.
      return (await this.#isListening()) && (await this.remoteControl('ls')).code === 0;
    }, START_TIMEOUT_MS);
    if (isReady) return;
    child.kill('SIGKILL');
    throw new TerminalError(`kitty did not start in time. See ${this.#logPath}, then try again.`);
  }

  async #startError(): Promise<TerminalError> {
    const log = await readFile(this.#logPath, 'utf8').catch(() => '');
    const lines = log.trim().split('\n');
    const displayFailure = lines.find((line) => DISPLAY_FAILURE.test(line));
    if (displayFailure) return noDisplayError(displayFailure.replace(/^(\[.*?\]:? )+/, ''));
    return new TerminalError(`kitty ended as it started (${lines.at(-1) || 'no output'}). See ${this.#logPath}.`);
  }

  #isListening(): Promise<boolean> {
    return new Promise((resolve) => {
      const socket = connect(this.#socketPath, () => {
        socket.destroy();
        resolve(true);
      });
      // A full backlog means a kitty that is busy, not one that is gone.
      socket.on('error', (error) => resolve(codeOf(error) === 'EAGAIN'));
    });
  }
}

const notInstalledError = () =>
  new TerminalError(
    'kitty is not on the PATH. Install it from https://sw.kovidgoyal.net/kitty, or set tabs in config.json to none.',
    true,
  );

const noDisplayError = (reason: string) =>
  new TerminalError(
    `kitty has no display to open a window on (${reason}). Start Muster from a desktop, or set tabs in config.json to none.`,
    true,
  );
