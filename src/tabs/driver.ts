import type { Environment, Host } from '../host/host.ts';
import { TerminalError } from '../ports/desktop.ts';

export interface TerminalOptions {
  /** The machine with the screen, which is the one that Muster runs on. */
  host: Host;
  stateDir: string;
  /** The whole environment of `osascript`, `open` or `kitty`, which are found on its PATH. */
  env: Environment;
}

export const PROGRAM_MISSING = 127;

export const tabGoneError = (): TerminalError => new TerminalError('That tab has been closed. Open a new one.');
